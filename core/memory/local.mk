libcore_a_SOURCES += \
	core/memory/embedding.c core/memory/embedding.h \
	core/memory/facts.c core/memory/facts.h \
	core/memory/handoff.c \
	core/memory/meaning.c core/memory/meaning.h \
	core/memory/notes.c core/memory/notes.h \
	core/memory/outcome.c \
	core/memory/quotes.c core/memory/quotes.h \
	core/memory/report.c

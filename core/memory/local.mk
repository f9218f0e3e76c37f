libcore_a_SOURCES += \
	core/memory/facts.c core/memory/facts.h \
	core/memory/handoff.c \
	core/memory/notes.c core/memory/notes.h \
	core/memory/outcome.c \
	core/memory/quotes.c core/memory/quotes.h \
	core/memory/report.c

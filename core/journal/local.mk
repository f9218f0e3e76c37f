libcore_a_SOURCES += \
	core/journal/db.c core/journal/db.h \
	core/journal/family.c core/journal/family.h \
	core/journal/journal.c core/journal/journal.h \
	core/journal/recall.c core/journal/recall.h \
	core/journal/state.c core/journal/state.h

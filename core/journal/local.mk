libcore_a_SOURCES += \
	core/journal/check-folders.c core/journal/check-folders.h \
	core/journal/db.c core/journal/db.h \
	core/journal/family.c core/journal/family.h \
	core/journal/journal.c core/journal/journal.h \
	core/journal/nearest.c core/journal/nearest.h \
	core/journal/passages.c core/journal/passages.h \
	core/journal/recall.c core/journal/recall.h \
	core/journal/sketch.c core/journal/sketch.h \
	core/journal/state-fold.c \
	core/journal/state.c core/journal/state.h \
	core/journal/vector.c core/journal/vector.h \
	core/journal/vectors.c core/journal/vectors.h

check_PROGRAMS += tests/unit/test-vectors

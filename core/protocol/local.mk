libcore_a_SOURCES += \
	core/protocol/change.c core/protocol/change.h \
	core/protocol/figures.c core/protocol/figures.h \
	core/protocol/patch.c \
	core/protocol/sentence.c core/protocol/sentence.h

libcore_a_SOURCES += \
	core/board/reading.c core/board/reading.h \
	core/board/row.c core/board/row.h \
	core/board/survey.c core/board/survey.h

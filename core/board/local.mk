libcore_a_SOURCES += \
	core/board/pings.c core/board/pings.h \
	core/board/reading.c core/board/reading.h \
	core/board/row.c core/board/row.h \
	core/board/survey.c core/board/survey.h

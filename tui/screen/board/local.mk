libtui_a_SOURCES += \
	tui/screen/board/board-host.h \
	tui/screen/board/board.c tui/screen/board/board.h \
	tui/screen/board/errands.c tui/screen/board/errands.h \
	tui/screen/board/listing.c tui/screen/board/listing.h \
	tui/screen/board/roster.c tui/screen/board/roster.h \
	tui/screen/board/sheet-text.c tui/screen/board/sheet-text.h \
	tui/screen/board/sheet.c tui/screen/board/sheet.h

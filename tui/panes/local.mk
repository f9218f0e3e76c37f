libtui_a_SOURCES += \
	tui/panes/context/context.c \
	tui/panes/context/meter.c tui/panes/context/meter.h \
	tui/panes/diff/actions.c \
	tui/panes/diff/code.c tui/panes/diff/code.h \
	tui/panes/diff/colours.c tui/panes/diff/colours.h \
	tui/panes/diff/decisions.c tui/panes/diff/decisions.h \
	tui/panes/diff/diff.c tui/panes/diff/diff.h \
	tui/panes/diff/draw.c \
	tui/panes/diff/headings.c tui/panes/diff/headings.h \
	tui/panes/diff/listing.c tui/panes/diff/listing.h \
	tui/panes/diff/pairing.c tui/panes/diff/pairing.h \
	tui/panes/diff/pane.h \
	tui/panes/diff/words.c tui/panes/diff/words.h \
	tui/panes/figures.c tui/panes/figures.h \
	tui/panes/notes.c tui/panes/notes.h \
	tui/panes/output.c tui/panes/output.h \
	tui/panes/printout.c tui/panes/printout.h \
	tui/panes/sheet.c tui/panes/sheet.h \
	tui/panes/tasks/lanes.c tui/panes/tasks/lanes.h \
	tui/panes/tasks/rows.c tui/panes/tasks/rows.h \
	tui/panes/tasks/tasks.c \
	tui/panes/trace/entries.c tui/panes/trace/entries.h \
	tui/panes/trace/remarks.c tui/panes/trace/remarks.h \
	tui/panes/trace/rows.c tui/panes/trace/rows.h \
	tui/panes/trace/trace.c tui/panes/trace/trace.h \
	tui/widgets/markdown.c tui/widgets/markdown.h \
	tui/widgets/table.c tui/widgets/table.h

check_PROGRAMS += tests/screens/test-screens
tests_screens_test_screens_SOURCES = tests/screens/test-screens.c
tests/screens/test-screens.$(OBJEXT): AM_CPPFLAGS += \
	-DSCRIPTS_DIR='"$(abs_top_srcdir)/tests/screens"'
EXTRA_DIST += tests/screens/README.md $(call in_source,tests/screens/*.txt)

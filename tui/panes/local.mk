libtui_a_SOURCES += \
	tui/panes/context/context.c tui/panes/context/context.h \
	tui/panes/context/meter.c tui/panes/context/meter.h \
	tui/panes/diff/actions.c tui/panes/diff/actions.h \
	tui/panes/diff/answers.c tui/panes/diff/answers.h \
	tui/panes/diff/code.c tui/panes/diff/code.h \
	tui/panes/diff/colours.c tui/panes/diff/colours.h \
	tui/panes/diff/comment-rows.c tui/panes/diff/comment-rows.h \
	tui/panes/diff/commenting.c tui/panes/diff/commenting.h \
	tui/panes/diff/commit-list.c tui/panes/diff/commit-list.h \
	tui/panes/diff/decisions.c tui/panes/diff/decisions.h \
	tui/panes/diff/diff.c tui/panes/diff/diff.h \
	tui/panes/diff/draw.c tui/panes/diff/draw.h \
	tui/panes/diff/folds.c tui/panes/diff/folds.h \
	tui/panes/diff/headings.c tui/panes/diff/headings.h \
	tui/panes/diff/listing.c tui/panes/diff/listing.h \
	tui/panes/diff/pairing.c tui/panes/diff/pairing.h \
	tui/panes/diff/pane.c tui/panes/diff/pane.h \
	tui/panes/diff/ticks.c tui/panes/diff/ticks.h \
	tui/panes/diff/untested.c tui/panes/diff/untested.h \
	tui/panes/diff/words.c tui/panes/diff/words.h \
	tui/panes/notes.c tui/panes/notes.h \
	tui/panes/output.c tui/panes/output.h \
	tui/panes/panes.c tui/panes/panes.h \
	tui/panes/printout.c tui/panes/printout.h \
	tui/panes/proof-summary.c tui/panes/proof-summary.h \
	tui/panes/requests.c tui/panes/requests.h \
	tui/panes/rewind.c tui/panes/rewind.h \
	tui/panes/tasks/activity.c tui/panes/tasks/activity.h \
	tui/panes/tasks/lanes.c tui/panes/tasks/lanes.h \
	tui/panes/tasks/rows.c tui/panes/tasks/rows.h \
	tui/panes/tasks/tasks.c tui/panes/tasks/tasks.h \
	tui/panes/trace/entries.c tui/panes/trace/entries.h \
	tui/panes/trace/entry.c tui/panes/trace/entry.h \
	tui/panes/trace/event-entry.c tui/panes/trace/event-entry.h \
	tui/panes/trace/rows.c tui/panes/trace/rows.h \
	tui/panes/trace/trace.c tui/panes/trace/trace.h

check_PROGRAMS += tests/screens/test-screens
tests_screens_test_screens_SOURCES = tests/screens/test-screens.c
tests/screens/test-screens.$(OBJEXT): AM_CPPFLAGS += \
	-DSCRIPTS_DIR='"$(abs_top_srcdir)/tests/screens"'
EXTRA_DIST += tests/screens/README.md $(call in_source,tests/screens/*.txt)

include core/protocol/review.mk

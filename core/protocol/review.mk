libcore_a_SOURCES += \
	core/protocol/edits.c core/protocol/edits.h \
	core/protocol/groups.c core/protocol/groups.h \
	core/protocol/line-map.c core/protocol/line-map.h \
	core/protocol/lock-files.c core/protocol/lock-files.h \
	core/protocol/manifests.c core/protocol/manifests.h \
	core/protocol/moves.c core/protocol/moves.h \
	core/protocol/reading-order.c core/protocol/reading-order.h \
	core/protocol/tokens.c core/protocol/tokens.h

check_PROGRAMS += tests/unit/test-reading
tests_unit_test_reading_SOURCES = tests/unit/test-reading.c

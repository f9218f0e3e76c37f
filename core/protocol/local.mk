libcore_a_SOURCES += \
	core/protocol/change-json.c core/protocol/change-json.h \
	core/protocol/change.c core/protocol/change.h \
	core/protocol/commit-rows.c core/protocol/commit-rows.h \
	core/protocol/events.c core/protocol/events.h \
	core/protocol/fields.c core/protocol/fields.h \
	core/protocol/footprint.c core/protocol/footprint.h \
	core/protocol/figures.c core/protocol/figures.h \
	core/protocol/patch.c \
	core/protocol/proof-words.c core/protocol/proof-words.h \
	core/protocol/requests.c core/protocol/requests.h \
	core/protocol/sentence.c core/protocol/sentence.h

check_PROGRAMS += tests/unit/test-protocol
tests_unit_test_protocol_SOURCES = tests/unit/test-protocol.c

events-doc: tests/unit/test-protocol$(EXEEXT)
	BELAY_UPDATE_DOCS=1 tests/unit/test-protocol -q -p /protocol/page-is-current

.PHONY: events-doc

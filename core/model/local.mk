libcore_a_SOURCES += \
	core/model/adapt.c core/model/adapt.h \
	core/model/catalogue.c core/model/catalogue.h \
	core/model/download.c \
	core/model/draft.c core/model/draft.h \
	core/model/exchange.c core/model/exchange.h \
	core/model/failure.c core/model/failure.h \
	core/model/jsontools.c core/model/jsontools.h \
	core/model/key.c core/model/key.h \
	core/model/known.c core/model/known.h \
	core/model/listener.c core/model/listener.h \
	core/model/listing.c \
	core/model/llama.c core/model/llama.h \
	core/model/local.c core/model/local.h \
	core/model/message.c core/model/message.h \
	core/model/model.c core/model/model.h \
	core/model/preset.c core/model/preset.h \
	core/model/provider.c core/model/provider.h \
	core/model/rough.c core/model/rough.h \
	core/model/route.c \
	core/model/schema.c core/model/schema.h \
	core/model/script.c core/model/script.h \
	core/model/stream.c core/model/stream.h \
	core/model/textcalls.c core/model/textcalls.h \
	core/model/truncation.c core/model/truncation.h \
	core/model/wire.c core/model/wire.h \
	core/model/wire-anthropic.c \
	core/model/wire-chat.c \
	core/model/wire-responses.c

libtui_a_SOURCES += tui/cli/models.c

check_PROGRAMS += tests/unit/test-provider tests/unit/test-stream
tests_unit_test_provider_SOURCES = tests/unit/test-provider.c
tests_unit_test_stream_SOURCES = tests/unit/test-stream.c

# `make check-live MODEL=FILE.gguf` gives a real model small tasks; LIVE_FLAGS are for the script.
EXTRA_DIST += tests/live/run

check-live: all
	BELAY='$(abs_builddir)/belay' $(srcdir)/tests/live/run '$(MODEL)' $(LIVE_FLAGS)

.PHONY: check-live

libcore_a_SOURCES += \
	core/model/cache-marks.c core/model/cache-marks.h \
	core/model/catalogue.c core/model/catalogue.h \
	core/model/download.c \
	core/model/embedder.c core/model/embedder.h \
	core/model/error-wording.c core/model/error-wording.h \
	core/model/exchange.c core/model/exchange.h \
	core/model/failure.c core/model/failure.h \
	core/model/info.h \
	core/model/key.c core/model/key.h \
	core/model/listener.c core/model/listener.h \
	core/model/listing.c core/model/listing.h \
	core/model/llama-build.c core/model/llama-build.h \
	core/model/llama-server.c core/model/llama-server.h \
	core/model/local-models.c core/model/local-models.h \
	core/model/message.c core/model/message.h \
	core/model/model.c core/model/model.h \
	core/model/model-cache.c core/model/model-cache.h \
	core/model/model-keys.c \
	core/model/model-list.c \
	core/model/model-settings.c \
	core/model/partial-reply.c core/model/partial-reply.h \
	core/model/pause.c core/model/pause.h \
	core/model/preset.c core/model/preset.h \
	core/model/pricing.c core/model/pricing.h \
	core/model/prompt-tools.c core/model/prompt-tools.h \
	core/model/provider.c core/model/provider.h \
	core/model/provider-extras.c core/model/provider-extras.h \
	core/model/raw-text.c core/model/raw-text.h \
	core/model/refused-tools.c core/model/refused-tools.h \
	core/model/reply-finish.c core/model/reply-finish.h \
	core/model/reply-reader.c core/model/reply-reader.h \
	core/model/request.c core/model/request.h \
	core/model/request-body.c core/model/request-body.h \
	core/model/retry.c core/model/retry.h \
	core/model/route.c \
	core/model/schema.c core/model/schema.h \
	core/model/schema-repair.c core/model/schema-repair.h \
	core/model/scripted-model.c core/model/scripted-model.h \
	core/model/sharing.c core/model/sharing.h \
	core/model/stop-reason.c core/model/stop-reason.h \
	core/model/text-calls.c core/model/text-calls.h \
	core/model/truncation.c core/model/truncation.h \
	core/model/wire.c core/model/wire.h \
	core/model/wire-anthropic.c \
	core/model/wire-chat.c \
	core/model/wire-chat-read.c core/model/wire-chat-read.h \
	core/model/wire-responses.c \
	core/model/workaround.c core/model/workaround.h

libtui_a_SOURCES += tui/cli/models.c

check_PROGRAMS += tests/unit/test-provider tests/unit/test-server-rules tests/unit/test-stream
tests_unit_test_server_rules_SOURCES = tests/unit/test-server-rules.c
tests_unit_test_provider_SOURCES = tests/unit/test-provider.c
tests_unit_test_stream_SOURCES = tests/unit/test-stream.c

# `make check-live MODEL=FILE.gguf` gives a real model small tasks; LIVE_FLAGS are for the script.
EXTRA_DIST += tests/live/run

check-live: all
	BELAY='$(abs_builddir)/belay' $(srcdir)/tests/live/run '$(MODEL)' $(LIVE_FLAGS)

.PHONY: check-live

#include "core/model/exchange.h"

#include "core/model/prompt-tools.h"
#include "core/model/reply-finish.h"
#include "core/model/reply-reader.h"
#include "core/model/request-body.h"
#include "core/model/schema-repair.h"
#include "core/model/schema.h"
#include "core/model/text-calls.h"

enum {
    /* 128,000 tokens, each in an event of 500 bytes. */
    MAX_STREAM_BYTES = 64 << 20,
    MAX_REPLY_BYTES = 8 << 20,
    KEEP_ALIVE_PATIENCE = 3, /* Times the limit on silence, for a stream that only says it lives. */
};

typedef struct {
    PartialReply *partial;
    ReplyReader *reader;
    gint64 patience_us, event_at_us;
    CURLcode verdict; /* Why the reading was given up, if it was. */
} StreamReading;

static gsize reply_size(const PartialReply *partial)
{
    gsize size = partial->text.text->len + partial->reasoning.text->len;

    for (guint i = 0; i < partial->calls->len; i++)
        size += ((const PartialCall *)partial->calls->pdata[i])->arguments->len;
    return size;
}

static gboolean on_body(gpointer data, const char *bytes, gsize length)
{
    StreamReading *reading = data;
    guint events_before = reply_reader_event_count(reading->reader);
    gboolean wants_more = reply_reader_feed(reading->reader, bytes, length);

    if (reply_reader_event_count(reading->reader) != events_before)
        reading->event_at_us = g_get_monotonic_time();
    else if (g_get_monotonic_time() - reading->event_at_us > reading->patience_us)
        reading->verdict = CURLE_OPERATION_TIMEDOUT;
    if (reply_size(reading->partial) > MAX_REPLY_BYTES)
        reading->verdict = CURLE_FILESIZE_EXCEEDED;
    return wants_more && reading->verdict == CURLE_OK;
}

/* A strict schema makes the model write null for what it would have left out. */
static void drop_nulls(const char *schema_text, char **json)
{
    g_autoptr(cJSON) value = strstr(*json, "null") ? json_parse(*json, -1, NULL) : NULL;
    g_autoptr(cJSON) schema = value ? schema_for_server(schema_text) : NULL;

    if (value && schema_can_be_strict(schema) && schema_drop_nulls(schema, value)) {
        g_free(*json);
        *json = json_print(value);
    }
}

static ModelReply *finish(const Exchange *exchange, PartialReply *partial)
{
    if (exchange->target->quirks & QUIRK_TEXT_TOOLS)
        prompt_tools_read(partial);
    ModelReply *reply = reply_finish(partial);
    Message *message = reply->message;
    const ModelRequest *request = exchange->request;

    message->model = g_strdup(exchange->target->model);
    if (message->echo)
        request_body_sign_echo(exchange->target, request, message->echo);
    /* Anthropic's strict mode leaves optional members optional. */
    if (!(exchange->target->quirks & QUIRK_STRICT) || exchange->target->format == &wire_anthropic)
        return reply;
    for (guint i = 0; i < message->calls->len; i++) {
        ToolCall *call = message->calls->pdata[i];
        for (guint t = 0; t < request->tool_count; t++)
            if (g_str_equal(request->tools[t].name, call->name))
                drop_nulls(request->tools[t].schema, &call->arguments);
    }
    if (request->schema)
        drop_nulls(request->schema, &message->text);
    return reply;
}

/* The model hears of a call that its server threw away as of any other broken call. */
static ModelReply *finish_bad_call(const Exchange *exchange, const Failure *failure)
{
    const char *written = failure->call ? failure->call : failure->words;
    g_autoptr(PartialReply) partial = partial_reply_new(exchange->request, NULL);
    const ToolSpec *tool = NULL;

    for (guint i = 0; i < exchange->request->tool_count && !tool; i++)
        if (strstr(written, exchange->request->tools[i].name))
            tool = &exchange->request->tools[i];
    PartialCall *call = partial_reply_open_call(partial, -1, NULL, tool ? tool->name : "unnamed");
    g_string_assign(call->arguments, written);
    call->fault = text_calls_broken;
    return finish(exchange, partial);
}

/* Whether the reply is whole; if not, fills in the failure. */
static gboolean judge(const Exchange *exchange, const StreamReading *reading, const GError *broke,
                      Failure *failure)
{
    const Provider *provider = exchange->provider;
    const PartialReply *partial = reading->partial;
    gboolean is_whole = partial->finished || partial->ended;

    if (partial->error)
        failure_from_event(failure, provider, partial->error);
    else if (broke && (!is_whole || broke->code == CURLE_FILESIZE_EXCEEDED))
        failure_from_transfer(failure, provider, broke);
    else if (http_status(provider->http) / 100 != 2)
        failure_from_status(failure, provider);
    else if (!is_whole && reply_reader_is_web_page(reading->reader))
        failure_set(failure, FAILURE_FINAL, "The server answered with a web page.",
                    "Check --base-url, which usually ends in /v1.");
    else if (partial_reply_is_empty(partial) && !partial->usage.output &&
             exchange->target->quirks & QUIRK_EMPTY_IS_OVERFLOW)
        failure_set(failure, FAILURE_OVERFLOW, "The server sent nothing: its window is full.",
                    NULL);
    else if (!is_whole || !reply_reader_event_count(reading->reader))
        failure_set(failure, FAILURE_PASSING, "The model's reply broke off before its end.",
                    "Try again later with --continue.");
    return !failure->text;
}

ModelReply *exchange_run(const Exchange *exchange, const GString *body, Failure *failure)
{
    const WireFormat *format = exchange->target->format;
    g_autoptr(PartialReply) partial = partial_reply_new(exchange->request, exchange->listener);
    g_autoptr(ReplyReader) reader = reply_reader_new(format, partial);
    g_autoptr(GError) broke = NULL;
    StreamReading reading = {
        .partial = partial,
        .reader = reader,
        .patience_us = KEEP_ALIVE_PATIENCE * exchange->stall_ms * 1000,
        .event_at_us = g_get_monotonic_time(),
    };
    HttpRequest request = {
        .body = body->str,
        .body_length = body->len,
        .stall_ms = exchange->stall_ms,
        .max_bytes = MAX_STREAM_BYTES,
        .on_body = on_body,
        .data = &reading,
    };

    if (provider_send(exchange->provider, format->path, &request, exchange->cancel, &broke)) {
        if (reading.verdict != CURLE_OK)
            broke = g_error_new_literal(HTTP_ERROR, (int)reading.verdict, "given up");
        else
            reply_reader_end(reader);
    }
    failure->usage = partial->usage;
    if (judge(exchange, &reading, broke, failure))
        return finish(exchange, partial);
    if (failure->kind == FAILURE_BAD_CALL && exchange->request->tool_count)
        return finish_bad_call(exchange, failure);
    return NULL;
}

/* The body of a model's reply, in each wire format. However it is cut into pieces it must read the
 * same, and what it gives must go back to the server as valid JSON. */
#include <stdint.h>

#include "core/model/reply-finish.h"
#include "core/model/reply-reader.h"
#include "core/model/request-body.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const ToolSpec put = { "put", "", "{\"properties\":{\"n\":{\"type\":\"integer\"}}}" };

static void hear(gpointer data G_GNUC_UNUSED, const char *text, gboolean is_reasoning G_GNUC_UNUSED)
{
    g_assert_true(g_utf8_validate(text, -1, NULL));
}

static ModelReply *read_reply(const WireFormat *format, const char *body, gsize size, gsize piece)
{
    const ModelRequest request = { .tools = &put, .tool_count = 1 };
    const ModelListener listener = { .on_delta = hear };
    g_autoptr(PartialReply) partial = partial_reply_new(&request, &listener);
    g_autoptr(ReplyReader) stream = reply_reader_new(format, partial);

    for (gsize at = 0; at < size; at += piece)
        reply_reader_feed(stream, body + at, MIN(piece, size - at));
    reply_reader_end(stream);
    return reply_finish(partial);
}

static void send_back(const WireFormat *format, Message *message)
{
    g_autoptr(GPtrArray) messages = g_ptr_array_new();
    const ModelRequest request = { .messages = messages };
    const WireTarget target = { format, "m", "m", .stamp = wire_new_stamp() };

    if (message->echo)
        json_set_string(message->echo, "by", "m");
    g_ptr_array_add(messages, message);
    g_autoptr(GString) body = request_body_write(&target, &request);
    g_autoptr(cJSON) parsed = json_parse(body->str, (gssize)body->len, NULL);
    g_assert_true(g_utf8_validate(body->str, (gssize)body->len, NULL));
    g_assert_nonnull(parsed);
}

static void check(const WireFormat *format, const char *body, gsize size)
{
    g_autoptr(ModelReply) whole = read_reply(format, body, size, size);
    g_autoptr(ModelReply) pieces = read_reply(format, body, size, 3);
    const GPtrArray *calls = whole->message->calls;

    g_assert_cmpstr(whole->message->text, ==, pieces->message->text);
    g_assert_cmpuint(calls->len, ==, pieces->message->calls->len);
    for (guint i = 0; i < calls->len; i++) {
        const ToolCall *call = calls->pdata[i], *other = pieces->message->calls->pdata[i];
        g_assert_cmpstr(call->arguments, ==, other->arguments);
        g_assert_true(*call->id && *call->name && g_utf8_validate(call->arguments, -1, NULL));
    }
    send_back(format, whole->message);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    check(&wire_chat, (const char *)data, size);
    check(&wire_anthropic, (const char *)data, size);
    check(&wire_responses, (const char *)data, size);
    return 0;
}

/* A reply's text, with calls and thoughts printed in it. Only the offered tool may come out, and a
 * text with none of the marks must stay as it is. */
#include <stdint.h>

#include "core/model/reply-finish.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const ToolSpec put = {
    "put", "", "{\"properties\":{\"n\":{\"type\":\"integer\"},\"b\":{\"type\":\"boolean\"}}}"
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const ModelRequest request = { .tools = &put, .tool_count = 1 };
    g_autoptr(PartialReply) partial = partial_reply_new(&request, NULL);
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);

    partial_reply_add_text(partial, text);
    g_autoptr(ModelReply) reply = reply_finish(partial);
    const Message *message = reply->message;
    g_assert_cmpuint(message->calls->len, <=, REPLY_MAX_CALLS);
    for (guint i = 0; i < message->calls->len; i++) {
        const ToolCall *call = message->calls->pdata[i];
        g_assert_true(call->fault || g_str_equal(call->name, put.name));
        g_assert_true(g_utf8_validate(call->arguments, -1, NULL));
    }
    if (!message->calls->len && !strstr(text, "think>") && g_utf8_validate(text, -1, NULL))
        g_assert_cmpstr(message->text, ==, text + strspn(text, " \t\r\n"));
    return 0;
}

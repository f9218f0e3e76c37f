#include "core/model/truncation.h"

enum {
    USUAL_BYTES_PER_TOKEN = 4,
    UNLIKELY_BYTES_PER_TOKEN = 6,
    IMPOSSIBLE_BYTES_PER_TOKEN = 20,
    FEWEST_TOKENS = 1500, /* No server's window is smaller. */
    LEAST_GROWTH_BYTES = 500,
};

static gint64 text_bytes(const ModelRequest *request)
{
    gsize bytes = request->system ? strlen(request->system) : 0;

    for (guint i = 0; i < request->tool_count; i++)
        bytes += strlen(request->tools[i].description) + strlen(request->tools[i].schema);
    for (guint i = 0; i < request->messages->len; i++) {
        const Message *message = request->messages->pdata[i];
        bytes += strlen(message->text);
        for (guint k = 0; k < message->calls->len; k++) {
            const ToolCall *call = message->calls->pdata[k];
            bytes += call->fault ? 0 : strlen(call->arguments);
        }
    }
    return (gint64)bytes;
}

gint64 truncation_find(RequestSize *last, const ModelRequest *request, const Usage *usage,
                       gint64 cuts_at)
{
    RequestSize before = *last, now = { text_bytes(request), usage->input };

    *last = now;
    if (cuts_at)
        return now.bytes / USUAL_BYTES_PER_TOKEN > cuts_at ? cuts_at : 0;
    /* Of any other server, it takes a count that is too low and has also stopped growing. */
    gint64 growth = now.bytes - before.bytes;
    if (now.tokens < FEWEST_TOKENS || usage->cached || growth < LEAST_GROWTH_BYTES ||
        now.bytes < now.tokens * UNLIKELY_BYTES_PER_TOKEN ||
        (now.tokens - before.tokens) * IMPOSSIBLE_BYTES_PER_TOKEN > growth)
        return 0;
    return (gint64)1 << g_bit_storage(MAX(now.tokens, before.tokens) - 1);
}

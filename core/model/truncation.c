#include "core/model/truncation.h"

enum {
    USUAL_BYTES_PER_TOKEN = 4,
    UNLIKELY_BYTES_PER_TOKEN = 6,
    IMPOSSIBLE_BYTES_PER_TOKEN = 20,
    FEWEST_TOKENS = 1500, /* No server's window is smaller. */
    LEAST_GROWTH_BYTES = 500,
    FULL_WITHIN_TOKENS = 8, /* A cut prompt may come out a few tokens short of the window. */
};

static void add_text(RequestSize *size, const char *text)
{
    gint64 bytes = 0, digits = 0;

    for (; text && text[bytes]; bytes++)
        digits += text[bytes] >= '0' && text[bytes] <= '9';
    size->bytes += bytes;
    size->digits += digits;
}

static RequestSize measure(const ModelRequest *request, const Usage *usage)
{
    RequestSize size = { .tokens = usage->input };

    add_text(&size, request->system);
    for (guint i = 0; i < request->tool_count; i++) {
        add_text(&size, request->tools[i].description);
        add_text(&size, request->tools[i].schema);
    }
    for (guint i = 0; i < request->messages->len; i++) {
        const Message *message = request->messages->pdata[i];
        add_text(&size, message->text);
        for (guint k = 0; k < message->calls->len; k++) {
            const ToolCall *call = message->calls->pdata[k];
            add_text(&size, call->fault ? NULL : call->arguments);
        }
    }
    return size;
}

/* Many tokenizers give each digit a token of its own. */
static gint64 estimate_tokens(const RequestSize *size)
{
    return (size->bytes - size->digits) / USUAL_BYTES_PER_TOKEN + size->digits;
}

/* Such a server cuts one long message to fill its window, and else drops whole messages. */
static gboolean was_cut(const RequestSize *before, const RequestSize *now, gint64 window,
                        guint messages)
{
    gint64 expected = estimate_tokens(now);

    if (now->bytes / USUAL_BYTES_PER_TOKEN > window || now->tokens >= window - FULL_WITHIN_TOKENS)
        return TRUE;
    if (before->tokens && estimate_tokens(before))
        expected = expected * before->tokens / estimate_tokens(before);
    return messages > 1 && now->tokens && expected > window && now->tokens < expected * 4 / 5;
}

gint64 truncation_find(RequestSize *last, const ModelRequest *request, const Usage *usage,
                       gint64 cuts_at)
{
    RequestSize before = *last, now = measure(request, usage);

    if (cuts_at && was_cut(&before, &now, cuts_at, request->messages->len))
        return cuts_at;
    *last = now;
    if (cuts_at)
        return 0;
    /* Of any other server, it takes a count that is too low and has also stopped growing. */
    gint64 growth = now.bytes - before.bytes;
    if (now.tokens < FEWEST_TOKENS || usage->cached || growth < LEAST_GROWTH_BYTES ||
        now.bytes < now.tokens * UNLIKELY_BYTES_PER_TOKEN ||
        (now.tokens - before.tokens) * IMPOSSIBLE_BYTES_PER_TOKEN > growth)
        return 0;
    return (gint64)1 << g_bit_storage(MAX(now.tokens, before.tokens) - 1);
}

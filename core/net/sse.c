#include "core/net/sse.h"

#include "core/base/text.h"

struct Sse {
    SseHandler handler;
    gpointer data;
    GString *line, *event, *text;
    char *next_id, *last_id;
    gint64 retry_ms;       /* Below 0 until the server names it. */
    gboolean after_return; /* A line feed that follows ends no second line. */
};

Sse *sse_new(SseHandler handler, gpointer data)
{
    Sse *sse = g_new0(Sse, 1);

    sse->handler = handler;
    sse->data = data;
    sse->retry_ms = -1;
    sse->line = g_string_new(NULL);
    sse->event = g_string_new(NULL);
    sse->text = g_string_new(NULL);
    return sse;
}

void sse_free(Sse *sse)
{
    g_string_free(sse->line, TRUE);
    g_string_free(sse->event, TRUE);
    g_string_free(sse->text, TRUE);
    g_free(sse->next_id);
    g_free(sse->last_id);
    g_free(sse);
}

static void dispatch(Sse *sse)
{
    if (sse->next_id) {
        g_free(sse->last_id);
        sse->last_id = g_steal_pointer(&sse->next_id);
    }
    if (sse->text->len) {
        g_string_truncate(sse->text, sse->text->len - 1);
        sse->handler(sse->data, sse->event->str, sse->text->str, sse->text->len);
    }
    g_string_truncate(sse->text, 0);
    g_string_truncate(sse->event, 0);
}

/* The value of the line if it is that field, else NULL. */
static const char *field(const char *line, const char *name)
{
    if (!g_str_has_prefix(line, name))
        return NULL;
    line += strlen(name);
    return *line == ' ' ? line + 1 : line;
}

static void end_line(Sse *sse)
{
    const char *line = sse->line->str, *end = line + sse->line->len, *value;

    if (g_str_has_prefix(line, "\xef\xbb\xbf"))
        line += 3;
    if (line == end) {
        dispatch(sse);
    } else if ((value = field(line, "data:"))) {
        g_string_append_len(sse->text, value, end - value);
        g_string_append_c(sse->text, '\n');
    } else if ((value = field(line, "event:"))) {
        g_string_assign(sse->event, value);
    } else if ((value = field(line, "id:"))) {
        text_assign(&sse->next_id, value);
    } else if ((value = field(line, "retry:"))) {
        g_ascii_string_to_signed(value, 10, 0, G_MAXINT32, &sse->retry_ms, NULL);
    } else if ((value = field(line, "error:"))) {
        sse->handler(sse->data, "error", value, end - value);
    }
    g_string_truncate(sse->line, 0);
}

void sse_feed(Sse *sse, const char *bytes, gsize length)
{
    for (gsize i = 0; i < length; i++) {
        if (bytes[i] != '\r' && bytes[i] != '\n')
            g_string_append_c(sse->line, bytes[i]);
        else if (bytes[i] == '\r' || !sse->after_return)
            end_line(sse);
        sse->after_return = bytes[i] == '\r';
    }
}

void sse_end(Sse *sse)
{
    end_line(sse);
    dispatch(sse);
}

const char *sse_last_id(const Sse *sse)
{
    return sse->last_id && *sse->last_id ? sse->last_id : NULL;
}

gint64 sse_retry_ms(const Sse *sse, gint64 fallback)
{
    return sse->retry_ms < 0 ? fallback : sse->retry_ms;
}

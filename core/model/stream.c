#include "core/model/stream.h"

#include "core/model/rough.h"
#include "core/net/sse.h"

struct Stream {
    const WireFormat *format;
    Draft *draft;
    char first;     /* The first byte that is not blank tells what the body is; 0 until then. */
    GString *whole; /* A body that is one JSON value. */
    Sse *sse;
    guint event_count;
};

static gboolean wants_more(const Stream *stream)
{
    return !stream->draft->ended && !stream->draft->error;
}

static void read_value(Stream *stream, const cJSON *value, gboolean is_error)
{
    const cJSON *error = json_get(value, "error");

    if (json_is(value, "type", "ping"))
        return;
    stream->event_count++;
    if (is_error || json_is(value, "type", "error") || json_is(value, "object", "error") ||
        (error && error->child) || *json_string(value, "error", ""))
        draft_fail(stream->draft, value);
    else
        stream->format->read(stream->draft, value);
}

static void on_event(gpointer data, const char *event, const char *text, gsize length)
{
    Stream *stream = data;
    gboolean is_error = g_str_equal(event, "error");

    if (!wants_more(stream))
        return;
    g_autoptr(cJSON) value = rough_parse(text, length);
    const char *line_end = memchr(text, '\n', length);
    if (value) {
        read_value(stream, value, is_error);
    } else if (line_end) { /* Events with no blank line between them. */
        for (const char *end = text + length; text < end; text = line_end + 1) {
            line_end = memchr(text, '\n', end - text);
            if (!line_end)
                line_end = end;
            on_event(stream, event, text, line_end - text);
        }
    } else if (is_error) {
        g_autofree char *message = g_strndup(text, length);
        draft_fail_with(stream->draft, message);
    } else if (g_str_has_prefix(text, "[DONE]")) {
        stream->draft->ended = TRUE;
    } else if (length && *text == '{' && !stream->draft->finished) {
        /* Going on could leave a hole in a file that the model writes. */
        draft_fail_with(stream->draft, "The server sent an event that is not JSON.");
    }
}

Stream *stream_new(const WireFormat *format, Draft *draft)
{
    Stream *stream = g_new0(Stream, 1);

    stream->format = format;
    stream->draft = draft;
    stream->whole = g_string_new(NULL);
    stream->sse = sse_new(on_event, stream);
    return stream;
}

void stream_free(Stream *stream)
{
    g_string_free(stream->whole, TRUE);
    sse_free(stream->sse);
    g_free(stream);
}

gboolean stream_feed(Stream *stream, const char *bytes, gsize length)
{
    for (; !stream->first && length; bytes++, length--) {
        if (g_ascii_isgraph(*bytes)) {
            stream->first = *bytes;
            break;
        }
    }
    if (stream->first == '{' || stream->first == '[')
        g_string_append_len(stream->whole, bytes, (gssize)length);
    else
        sse_feed(stream->sse, bytes, length);
    return wants_more(stream);
}

void stream_end(Stream *stream)
{
    g_autoptr(cJSON) value = rough_parse(stream->whole->str, stream->whole->len);

    if (value)
        read_value(stream, cJSON_IsArray(value) ? value->child : value, FALSE);
    sse_end(stream->sse);
}

guint stream_event_count(const Stream *stream)
{
    return stream->event_count;
}

gboolean stream_is_web_page(const Stream *stream)
{
    return stream->first == '<';
}

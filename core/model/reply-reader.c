#include "core/model/reply-reader.h"

#include "core/model/raw-text.h"
#include "core/net/sse.h"

struct ReplyReader {
    const WireFormat *format;
    PartialReply *partial;
    char first;     /* The first byte that is not blank tells what the body is; 0 until then. */
    GString *whole; /* A body that is one JSON value. */
    Sse *sse;
    guint event_count;
};

static gboolean wants_more(const ReplyReader *reader)
{
    return !reader->partial->ended && !reader->partial->error;
}

static void read_value(ReplyReader *reader, const cJSON *value, gboolean is_error)
{
    const cJSON *error = json_get(value, "error");

    if (json_is(value, "type", "ping"))
        return;
    reader->event_count++;
    if (is_error || json_is(value, "type", "error") || json_is(value, "object", "error") ||
        (error && error->child) || *json_string(value, "error", ""))
        partial_reply_fail(reader->partial, value);
    else
        reader->format->read(reader->partial, value);
}

static void on_event(gpointer data, const char *event, const char *text, gsize length)
{
    ReplyReader *reader = data;
    gboolean is_error = g_str_equal(event, "error");

    if (!wants_more(reader))
        return;
    g_autoptr(cJSON) value = raw_text_parse_json(text, length);
    const char *line_end = memchr(text, '\n', length);
    if (value) {
        read_value(reader, value, is_error);
    } else if (line_end) { /* Events with no blank line between them. */
        for (const char *end = text + length; text < end; text = line_end + 1) {
            line_end = memchr(text, '\n', end - text);
            if (!line_end)
                line_end = end;
            on_event(reader, event, text, line_end - text);
        }
    } else if (is_error) {
        g_autofree char *message = g_strndup(text, length);
        partial_reply_fail_with(reader->partial, message);
    } else if (g_str_has_prefix(text, "[DONE]")) {
        reader->partial->ended = TRUE;
    } else if (length && *text == '{' && !reader->partial->finished) {
        /* Going on could leave a hole in a file that the model writes. */
        partial_reply_fail_with(reader->partial, "The server sent an event that is not JSON.");
    }
}

ReplyReader *reply_reader_new(const WireFormat *format, PartialReply *partial)
{
    ReplyReader *reader = g_new0(ReplyReader, 1);

    reader->format = format;
    reader->partial = partial;
    reader->whole = g_string_new(NULL);
    reader->sse = sse_new(on_event, reader);
    return reader;
}

void reply_reader_free(ReplyReader *reader)
{
    g_string_free(reader->whole, TRUE);
    sse_free(reader->sse);
    g_free(reader);
}

gboolean reply_reader_feed(ReplyReader *reader, const char *bytes, gsize length)
{
    for (; !reader->first && length; bytes++, length--) {
        if (g_ascii_isgraph(*bytes)) {
            reader->first = *bytes;
            break;
        }
    }
    if (reader->first == '{' || reader->first == '[')
        g_string_append_len(reader->whole, bytes, (gssize)length);
    else
        sse_feed(reader->sse, bytes, length);
    return wants_more(reader);
}

void reply_reader_end(ReplyReader *reader)
{
    g_autoptr(cJSON) value = raw_text_parse_json(reader->whole->str, reader->whole->len);

    if (value)
        read_value(reader, cJSON_IsArray(value) ? value->child : value, FALSE);
    sse_end(reader->sse);
}

guint reply_reader_event_count(const ReplyReader *reader)
{
    return reader->event_count;
}

gboolean reply_reader_is_web_page(const ReplyReader *reader)
{
    return reader->first == '<';
}

/* The Connect protocol's envelope: a byte of flags, four of length, high first, and then JSON. */
#include "core/remote/envd-frames.h"

#include "core/base/json.h"

#define HEAD_BYTES 5
#define MAX_FRAME_BYTES (16 << 20)
#define FLAG_LAST 2

EnvdStream envd_stream(void)
{
    return (EnvdStream){ .unread = g_byte_array_new(),
                         .output = { g_string_new(NULL), g_string_new(NULL) } };
}

void envd_stream_clear(EnvdStream *stream)
{
    g_byte_array_unref(stream->unread);
    g_string_free(stream->output[0], TRUE);
    g_string_free(stream->output[1], TRUE);
    g_free(stream->problem);
}

static void end(EnvdStream *stream, const char *problem)
{
    stream->has_ended = TRUE;
    stream->problem = g_strdup(problem);
}

static void read_frame(EnvdStream *stream, guint8 flags, const char *text, gsize length)
{
    static const char *const keys[] = { "stdout", "stderr" };
    g_autoptr(cJSON) frame = json_parse(text, (gssize)length, NULL);
    const cJSON *event = json_get(frame, "event"), *failure = json_get(frame, "error");

    if (!frame || (flags & ~FLAG_LAST))
        end(stream, "The sandbox sent a frame that belay cannot read.");
    else if (flags == FLAG_LAST || json_get(event, "end"))
        end(stream, json_string(failure, "message", json_string(failure, "code", NULL)));
    if (stream->has_ended)
        return;
    if (!stream->pid)
        stream->pid = json_int(json_get(event, "start"), "pid", 0);
    for (gsize i = 0; i < G_N_ELEMENTS(keys); i++) {
        gsize size = 0;
        g_autofree guchar *bytes =
            g_base64_decode(json_string(json_get(event, "data"), keys[i], ""), &size);
        g_string_append_len(stream->output[i], (char *)bytes, (gssize)size);
    }
}

void envd_stream_feed(EnvdStream *stream, const char *bytes, gsize length)
{
    GByteArray *unread = stream->unread;
    guint at = 0;

    if (!stream->has_ended)
        g_byte_array_append(unread, (const guint8 *)bytes, length);
    while (!stream->has_ended && unread->len - at >= HEAD_BYTES) {
        guint32 size;

        memcpy(&size, unread->data + at + 1, sizeof size);
        size = GUINT32_FROM_BE(size);
        if (size > MAX_FRAME_BYTES)
            end(stream, "The sandbox sent a frame of more than 16 MiB.");
        if (stream->has_ended || unread->len - at - HEAD_BYTES < size)
            break;
        read_frame(stream, unread->data[at], (char *)unread->data + at + HEAD_BYTES, size);
        at += HEAD_BYTES + size;
    }
    if (at)
        g_byte_array_remove_range(unread, 0, at);
}

GString *envd_frame(const char *json)
{
    guint32 size = GUINT32_TO_BE(strlen(json));
    GString *frame = g_string_new_len("", 1);

    return g_string_append(g_string_append_len(frame, (char *)&size, sizeof size), json);
}

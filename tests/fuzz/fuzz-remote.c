/* What another machine sends reads the same however it is divided, and names no path outside the
 * project. */
#include <stdint.h>

#include "core/remote/envd-frames.h"
#include "core/remote/replies.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_frames(const char *bytes, gsize size)
{
    EnvdStream whole = envd_stream(), divided = envd_stream();

    envd_stream_feed(&whole, bytes, size);
    for (gsize at = 0; at < size; at++)
        envd_stream_feed(&divided, bytes + at, 1);
    g_assert_cmpint(whole.pid, ==, divided.pid);
    g_assert_cmpint(whole.has_ended, ==, divided.has_ended);
    g_assert_cmpstr(whole.problem, ==, divided.problem);
    for (int i = 0; i < 2; i++)
        g_assert_true(g_string_equal(whole.output[i], divided.output[i]));
    envd_stream_clear(&whole);
    envd_stream_clear(&divided);
}

static void read_to_mark(const char *bytes, gsize size)
{
    ReplyStream whole = reply_stream("\036MARK"), divided = reply_stream("\036MARK");
    g_autoptr(GString) output = reply_stream_feed(&whole, bytes, size);
    g_autoptr(GString) pieces = g_string_new(NULL);

    for (gsize at = 0; at < size; at++) {
        g_autoptr(GString) piece = reply_stream_feed(&divided, bytes + at, 1);
        g_string_append_len(pieces, piece->str, (gssize)piece->len);
    }
    g_assert_true(g_string_equal(output, pieces));
    g_assert_cmpint(whole.status, ==, divided.status);
    reply_stream_clear(&whole);
    reply_stream_clear(&divided);
}

static void read_lists(const char *bytes, gsize size)
{
    g_autoptr(GString) text = g_string_new_len(bytes, (gssize)size);
    g_autoptr(GArray) files = reply_listing(text, FALSE, NULL);

    for (guint i = 0; files && i < files->len; i++) {
        g_autofree char *path =
            g_strconcat("/root/", g_array_index(files, ListedFile, i).path, NULL);
        g_autofree char *canonical = g_canonicalize_filename(path, NULL);
        g_assert_cmpstr(path, ==, canonical);
    }
    g_hash_table_unref(reply_hashes(text));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_frames((const char *)data, size);
    read_to_mark((const char *)data, size);
    read_lists((const char *)data, size);
    return 0;
}

#include "tools/document.h"

#include "core/base/error.h"
#include "tools/charset.h"

static const struct {
    const char *bom, *charset;
} marks[] = {
    { "\xef\xbb\xbf", NULL },
    { "\xff\xfe", "UTF-16LE" },
    { "\xfe\xff", "UTF-16BE" },
    { "", NULL },
};

Document *document_new(GBytes *stored, const char *path, GError **error)
{
    g_autoptr(Document) document = g_new0(Document, 1);
    gsize size = g_bytes_get_size(stored), mark = 0;
    const char *bytes = size ? g_bytes_get_data(stored, NULL) : "";

    while (size < strlen(marks[mark].bom) ||
           memcmp(bytes, marks[mark].bom, strlen(marks[mark].bom)) != 0)
        mark++;
    document->stored = g_bytes_ref(stored);
    document->bom = marks[mark].bom;
    document->charset = g_strdup(marks[mark].charset);
    bytes += strlen(document->bom);

    gsize length = size - strlen(document->bom);
    document->text = document->charset ? g_convert(bytes, (gssize)length, "UTF-8",
                                                   document->charset, NULL, &length, NULL)
                                       : g_strndup(bytes, length);
    if (!document->text || strlen(document->text) != length) {
        error_set(error, BELAY_ERROR_ARGUMENT,
                  "%s is a binary file of %zu bytes. Work on it with run_command (file, od).", path,
                  size);
        return NULL;
    }
    if (!*document->bom && (document->charset = charset_detect(document->text))) {
        g_free(document->text);
        document->text =
            g_convert(bytes, (gssize)length, "UTF-8", document->charset, NULL, NULL, NULL);
    }
    document->damaged = !g_utf8_validate(document->text, -1, NULL);
    return g_steal_pointer(&document);
}

void document_free(Document *document)
{
    g_bytes_unref(document->stored);
    g_free(document->charset);
    g_free(document->text);
    g_free(document);
}

GBytes *document_encode(const Document *document, const char *text, GError **error)
{
    g_autofree char *converted = NULL;
    gsize length = strlen(text), taken = 0;

    if (document->damaged && !*document->bom && !charset_is_mostly_utf8(document->text) &&
        !charset_adds_only_ascii(document->text, text)) {
        error_set(error, BELAY_ERROR_ARGUMENT,
                  "The file is not UTF-8 and does not name its encoding, so this edit could mix "
                  "two encodings or split a character. Keep to ASCII, away from the bytes that you "
                  "cannot read; or convert the file with iconv, edit it, and convert it back.");
        return NULL;
    }
    if (document->charset) {
        converted = g_convert(text, -1, document->charset, "UTF-8", &taken, &length, NULL);
        if (!converted) {
            error_set(error, BELAY_ERROR_ARGUMENT,
                      "The file is stored as %s, which has no \"%.*s\". Use an escape or another "
                      "character, or convert the file with iconv first.",
                      document->charset, (int)(g_utf8_next_char(text + taken) - text - taken),
                      text + taken);
            return NULL;
        }
    }
    GString *out = g_string_new(document->bom);
    return g_string_free_to_bytes(
        g_string_append_len(out, converted ? converted : text, (gssize)length));
}

char *line_ends_strip(const char *text)
{
    char *plain = g_malloc(strlen(text) + 1), *out = plain;

    for (; *text; text++)
        if (text[0] != '\r' || text[1] != '\n')
            *out++ = *text;
    *out = '\0';
    return plain;
}

static const char *line_end_at(const char *text, const char *newline)
{
    return newline > text && newline[-1] == '\r' ? "\r\n" : "\n";
}

void line_ends_restore(GString *out, const char *fresh, const char *text, gsize start, gsize length)
{
    if (!strchr(fresh, '\n')) {
        g_string_append(out, fresh);
        return;
    }
    /* For the text of each replaced line, the ends that it had, in order. */
    g_autoptr(GHashTable) known =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_queue_free);
    g_autoptr(GPtrArray) ends = g_ptr_array_new();
    const char *at = text + start, *stop = at + length, *newline;

    for (; (newline = memchr(at, '\n', stop - at)); at = newline + 1) {
        const char *end = line_end_at(text, newline);
        g_autofree char *line = g_strndup(at, newline + 1 - at - strlen(end));
        GQueue *queue = g_hash_table_lookup(known, line);

        if (!queue)
            g_hash_table_insert(known, g_steal_pointer(&line), queue = g_queue_new());
        g_queue_push_tail(queue, (gpointer)end);
        g_ptr_array_add(ends, (gpointer)end);
    }
    if (ends->len == 0) {
        newline = strchr(stop, '\n');
        newline = newline ? newline : memrchr(text, '\n', start);
        g_ptr_array_add(ends, (gpointer)(newline ? line_end_at(text, newline) : "\n"));
    }
    for (guint i = 0; (newline = strchr(fresh, '\n')); fresh = newline + 1, i++) {
        g_autofree char *line = g_strndup(fresh, newline - fresh);
        GQueue *queue = g_hash_table_lookup(known, line);
        const char *end = queue ? g_queue_pop_head(queue) : NULL;

        g_string_append(out, line);
        g_string_append(out, end ? end : ends->pdata[MIN(i, ends->len - 1)]);
    }
    g_string_append(out, fresh);
}

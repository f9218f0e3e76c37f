#include "core/remote/replies.h"

#include <limits.h>
#include <sys/stat.h>

#include "core/base/error.h"

#define STATUS_DIGITS 3
#define HASH_DIGITS 64

/* It starts with a character that text seldom ends in, so that output is seldom held back. */
char *reply_mark_new(void)
{
    g_autofree char *random = g_uuid_string_random();

    return g_strconcat("\036", random, NULL);
}

ReplyStream reply_stream(const char *mark)
{
    return (ReplyStream){ mark, g_string_new(NULL), -1 };
}

void reply_stream_clear(ReplyStream *stream)
{
    g_string_free(stream->held, TRUE);
}

/* Where the mark begins, or else a part of it that `held` ends with; or the end. */
static gsize find_mark(const GString *held, const char *mark)
{
    gsize length = strlen(mark);
    const char *found = memmem(held->str, held->len, mark, length);
    gsize at = found ? (gsize)(found - held->str) : held->len - MIN(held->len, length - 1);

    while (!found && memcmp(held->str + at, mark, held->len - at) != 0)
        at++;
    return at;
}

GString *reply_stream_feed(ReplyStream *stream, const char *bytes, gsize length)
{
    GString *held = stream->held;

    if (stream->status >= 0)
        return g_string_new(NULL);
    gsize certain = find_mark(g_string_append_len(held, bytes, (gssize)length), stream->mark);
    GString *output = g_string_new_len(held->str, (gssize)certain);
    gsize digits = strlen(stream->mark);

    if (g_string_erase(held, 0, (gssize)certain)->len >= digits + STATUS_DIGITS) {
        g_string_truncate(held, digits + STATUS_DIGITS);
        stream->status = (int)MIN(g_ascii_strtoull(held->str + digits, NULL, 10), 255);
    }
    return output;
}

static gboolean is_plain_path(const char *path)
{
    if (strlen(path) >= PATH_MAX)
        return FALSE;
    for (const char *name = path;; name += strcspn(name, "/") + 1) {
        gsize length = strcspn(name, "/");

        if (length <= 2 && strspn(name, ".") == length)
            return FALSE;
        if (!name[length])
            return TRUE;
    }
}

/* "TYPE,MODE,STAMP ./PATH" */
static gboolean parse_record(const char *record, gboolean came, ListedFile *file)
{
    const char *space = strchr(record, ' ');
    mode_t type = *record == 'f' ? S_IFREG : *record == 'l' ? S_IFLNK : S_IFDIR;

    if (!space || !strchr("fldx", *record) || record[1] != ',' || !g_str_has_prefix(space, " ./"))
        return FALSE;
    *file = (ListedFile){ .path = space + strlen(" ./"), .is_closed = came && *record == 'x' };
    if (came)
        file->mode = type | (g_ascii_strtoull(record + 2, NULL, 8) & ACCESSPERMS);
    return is_plain_path(file->path);
}

/* Of two with one path, the one that came is first. */
static int compare_files(gconstpointer a, gconstpointer b)
{
    const ListedFile *one = a, *other = b;
    int order = strcmp(one->path, other->path);

    return order ? order : (one->mode == 0) - (other->mode == 0);
}

GArray *reply_listing(const GString *text, gboolean all_came, GError **error)
{
    g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(ListedFile));
    guint kept = 0;

    for (const char *record = text->str; record < text->str + text->len;
         record += strlen(record) + 1) {
        gboolean has_tab = *record == '\t';
        ListedFile file;

        if (!parse_record(record + has_tab, has_tab || all_came, &file)) {
            g_autofree char *shown = g_strescape(record, NULL);
            error_set(error, BELAY_ERROR_SANDBOX,
                      "The other machine listed \"%.200s\", which is no file of the project.",
                      shown);
            return NULL;
        }
        g_array_append_val(files, file);
    }
    g_array_sort(files, compare_files);
    ListedFile *all = (ListedFile *)files->data;
    for (guint i = 0; i < files->len; i++)
        if (!kept || !g_str_equal(all[kept - 1].path, all[i].path))
            all[kept++] = all[i];
    return g_array_set_size(g_steal_pointer(&files), kept);
}

GHashTable *reply_hashes(GString *text)
{
    GHashTable *hashes = g_hash_table_new(g_str_hash, g_str_equal);

    for (char *line = text->str, *next; line < text->str + text->len; line = next) {
        next = line + strlen(line) + 1;
        if (strspn(line, "0123456789abcdef") != HASH_DIGITS ||
            !g_str_has_prefix(line + HASH_DIGITS, "  ./"))
            continue;
        line[HASH_DIGITS] = '\0';
        g_hash_table_insert(hashes, line + HASH_DIGITS + strlen("  ./"), line);
    }
    return hashes;
}

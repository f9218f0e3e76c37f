#include "core/protocol/footprint.h"

#include "core/base/text.h"
#include "core/protocol/line-map.h"

enum {
    MAX_FOLLOWED_SPANS = 64 /* Following one to the present file costs a comparison. */
};

static void digest_lines(GChecksum *checksum, const ChangeFile *file, char origin)
{
    for (guint i = 0; i < file->hunks->len; i++) {
        const GArray *lines = ((const ChangeHunk *)file->hunks->pdata[i])->lines;

        for (guint n = 0; n < lines->len; n++) {
            const ChangeLine *line = &g_array_index(lines, ChangeLine, n);

            if (line->origin != origin)
                continue;
            g_checksum_update(checksum, (const guchar *)&origin, 1);
            g_checksum_update(checksum, (const guchar *)line->text, (gssize)line->length);
        }
    }
}

char *footprint_edit_id(const ChangeFile *file)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_autofree char *head =
        g_strdup_printf("%o %s\n%o %s\n%s\n", file->old_mode, file->old_path, file->new_mode,
                        file->path, file->hunks->len ? "" : file->id);

    g_checksum_update(checksum, (const guchar *)head, -1);
    digest_lines(checksum, file, '-');
    digest_lines(checksum, file, '+');
    return g_strndup(g_checksum_get_string(checksum), 32);
}

cJSON *footprint_edit_ids(const Change *change)
{
    cJSON *ids = cJSON_CreateArray();

    for (guint i = 0; i < change->files->len; i++) {
        g_autofree char *id = footprint_edit_id(change->files->pdata[i]);

        json_append_string(ids, id);
    }
    return ids;
}

/* Counted in the gaps between lines: line N reaches from gap N - 1 to gap N, and an insertion is
 * one gap. So spans that only touch share a gap. */
typedef struct {
    int first, last;
} GapSpan;

static const GapSpan whole_file = { 0, G_MAXINT };

struct Footprint {
    GHashTable *files; /* A GArray of GapSpan, in order, by path. */
};

static void add_spans(GArray *spans, const ChangeHunk *hunk)
{
    int gap = hunk->old_start - (hunk->old_count > 0);
    gboolean in_span = FALSE;

    for (guint i = 0; i < hunk->lines->len; i++) {
        char origin = g_array_index(hunk->lines, ChangeLine, i).origin;

        if (origin != ' ' && !in_span)
            g_array_append_vals(spans, &(GapSpan){ gap, gap }, 1);
        in_span = origin != ' ';
        gap += origin != '+';
        if (in_span)
            g_array_index(spans, GapSpan, spans->len - 1).last = gap;
    }
}

/* A session that has not run since the file was last saved counts in the lines of that time. */
static void follow_to_present(GArray *spans, const ChangeFile *file, const char *root)
{
    g_autofree char *path = g_build_filename(root, file->old_path, NULL);
    char *bytes;
    gsize length;

    if (spans->len > MAX_FOLLOWED_SPANS || !g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
        !g_file_get_contents(path, &bytes, &length, NULL))
        return;
    g_autoptr(GBytes) present = g_bytes_new_take(bytes, length);
    if (g_bytes_equal(present, file->before))
        return;
    for (guint i = 0; i < spans->len; i++) {
        GapSpan *span = &g_array_index(spans, GapSpan, i);
        int last = MAX(span->last, 1), first = MIN(span->first + 1, last);
        LinePlace place = lines_follow(file->before, present, first, last);

        *span = (GapSpan){ span->first + place.first - first, span->last + place.last - last };
    }
}

static GArray *add_file(Footprint *footprint, const char *path)
{
    GArray *spans = g_array_new(FALSE, FALSE, sizeof(GapSpan));

    g_hash_table_insert(footprint->files, g_strdup(path), spans);
    return spans;
}

Footprint *footprint_new(const Change *change, const char *root)
{
    Footprint *footprint = g_atomic_rc_box_new(Footprint);

    footprint->files =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    for (guint i = 0; i < change->files->len; i++) {
        const ChangeFile *file = change->files->pdata[i];
        GArray *spans = add_file(footprint, file->old_path);

        if (file->status != FILE_MODIFIED || file->binary || change_is_too_large(file)) {
            g_array_append_val(spans, whole_file);
        } else {
            for (guint n = 0; n < file->hunks->len; n++)
                add_spans(spans, file->hunks->pdata[n]);
            follow_to_present(spans, file, root);
        }
        if (file->status == FILE_RENAMED)
            g_array_append_val(add_file(footprint, file->path), whole_file);
    }
    return footprint;
}

Footprint *footprint_ref(Footprint *footprint)
{
    return g_atomic_rc_box_acquire(footprint);
}

static void footprint_clear(gpointer footprint)
{
    g_hash_table_unref(((Footprint *)footprint)->files);
}

void footprint_unref(Footprint *footprint)
{
    g_atomic_rc_box_release_full(footprint, footprint_clear);
}

/* The first line that both touch: 0 where one takes the whole file, and -1 for none. */
static int first_shared_line(const GArray *a, const GArray *b)
{
    for (guint i = 0, k = 0; i < a->len && k < b->len;) {
        GapSpan ours = g_array_index(a, GapSpan, i), theirs = g_array_index(b, GapSpan, k);

        if (ours.last < theirs.first)
            i++;
        else if (theirs.last < ours.first)
            k++;
        else
            return ours.last == G_MAXINT || theirs.last == G_MAXINT
                       ? 0
                       : MAX(ours.first, theirs.first) + 1;
    }
    return -1;
}

Overlap footprint_overlap(const Footprint *a, const Footprint *b, GPtrArray *places)
{
    Overlap most = SHARES_NOTHING;
    GHashTableIter iter;

    g_hash_table_iter_init(&iter, a->files);
    for (gpointer path, spans; g_hash_table_iter_next(&iter, &path, &spans);) {
        const GArray *theirs = g_hash_table_lookup(b->files, path);
        int line = theirs ? first_shared_line(spans, theirs) : -1;
        Overlap overlap = line >= 0 ? SHARES_LINES : SHARES_FILES;

        if (!theirs || overlap < most)
            continue;
        if (places && overlap > most)
            g_ptr_array_set_size(places, 0);
        most = overlap;
        if (places)
            g_ptr_array_add(places, line > 0 ? g_strdup_printf("%s:%d", (char *)path, line)
                                             : g_strdup(path));
    }
    if (places)
        g_ptr_array_sort(places, text_compare);
    return most;
}

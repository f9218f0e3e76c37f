#include "core/protocol/change.h"

#include <sys/stat.h>

#include "core/base/libgit.h"
#include "core/base/text.h"

enum {
    CONTEXT_LINES = 3,
    BINARY_PROBE_BYTES = 8000,
    NAMED_CHARACTERS = 600,
    RENAME_MIN_PERCENT = 50,
    RENAME_MAX_PAIRS = 10000, /* Past this, only files with equal content are paired. */
};

static void hunk_free(gpointer data)
{
    ChangeHunk *hunk = data;

    g_array_unref(hunk->lines);
    g_free(hunk);
}

static void file_free(gpointer data)
{
    ChangeFile *file = data;

    g_free(file->path);
    g_free(file->old_path);
    g_free(file->id);
    g_bytes_unref(file->before);
    g_bytes_unref(file->after);
    g_ptr_array_unref(file->hunks);
    g_free(file);
}

static void ignored_free(gpointer data)
{
    IgnoredFolder *ignored = data;

    g_free(ignored->folder);
    g_free(ignored);
}

static void change_clear(gpointer data)
{
    Change *change = data;

    g_ptr_array_unref(change->files);
    g_ptr_array_unref(change->ignored);
}

Change *change_new(void)
{
    Change *change = g_atomic_rc_box_new0(Change);

    change->files = g_ptr_array_new_with_free_func(file_free);
    change->ignored = g_ptr_array_new_with_free_func(ignored_free);
    return change;
}

Change *change_ref(Change *change)
{
    return g_atomic_rc_box_acquire(change);
}

void change_unref(Change *change)
{
    g_atomic_rc_box_release_full(change, change_clear);
}

ChangeFile *change_add_blank(Change *change)
{
    ChangeFile *file = g_new0(ChangeFile, 1);

    file->hunks = g_ptr_array_new_with_free_func(hunk_free);
    g_ptr_array_add(change->files, file);
    return file;
}

const ChangeFile *change_find_file(const Change *change, const char *path)
{
    for (guint i = 0; i < change->files->len; i++)
        if (g_str_equal(((const ChangeFile *)change->files->pdata[i])->path, path))
            return change->files->pdata[i];
    return NULL;
}

GHashTable *change_files_by_path(const Change *change)
{
    GHashTable *files = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; change && i < change->files->len; i++)
        g_hash_table_insert(files, ((ChangeFile *)change->files->pdata[i])->path,
                            change->files->pdata[i]);
    return files;
}

char *change_id(const Change *change)
{
    g_autoptr(GString) all = g_string_new(NULL);

    for (guint i = 0; i < change->files->len; i++) {
        const ChangeFile *file = change->files->pdata[i];
        g_string_append_printf(all, "%s%c%s%c", file->path, '\0', file->id, '\0');
    }
    for (guint i = 0; i < change->ignored->len; i++) {
        const IgnoredFolder *folder = change->ignored->pdata[i];
        g_string_append_printf(all, "%s%c%u %u%c", folder->folder, '\0', folder->files,
                               folder->deleted, '\0');
    }
    return g_compute_checksum_for_data(G_CHECKSUM_SHA1, (const guchar *)all->str, all->len);
}

char *change_name_conflicts(const Change *change)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();

    for (guint i = 0; i < change->files->len; i++) {
        const ChangeFile *file = change->files->pdata[i];

        if (file->conflict)
            g_ptr_array_add(paths, file->path);
    }
    g_autofree char *all = text_join(paths, ", "), *valid = g_utf8_make_valid(all, -1);
    return paths->len ? text_headline(valid, NAMED_CHARACTERS) : NULL;
}

static gboolean adds_line_with(const ChangeFile *file, const char *start)
{
    gsize length = strlen(start);

    for (guint i = 0; i < file->hunks->len; i++) {
        const GArray *lines = ((const ChangeHunk *)file->hunks->pdata[i])->lines;

        for (guint j = 0; j < lines->len; j++) {
            const ChangeLine *line = &g_array_index(lines, ChangeLine, j);

            if (line->origin == '+' && line->length >= length &&
                memcmp(line->text, start, length) == 0)
                return TRUE;
        }
    }
    return FALSE;
}

gboolean change_adds_markers(const ChangeFile *file)
{
    return !file->conflict && adds_line_with(file, "<<<<<<< ") && adds_line_with(file, ">>>>>>> ");
}

gboolean change_has_same_files(const Change *a, const Change *b)
{
    if (a->files->len != b->files->len)
        return FALSE;
    for (guint i = 0; i < a->files->len; i++) {
        const ChangeFile *one = a->files->pdata[i], *other = b->files->pdata[i];
        if (!g_str_equal(one->path, other->path) || !g_str_equal(one->id, other->id))
            return FALSE;
    }
    return TRUE;
}

gboolean change_is_binary(GBytes *content)
{
    gsize size = 0;
    const char *data = content ? g_bytes_get_data(content, &size) : NULL;

    return data && memchr(data, '\0', MIN(size, BINARY_PROBE_BYTES));
}

/* Hunks */

/* Finds lines by rising number. */
typedef struct {
    const char *at, *end;
    int number;
} Cursor;

static Cursor cursor_on(GBytes *content)
{
    gsize size = 0;
    const char *data = content ? g_bytes_get_data(content, &size) : NULL;

    data = data ? data : "";
    return (Cursor){ .at = data, .end = data + size, .number = 1 };
}

static void cursor_take(Cursor *cursor, int number, ChangeLine *line)
{
    for (; cursor->number <= number; cursor->number++) {
        const char *newline = memchr(cursor->at, '\n', cursor->end - cursor->at);
        line->text = cursor->at;
        cursor->at = newline ? newline + 1 : cursor->end;
        line->length = cursor->at - line->text;
    }
}

ChangeHunk *change_add_blank_hunk(ChangeFile *file)
{
    ChangeHunk *hunk = g_new0(ChangeHunk, 1);

    hunk->lines = g_array_new(FALSE, FALSE, sizeof(ChangeLine));
    g_ptr_array_add(file->hunks, hunk);
    return hunk;
}

static void add_line(ChangeHunk *hunk, Cursor *old, int old_line, Cursor *new, int new_line)
{
    ChangeLine line = { .origin = ' ', .old_line = old_line, .new_line = new_line };

    if (!old_line || !new_line)
        line.origin = old_line ? '-' : '+';
    cursor_take(old_line ? old : new, old_line ? old_line : new_line, &line);
    g_array_append_val(hunk->lines, line);
}

void change_fill_lines(ChangeFile *file, char *const *origins)
{
    Cursor old = cursor_on(file->before), new = cursor_on(file->after);

    for (guint h = 0; h < file->hunks->len && origins[h]; h++) {
        ChangeHunk *hunk = file->hunks->pdata[h];
        int old_line = hunk->old_start, new_line = hunk->new_start;

        for (const char *origin = origins[h]; *origin; origin++)
            add_line(hunk, &old, *origin == '+' ? 0 : old_line++, &new,
                     *origin == '-' ? 0 : new_line++);
    }
}

/* For sides that have no line in common, which needs no comparison. A file that became a link, or
 * the reverse, gets a hunk for each side, as it has in a patch. */
static void add_whole_hunks(ChangeFile *file)
{
    Cursor old = cursor_on(file->before), new = cursor_on(file->after);

    if (old.at < old.end) {
        ChangeHunk *hunk = change_add_blank_hunk(file);
        hunk->old_start = 1;
        while (old.at < old.end)
            add_line(hunk, &old, ++hunk->old_count, &new, 0);
    }
    if (new.at < new.end) {
        ChangeHunk *hunk = change_add_blank_hunk(file);
        hunk->new_start = 1;
        while (new.at < new.end)
            add_line(hunk, &old, 0, &new, ++hunk->new_count);
    }
}

static void add_compared_hunks(ChangeFile *file)
{
    g_autoptr(git_patch) patch =
        libgit_diff(file->before, file->after, CONTEXT_LINES, GIT_DIFF_FORCE_TEXT);
    Cursor old = cursor_on(file->before), new = cursor_on(file->after);
    const git_diff_hunk *range;
    const git_diff_line *line;

    for (gsize h = 0; h < git_patch_num_hunks(patch); h++) {
        gsize count = 0;
        ChangeHunk *hunk = change_add_blank_hunk(file);
        git_patch_get_hunk(&range, &count, patch, h);
        hunk->old_start = range->old_start;
        hunk->old_count = range->old_lines;
        hunk->new_start = range->new_start;
        hunk->new_count = range->new_lines;
        for (gsize i = 0; i < count; i++)
            if (git_patch_get_line_in_hunk(&line, patch, h, i) == 0 && strchr(" +-", line->origin))
                add_line(hunk, &old, MAX(line->old_lineno, 0), &new, MAX(line->new_lineno, 0));
    }
}

gboolean change_is_too_large(const ChangeFile *file)
{
    return (file->old_mode && !file->before) || (file->new_mode && !file->after);
}

static void compare_sides(ChangeFile *file)
{
    g_ptr_array_set_size(file->hunks, 0);
    file->added = file->removed = 0;
    file->binary = change_is_too_large(file) || change_is_binary(file->before) ||
                   change_is_binary(file->after);
    if (file->binary)
        return;
    if ((file->old_mode & S_IFMT) != (file->new_mode & S_IFMT))
        add_whole_hunks(file);
    else if (!g_bytes_equal(file->before, file->after))
        add_compared_hunks(file);
    for (guint h = 0; h < file->hunks->len; h++) {
        const ChangeHunk *hunk = file->hunks->pdata[h];
        for (guint i = 0; i < hunk->lines->len; i++) {
            file->added += g_array_index(hunk->lines, ChangeLine, i).origin == '+';
            file->removed += g_array_index(hunk->lines, ChangeLine, i).origin == '-';
        }
    }
}

static char *side_id(GBytes *content)
{
    return content ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA1, content) : g_strdup("");
}

ChangeFile *change_add(Change *change, const char *path, GBytes *before, guint old_mode,
                       GBytes *after, guint new_mode)
{
    ChangeFile *file = change_add_blank(change);
    g_autofree char *old_id = side_id(before);
    g_autofree char *new_id = side_id(after);

    file->path = g_strdup(path);
    file->old_path = g_strdup(path);
    file->status = !old_mode ? FILE_ADDED : !new_mode ? FILE_DELETED : FILE_MODIFIED;
    file->old_mode = old_mode;
    file->new_mode = new_mode;
    file->before = before ? g_bytes_ref(before) : NULL;
    file->after = after ? g_bytes_ref(after) : NULL;
    file->id = g_strdup_printf("%o:%.16s-%o:%.16s", old_mode, old_id, new_mode, new_id);
    compare_sides(file);
    return file;
}

IgnoredFolder *change_add_ignored(Change *change, const char *folder, guint files)
{
    for (guint i = change->ignored->len; i-- > 0;) {
        IgnoredFolder *known = change->ignored->pdata[i];
        if (g_str_equal(known->folder, folder)) {
            known->files += files;
            return known;
        }
    }
    IgnoredFolder *ignored = g_new(IgnoredFolder, 1);
    *ignored = (IgnoredFolder){ .folder = g_strdup(folder), .files = files };
    g_ptr_array_add(change->ignored, ignored);
    return ignored;
}

/* Renames */

static int compare_hashes(gconstpointer a, gconstpointer b)
{
    guint left = *(const guint *)a, right = *(const guint *)b;

    return (left > right) - (left < right);
}

/* The sorted hashes of the lines of an added or a deleted file. */
static GArray *line_hashes(const ChangeFile *file)
{
    GArray *hashes = g_array_new(FALSE, FALSE, sizeof(guint));
    const ChangeHunk *hunk = file->hunks->len ? file->hunks->pdata[0] : NULL;

    for (guint i = 0; hunk && i < hunk->lines->len; i++) {
        const ChangeLine *line = &g_array_index(hunk->lines, ChangeLine, i);
        guint hash = g_string_hash(&(GString){ .str = (char *)line->text, .len = line->length });
        g_array_append_val(hashes, hash);
    }
    g_array_sort(hashes, compare_hashes);
    return hashes;
}

static guint percent_shared(const GArray *a, const GArray *b)
{
    guint shared = 0;

    for (guint i = 0, j = 0; i < a->len && j < b->len;) {
        int order = compare_hashes(&g_array_index(a, guint, i), &g_array_index(b, guint, j));
        shared += order == 0;
        i += order <= 0;
        j += order >= 0;
    }
    return shared ? shared * 100 / MAX(a->len, b->len) : 0;
}

static gboolean may_be_renamed(const ChangeFile *file, FileStatus half)
{
    GBytes *content = half == FILE_ADDED ? file->after : file->before;

    return file->status == half && !file->conflict && S_ISREG(file->old_mode | file->new_mode) &&
           content && g_bytes_get_size(content) > 0;
}

/* Leaves `deleted` with neither side, for change_finish() to remove. */
static void pair(ChangeFile *deleted, ChangeFile *added)
{
    g_autofree char *id = added->id;

    text_assign(&added->old_path, deleted->path);
    added->id = g_strconcat(deleted->id, id, NULL);
    added->status = FILE_RENAMED;
    added->before = g_steal_pointer(&deleted->before);
    added->old_mode = deleted->old_mode;
    added->touches_tests |= deleted->touches_tests;
    deleted->old_mode = 0;
    compare_sides(added);
}

static GPtrArray *halves(const Change *change, FileStatus half)
{
    GPtrArray *files = g_ptr_array_new();

    for (guint i = 0; i < change->files->len; i++)
        if (may_be_renamed(change->files->pdata[i], half))
            g_ptr_array_add(files, change->files->pdata[i]);
    return files;
}

static void pair_equal(Change *change)
{
    g_autoptr(GPtrArray) deleted = halves(change, FILE_DELETED);
    g_autoptr(GPtrArray) added = halves(change, FILE_ADDED);
    g_autoptr(GHashTable) by_content =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, NULL, (GDestroyNotify)g_queue_free);

    for (guint i = 0; i < deleted->len; i++) {
        ChangeFile *file = deleted->pdata[i];
        if (!g_hash_table_contains(by_content, file->before))
            g_hash_table_insert(by_content, file->before, g_queue_new());
        g_queue_push_tail(g_hash_table_lookup(by_content, file->before), file);
    }
    for (guint i = 0; deleted->len && i < added->len; i++) {
        ChangeFile *file = added->pdata[i];
        GQueue *equal = g_hash_table_lookup(by_content, file->after);
        if (equal && equal->length)
            pair(g_queue_pop_head(equal), file);
    }
}

static void pair_similar(Change *change)
{
    g_autoptr(GPtrArray) deleted = halves(change, FILE_DELETED);
    g_autoptr(GPtrArray) added = halves(change, FILE_ADDED);
    g_autoptr(GPtrArray) hashes = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);

    if (!deleted->len || (guint64)deleted->len * added->len > RENAME_MAX_PAIRS)
        return;
    for (guint d = 0; d < deleted->len; d++)
        g_ptr_array_add(hashes, line_hashes(deleted->pdata[d]));
    for (guint a = 0; a < added->len; a++) {
        g_autoptr(GArray) own = line_hashes(added->pdata[a]);
        ChangeFile *best = NULL;
        guint best_percent = RENAME_MIN_PERCENT - 1;
        for (guint d = 0; d < deleted->len; d++) {
            ChangeFile *file = deleted->pdata[d];
            guint percent = file->before ? percent_shared(own, hashes->pdata[d]) : 0;
            if (percent > best_percent) {
                best = file;
                best_percent = percent;
            }
        }
        if (best)
            pair(best, added->pdata[a]);
    }
}

static int compare_paths(gconstpointer a, gconstpointer b)
{
    return strcmp((*(ChangeFile *const *)a)->path, (*(ChangeFile *const *)b)->path);
}

void change_finish(Change *change)
{
    guint number = 0;

    g_ptr_array_sort(change->files, compare_paths);
    pair_equal(change);
    pair_similar(change);
    for (guint i = change->files->len; i-- > 0;) {
        const ChangeFile *file = change->files->pdata[i];
        if (!file->old_mode && !file->new_mode)
            g_ptr_array_remove_index(change->files, i);
    }
    change->added = change->removed = 0;
    for (guint i = 0; i < change->files->len; i++) {
        const ChangeFile *file = change->files->pdata[i];
        change->added += file->added;
        change->removed += file->removed;
        for (guint h = 0; h < file->hunks->len; h++)
            ((ChangeHunk *)file->hunks->pdata[h])->number = ++number;
    }
}

/* The diff of a row: between two commits, or, after a rebase, between two patches. */
#include "core/base/child.h"
#include "core/workspace/commits-private.h"

#define MESSAGE_PART "commit message"

/* Between two commits */

static void list_blob(GString *ids, guint mode, const char *id)
{
    if (mode && mode != MODE_SUBMODULE)
        g_string_append_printf(ids, "%s\n", id);
}

/* The ids of those blobs that are there, and small enough to show. */
static GString *list_readable(const Quarantine *quarantine, const GPtrArray *changes,
                              GError **error)
{
    g_autoptr(GString) ids = g_string_new(NULL);

    for (guint i = 0; i < changes->len; i++) {
        const TreeChange *change = changes->pdata[i];
        list_blob(ids, change->old_mode, change->old_id);
        list_blob(ids, change->new_mode, change->new_id);
    }
    /* Each line is "ID blob SIZE", or "ID missing". */
    g_autoptr(GString) lines =
        quarantine_ask(quarantine, CHILD_ARGV("cat-file", "--batch-check"), ids, error);
    GString *readable = lines ? g_string_new(NULL) : NULL;
    for (char *rest = lines ? lines->str : NULL, *line; (line = strsep(&rest, "\n"));) {
        const char *kind = strstr(line, " blob ");
        if (kind && g_ascii_strtoll(kind + strlen(" blob "), NULL, 10) <= VERSION_MAX_BYTES)
            g_string_append_printf(readable, "%.*s\n", (int)(kind - line), line);
    }
    return readable;
}

/* GBytes, by id. git prints "ID blob SIZE" on a line, the content, and a newline. */
static GHashTable *load_blobs(const Quarantine *quarantine, const GPtrArray *changes,
                              GError **error)
{
    g_autoptr(GString) ids = list_readable(quarantine, changes, error);
    g_autoptr(GString) all =
        ids ? quarantine_ask(quarantine, CHILD_ARGV("cat-file", "--batch"), ids, error) : NULL;

    if (!all)
        return NULL;
    GHashTable *blobs =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    for (const char *at = all->str, *kind; *at && (kind = strstr(at, " blob "));) {
        char *end = NULL;
        gsize size = g_ascii_strtoull(kind + strlen(" blob "), &end, 10);
        g_hash_table_insert(blobs, g_strndup(at, kind - at),
                            g_string_free_to_bytes(g_string_new_len(end + 1, (gssize)size)));
        at = end + size + 2;
    }
    return blobs;
}

static GBytes *bytes_of(const char *text)
{
    return text ? g_string_free_to_bytes(g_string_new(text)) : NULL;
}

static GBytes *load_side(GHashTable *blobs, guint mode, const char *id)
{
    g_autofree char *link =
        mode == MODE_SUBMODULE ? g_strdup_printf("Subproject commit %s\n", id) : NULL;
    GBytes *content = id ? g_hash_table_lookup(blobs, id) : NULL;

    return content ? g_bytes_ref(content) : bytes_of(link);
}

Change *commits_compare(const Quarantine *quarantine, const char *folder, const char *from,
                        const char *to, GError **error)
{
    g_autoptr(GPtrArray) changes = ref_moves_changes(quarantine, from, to, error);
    g_autoptr(GHashTable) blobs = changes ? load_blobs(quarantine, changes, error) : NULL;

    if (!blobs)
        return NULL;
    Change *change = change_new();
    for (guint i = 0; i < changes->len; i++) {
        const TreeChange *file = changes->pdata[i];
        g_autoptr(GBytes) before = load_side(blobs, file->old_mode, file->old_id);
        g_autoptr(GBytes) after = load_side(blobs, file->new_mode, file->new_id);
        g_autofree char *path = path_join(folder, file->path);
        change_add(change, path, before, file->old_mode, after, file->new_mode);
    }
    change_finish(change);
    return change;
}

/* Between two patches */

/* The line is "diff --git PATH PATH", with the same path twice. */
static char *name_part(const char *line)
{
    const char *paths = line + strlen("diff --git ");

    return g_strdup_printf("%.*s (its patch)", (int)(strlen(paths) / 2), paths);
}

static void add_patch(cJSON *parts, char *patch)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *name = NULL;
    const char *ids = "";
    gboolean in_hunks = FALSE;

    for (char *rest = patch, *line; (line = strsep(&rest, "\n"));) {
        if (g_str_has_prefix(line, "diff --git ")) {
            if (name)
                cJSON_AddStringToObject(parts, name, text->str);
            g_free(name);
            name = name_part(line);
            g_string_truncate(text, 0);
            in_hunks = FALSE;
        } else if (g_str_has_prefix(line, "@@ ")) {
            g_string_append(text, "@@\n");
            in_hunks = TRUE;
        } else if (g_str_has_prefix(line, "index ")) {
            ids = line;
        } else if (g_str_has_prefix(line, "Binary files ")) {
            g_string_append_printf(text, "binary, %s\n", ids);
        } else if (*line && (in_hunks || !strchr("+-", *line))) {
            g_string_append_printf(text, "%s\n", line);
        }
    }
    if (name)
        cJSON_AddStringToObject(parts, name, text->str);
}

/* A file that git takes for text may hold a NUL far into it, so the commits are separated by a
 * random mark instead. */
cJSON *commits_patches(const Commits *commits, const GString *ids, GError **error)
{
    g_autofree char *mark = g_uuid_string_random();
    g_autofree char *format =
        g_strdup_printf("--format=%s%%H%sAuthor: %%an <%%ae>%%n%%n%%B%s", mark, mark, mark);
    g_autoptr(GString) output = quarantine_ask(
        commits->quarantine,
        CHILD_ARGV("diff-tree", "--stdin", "--always", "--root", "-p", "--no-prefix", format), ids,
        error);

    if (!output)
        return NULL;
    for (gsize i = 0; i < output->len; i++)
        if (!output->str[i])
            output->str[i] = '\x7f';
    g_auto(GStrv) fields = g_strsplit(output->str, mark, -1);
    cJSON *patches = cJSON_CreateObject();
    for (char **field = fields; *field && field[1] && field[2] && field[3]; field += 3) {
        cJSON *parts = cJSON_AddObjectToObject(patches, field[1]);
        cJSON_AddStringToObject(parts, MESSAGE_PART, field[2]);
        add_patch(parts, field[3]);
    }
    return patches;
}

static void compare_part(Change *change, const char *name, const cJSON *old, const cJSON *new)
{
    const guint mode = 0100644;
    g_autoptr(GBytes) before = bytes_of(json_string(old, name, ""));
    g_autoptr(GBytes) after = bytes_of(json_string(new, name, ""));

    if (!g_bytes_equal(before, after))
        change_add(change, name, before, mode, after, mode);
}

static Change *compare_patches(const Commits *commits, const char *old_id, const char *new_id,
                               GError **error)
{
    g_autoptr(GString) ids = g_string_new(NULL);

    g_string_printf(ids, "%s\n%s\n", old_id, new_id);
    g_autoptr(cJSON) patches = commits_patches(commits, ids, error);
    const cJSON *old = json_get(patches, old_id), *new = json_get(patches, new_id), *part;
    if (!patches)
        return NULL;
    Change *change = change_new();
    cJSON_ArrayForEach (part, new)
        compare_part(change, part->string, old, new);
    cJSON_ArrayForEach (part, old)
        if (!json_get(new, part->string))
            compare_part(change, part->string, old, new);
    change_finish(change);
    return change;
}

Change *commits_row_change(const Commits *commits, guint number, GError **error)
{
    const cJSON *row = cJSON_GetArrayItem(json_get(commits->listing, "rows"), (int)number);
    const char *from = json_string(row, "from", NULL), *to = json_string(row, "to", NULL);

    if (!row) {
        error_set(error, BELAY_ERROR_USAGE, "The list of commits has no row %u.", number);
        return NULL;
    }
    if (json_get(row, "was"))
        return compare_patches(commits, json_string(row, "was", ""), to, error);
    if (!json_is(row, "kind", "submodule"))
        return commits_compare(commits->quarantine, "", from, to, error);
    const char *path = json_string(row, "name", "");
    g_autoptr(Quarantine) module = quarantine_open(commits->ws, path);
    Change *change = module ? commits_compare(module, path, from, to, NULL) : NULL;
    return change ? change : change_new();
}

/* The entries as a Change: from the real tree to the view. */
#include "core/workspace/commits.h"
#include "core/workspace/private.h"

enum {
    MAX_NAMED_IGNORED = 10, /* A folder with more changed ignored files is listed as one. */
};

gboolean entry_is_pending(const LedgerEntry *entry)
{
    return !entry->bulk && !version_alike(&entry->real, &entry->shown);
}

ChangeFile *pending_add(Workspace *ws, Change *change, const char *path, const Version *before,
                        const Version *after)
{
    g_autoptr(GBytes) old = store_load(&ws->store, before);
    g_autoptr(GBytes) new = store_load(&ws->store, after);
    ChangeFile *file =
        change_add(change, path, old, version_git_mode(before), new, version_git_mode(after));

    /* This also tells apart files that are too large to load. */
    g_free(file->id);
    file->id =
        g_strdup_printf("%o:%.32s-%o:%.32s", file->old_mode, before->id, file->new_mode, after->id);
    return file;
}

static gboolean count_file(TreeNode *node, gpointer count)
{
    *(guint *)count += !S_ISDIR(node->st.st_mode);
    return TRUE;
}

static guint bulk_files(Workspace *ws, LedgerEntry *entry)
{
    const ViewLayer *layer = ws->layers[0];

    if (layer && !entry->bulk_files)
        tree_walk(entry->shown.mode ? layer->own : layer->real, entry->path, count_file,
                  &entry->bulk_files);
    return entry->bulk_files;
}

/* The outermost ignored folder around a file, or else the folder that it is in. */
static char *ignored_folder(Workspace *ws, const char *path)
{
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        g_autofree char *folder = g_strndup(path, slash - path);
        if (kind_is_ignored(classify(ws, folder, TRUE)))
            return g_steal_pointer(&folder);
    }
    return g_path_get_dirname(path);
}

static void count_ignored(Workspace *ws, Change *change, const char *name, guint files,
                          const LedgerEntry *entry)
{
    IgnoredFolder *row = change_add_ignored(change, name, files);

    row->holds_packages =
        classify(ws, name, entry->bulk || !g_str_equal(name, entry->path)) == PATH_DEPENDENCY;
    row->deleted += entry->shown.mode ? 0 : files;
    row->overwritten += !entry->bulk && entry->shown.mode && version_is_file(&entry->real);
}

static void list_ignored(Workspace *ws, Change *change, const GPtrArray *entries)
{
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; i < entries->len; i++) {
        char *folder = ignored_folder(ws, ((LedgerEntry *)entries->pdata[i])->path);
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, folder));
        g_hash_table_insert(counts, folder, GUINT_TO_POINTER(count + 1));
        g_ptr_array_add(folders, folder);
    }
    for (guint i = 0; i < entries->len; i++) {
        const LedgerEntry *entry = entries->pdata[i];
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, folders->pdata[i]));
        count_ignored(ws, change, count > MAX_NAMED_IGNORED ? folders->pdata[i] : entry->path, 1,
                      entry);
    }
}

/* Lists what is ignored in `change`, and returns the entries that are pending. */
static GPtrArray *sort_out(Workspace *ws, Change *change)
{
    g_autoptr(GPtrArray) entries = ws_sorted_entries(ws);
    g_autoptr(GPtrArray) ignored = g_ptr_array_new();
    GPtrArray *pending = g_ptr_array_new();

    for (guint i = 0; i < entries->len; i++) {
        LedgerEntry *entry = entries->pdata[i];
        if (entry->bulk && entry->due != DUE_DROP && (entry->shown.mode || entry->real.mode) &&
            classify(ws, entry->path, TRUE) != PATH_BUILD)
            count_ignored(ws, change, entry->path, bulk_files(ws, entry), entry);
        PathKind kind = entry_is_pending(entry) ? classify(ws, entry->path, FALSE) : PATH_GIT;
        if (kind == PATH_IGNORED || kind == PATH_DEPENDENCY)
            g_ptr_array_add(ignored, entry);
        else if (kind == PATH_SOURCE)
            g_ptr_array_add(pending, entry);
    }
    list_ignored(ws, change, ignored);
    return pending;
}

static char *digest(const Workspace *ws, const Change *change, const GPtrArray *pending)
{
    g_autoptr(GString) text = g_string_new(ws->head);

    for (guint i = 0; i < change->ignored->len; i++) {
        const IgnoredFolder *ignored = change->ignored->pdata[i];
        g_string_append_printf(text, "/%u %u %u %s/", ignored->files, ignored->deleted,
                               ignored->overwritten, ignored->folder);
    }
    for (guint i = 0; i < pending->len; i++) {
        const LedgerEntry *entry = pending->pdata[i];
        g_string_append_printf(text, "/%o %s %o %s %d %s/", entry->real.mode, entry->real.id,
                               entry->shown.mode, entry->shown.id, entry_in_conflict(entry),
                               entry->path);
    }
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, (gssize)text->len);
}

Change *pending_change(Workspace *ws)
{
    g_autoptr(Change) change = change_new();
    g_autoptr(GPtrArray) pending = sort_out(ws, change);
    g_autofree char *key = digest(ws, change, pending);

    if (g_strcmp0(key, ws->change_key) == 0)
        return change_ref(ws->change);
    for (guint i = 0; i < pending->len; i++) {
        const LedgerEntry *entry = pending->pdata[i];
        pending_add(ws, change, entry->path, &entry->real, &entry->shown)->conflict =
            entry_in_conflict(entry);
    }
    change_finish(change);
    for (guint i = 0; i < change->files->len; i++)
        marks_set(ws, change->files->pdata[i]);
    g_clear_pointer(&ws->change, change_unref);
    g_free(ws->change_key);
    ws->change = change_ref(change);
    ws->change_key = g_steal_pointer(&key);
    return g_steal_pointer(&change);
}

Change *workspace_change(Workspace *ws, GError **error)
{
    return sync_refresh(ws, error) ? pending_change(ws) : NULL;
}

static gboolean is_pending_source(gpointer path, gpointer entry, gpointer ws)
{
    return entry_is_pending(entry) && classify(ws, path, FALSE) == PATH_SOURCE;
}

gboolean workspace_has_pending(Workspace *ws)
{
    sync_refresh(ws, NULL); /* If it fails, the entries are still the best answer. */
    return g_hash_table_find(ws->entries, is_pending_source, ws) != NULL;
}

static gboolean is_work(gpointer path, gpointer data, gpointer ws)
{
    const LedgerEntry *entry = data;
    PathKind kind = entry_is_pending(entry) ? classify(ws, path, FALSE) : PATH_BUILD;

    if (kind == PATH_GIT)
        return version_is_file(&entry->shown) && strstr(path, ".git/refs/");
    return kind == PATH_SOURCE || (kind == PATH_IGNORED && version_is_file(&entry->shown));
}

gboolean workspace_holds_work(Workspace *ws)
{
    if (!sync_refresh(ws, NULL))
        return TRUE;
    g_autoptr(GPtrArray) dormant = ledger_edits(ws->ledger, EDITS_OF_KIND, EDIT_DORMANT);
    return dormant->len || g_hash_table_find(ws->entries, is_work, ws) || workspace_has_commits(ws);
}

gboolean workspace_knows(Workspace *ws, const char *path)
{
    ViewLayer *layer = ws->layers[0];
    struct stat st;

    return g_hash_table_contains(ws->entries, path) || tree_stat(layer->real, path, &st) ||
           layer->ops->locate(layer, path, &st) >= 0;
}

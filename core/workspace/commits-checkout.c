/* When the checked-out branch moves, each file that differs between its two commits follows. What
 * the user has done to the file and not committed is merged in, or else stands in the way. */
#include "core/base/child.h"
#include "core/base/paths.h"
#include "core/workspace/commits-private.h"
#include "core/workspace/git-index.h"
#include "core/workspace/take-steps.h"

typedef struct {
    Workspace *ws;
    int old_files, new_files; /* The two commits' files, as a checkout would write them. */
    Change *pending;
    GPtrArray *accepted; /* LedgerEdit, oldest first. */
    GPtrArray *edits;
    GHashTable *settled;
} FilePlan;

static gboolean is_file_mode(guint mode)
{
    return mode && mode != MODE_SUBMODULE;
}

/* Without submodules, and those that `index` (or NULL) keeps out of a sparse checkout. */
static GPtrArray *list_files(const GPtrArray *changes, GHashTable *index)
{
    GPtrArray *paths = g_ptr_array_new();

    for (guint i = 0; changes && i < changes->len; i++) {
        const TreeChange *change = changes->pdata[i];
        const IndexEntry *entry = index ? g_hash_table_lookup(index, change->path) : NULL;
        if ((is_file_mode(change->old_mode) || is_file_mode(change->new_mode)) &&
            !(entry && entry->sparse))
            g_ptr_array_add(paths, change->path);
    }
    return paths;
}

/* Going through git applies the user's filters and line-end rules. */
static int export_commit(Workspace *ws, const char *commit, const GPtrArray *paths,
                         const char *folder, GError **error)
{
    g_autofree char *file = g_strconcat(folder, ".index", NULL);
    GitIndex index = { .root = ws->project->root, .file = file };

    if (!paths_make_folder(folder, error) ||
        (commit && (!git_index_runs(&index, CHILD_ARGV("read-tree", commit), NULL, error) ||
                    !git_index_export(&index, paths, folder, error))))
        return -1;
    return tree_root(folder);
}

/* Folders are nothing here. A file that is too large to store is named by its size and time. */
static gboolean capture(Workspace *ws, int root, const char *path, Version *version, GError **error)
{
    if (!store_capture(&ws->store, root, path, TRUE, version, error))
        return FALSE;
    if (!version_is_file(version))
        *version = (Version){ 0 };
    return TRUE;
}

/* Gives `version`, which is under `root`, the name of `other` if that is as large and the same. */
static void match_unread(Version *version, int root, const Version *other, int other_root,
                         const char *path)
{
    if (version_is_unread(version) && version->size == other->size &&
        tree_same_data(root, other_root, path))
        g_strlcpy(version->id, other->id, sizeof version->id);
}

/* What accepts have made of the committed file, if nothing else came between them. */
static gboolean find_accepted(const FilePlan *plan, const char *path, const Version *old,
                              Version *accepted, gboolean *is_unbroken)
{
    gboolean any = FALSE;

    *accepted = *old;
    *is_unbroken = TRUE;
    for (guint i = 0; i < plan->accepted->len; i++) {
        const LedgerEdit *edit = plan->accepted->pdata[i];
        if (!g_str_equal(edit->path, path))
            continue;
        *is_unbroken &= version_alike(&edit->before.work, accepted);
        *accepted = edit->after.work;
        any = TRUE;
    }
    return any;
}

static gboolean reverts_user(const Change *pending, const char *path)
{
    for (guint i = 0; i < pending->files->len; i++) {
        const ChangeFile *file = pending->files->pdata[i];
        if (g_str_equal(file->path, path) || g_str_equal(file->old_path, path))
            return file->reverts_user;
    }
    return FALSE;
}

/* What the real file becomes. It is not clean if the user's work is in the way. */
static gboolean carry(const FilePlan *plan, const char *path, const Version *old,
                      const Version *new, const Version *real, MergeResult *merged, GError **error)
{
    const Store *store = &plan->ws->store;
    const LedgerEntry *entry = g_hash_table_lookup(plan->ws->entries, path);
    gboolean is_unbroken;
    Version accepted;
    gboolean was_accepted = find_accepted(plan, path, old, &accepted, &is_unbroken);

    *merged = (MergeResult){ *real, TRUE };
    /* All that the agent did to it has been accepted, whether it committed that or not. */
    if (version_alike(real, new) || (was_accepted && (!entry || !entry_is_pending(entry))))
        return TRUE;
    merged->version = *new;
    if (version_alike(real, old))
        return TRUE;
    merged->clean = !entry || !entry_in_conflict(entry);
    if (!merged->clean)
        return TRUE;
    if (!merge_versions(store, was_accepted && is_unbroken ? &accepted : old, new, real,
                        OVERLAP_MARK, merged, error))
        return FALSE;
    /* The agent has committed the user's edits, together with its own beside them. */
    if (!merged->clean && entry && version_alike(&entry->shown, new) &&
        !reverts_user(plan->pending, path) && merge_keeps_added(store, old, real, new))
        *merged = (MergeResult){ *new, TRUE };
    return TRUE;
}

/* git knows only whether a file is executable, so the other permissions stay the user's. */
static Version with_permissions(Version version, const Version *real, const LedgerEntry *entry)
{
    if (version_alike(&version, &entry->shown) && version_is_file(&entry->shown))
        return entry->shown;
    if (version_git_mode(&version) == version_git_mode(real))
        version.mode = real->mode;
    return version;
}

static gboolean add_edit(FilePlan *plan, const char *path, Version *real, Version *after,
                         GError **error)
{
    Workspace *ws = plan->ws;
    const ViewLayer *layer = ws->layers[0];
    const LedgerEntry *entry = sync_entry(ws, path, error);

    if (!entry)
        return FALSE;
    match_unread(after, plan->new_files, &entry->shown, layer->own, path);
    if ((version_is_unread(real) &&
         !store_keep_unread(&ws->store, layer->real, path, real, error)) ||
        (version_is_unread(after) && !version_same_content(after, &entry->shown) &&
         !store_keep_unread(&ws->store, plan->new_files, path, after, error)))
        return FALSE;
    LedgerEdit *edit = edit_new(path);
    edit->before.work = *real;
    edit->after.work = with_permissions(*after, real, entry);
    g_ptr_array_add(plan->edits, edit);
    return TRUE;
}

static gboolean plan_file(FilePlan *plan, const char *path, GError **error)
{
    Workspace *ws = plan->ws;
    const LedgerEntry *entry = g_hash_table_lookup(ws->entries, path);
    int root = ws->layers[0]->real;
    Version old, new, real;
    MergeResult merged;

    if (classify(ws, path, FALSE) == PATH_GIT)
        return error_set(error, BELAY_ERROR_CONFLICT,
                         "They hold %s, which is not a path that belay writes.", path);
    if (!capture(ws, plan->old_files, path, &old, error) ||
        !capture(ws, plan->new_files, path, &new, error) || !capture(ws, root, path, &real, error))
        return FALSE;
    match_unread(&old, plan->old_files, &real, root, path);
    match_unread(&new, plan->new_files, &real, root, path);
    if (!carry(plan, path, &old, &new, &real, &merged, error))
        return FALSE;
    if (!merged.clean)
        return error_set(
            error, BELAY_ERROR_CONFLICT,
            "Your uncommitted edits of %s are in the way. Stash them first%s.", path,
            entry && entry_in_conflict(entry) ? "" : ", or accept the pending change of that file");
    if (version_alike(&merged.version, &new))
        g_hash_table_add(plan->settled, g_strdup(path));
    return version_alike(&merged.version, &real) ||
           add_edit(plan, path, &real, &merged.version, error);
}

GPtrArray *commits_plan_files(Workspace *ws, const char *from, const char *to,
                              const GPtrArray *changes, GHashTable *index, GHashTable *settled,
                              GError **error)
{
    g_autofree char *folder = g_build_filename(ws->folder, "checkout", NULL);
    g_autofree char *old_folder = g_build_filename(folder, "old", NULL);
    g_autofree char *new_folder = g_build_filename(folder, "new", NULL);
    g_autoptr(GPtrArray) paths = list_files(changes, index);
    g_autoptr(GPtrArray) edits = g_ptr_array_new_with_free_func(edit_free);
    g_autoptr(GPtrArray) accepted = ledger_edits(ws->ledger, EDITS_OF_KIND, EDIT_ACCEPT);
    g_autoptr(Change) pending = pending_change(ws);

    g_auto(Fd) old_files =
        paths_remove_tree(folder, error) ? export_commit(ws, from, paths, old_folder, error) : -1;
    g_auto(Fd) new_files = old_files < 0 ? -1 : export_commit(ws, to, paths, new_folder, error);
    FilePlan plan = { ws, old_files, new_files, pending, accepted, edits, settled };
    gboolean ok = new_files >= 0;
    for (guint i = 0; ok && i < paths->len; i++)
        ok = plan_file(&plan, paths->pdata[i], error);
    paths_remove_tree(folder, NULL);
    return ok ? g_steal_pointer(&edits) : NULL;
}

/* A file that is too large to store is left for the next refresh to pin. */
static gboolean plan_base(Workspace *ws, int files, const char *path, GPtrArray *edits,
                          GError **error)
{
    const LedgerEntry *entry = g_hash_table_lookup(ws->entries, path);
    Version version;

    if (!capture(ws, files, path, &version, error))
        return FALSE;
    if (version_is_unread(&version) || classify(ws, path, FALSE) == PATH_GIT)
        return TRUE;
    LedgerEdit *edit = edit_new(path);
    edit->after.work = entry ? with_permissions(version, &entry->real, entry) : version;
    g_ptr_array_add(edits, edit);
    return TRUE;
}

GPtrArray *commits_plan_bases(Workspace *ws, const Quarantine *quarantine, const char *from,
                              const char *to, GError **error)
{
    g_autofree char *folder = g_build_filename(ws->folder, "checkout", NULL);
    g_autofree char *new_folder = g_build_filename(folder, "new", NULL);
    g_autoptr(GPtrArray) changes = ref_moves_changes(quarantine, from, to, error);
    g_autoptr(GPtrArray) edits = g_ptr_array_new_with_free_func(edit_free);
    g_autoptr(GPtrArray) paths = list_files(changes, NULL);
    g_auto(Fd) files = changes && paths_remove_tree(folder, error)
                           ? export_commit(ws, to, paths, new_folder, error)
                           : -1;
    gboolean ok = files >= 0;

    for (guint i = 0; ok && i < paths->len; i++)
        ok = plan_base(ws, files, paths->pdata[i], edits, error);
    paths_remove_tree(folder, NULL);
    return ok ? g_steal_pointer(&edits) : NULL;
}

/* The index */

static char *entry_value(guint mode, const char *id)
{
    return mode ? g_strdup_printf("%06o %s", mode, id) : NULL;
}

/* `value` is "MODE ID", or NULL. */
static gboolean store_blob(Workspace *ws, const Checkout *checkout, const char *value,
                           Version *version, GError **error)
{
    char *id = NULL;
    guint mode = value ? g_ascii_strtoull(value, &id, 8) : 0;

    *version = mode == MODE_SUBMODULE ? VERSION_UNKNOWN : (Version){ 0 };
    if (!is_file_mode(mode))
        return TRUE;
    GString *text = checkout_ask(checkout, CHILD_ARGV("cat-file", "blob", id + 1), error);
    g_autoptr(GBytes) content = text ? g_string_free_to_bytes(text) : NULL;
    return content && store_add(&ws->store, content, mode, version, error);
}

/* The entry for a file that the user has staged edits of. `values` are old, new and staged. */
static char *merge_staged(Workspace *ws, const Checkout *checkout, const char *path,
                          const char *const *values, GError **error)
{
    Version old, new, staged;
    MergeResult merged;

    if (!store_blob(ws, checkout, values[0], &old, error) ||
        !store_blob(ws, checkout, values[1], &new, error) ||
        !store_blob(ws, checkout, values[2], &staged, error) ||
        !merge_versions(&ws->store, &old, &new, &staged, OVERLAP_MARK, &merged, error))
        return NULL;
    if (!merged.clean && merge_keeps_added(&ws->store, &old, &staged, &new) &&
        !merge_keeps_removed(&ws->store, &old, &staged, &new))
        return g_strdup(values[1]);
    g_autoptr(GBytes) content = merged.clean ? store_load(&ws->store, &merged.version) : NULL;
    if (!content) {
        error_set(error, BELAY_ERROR_CONFLICT,
                  "Your staged edits of %s are in the way. Unstage or stash them first.", path);
        return NULL;
    }
    g_autoptr(GString) input =
        g_string_new_len(g_bytes_get_data(content, NULL), (gssize)g_bytes_get_size(content));
    g_autoptr(GString) id =
        checkout_run(checkout, &(CheckoutRun){ .input = input },
                     CHILD_ARGV("hash-object", "-w", "--no-filters", "--stdin"), error);
    return id ? entry_value(version_git_mode(&merged.version), g_strchomp(id->str)) : NULL;
}

gboolean commits_plan_index(Workspace *ws, const Checkout *checkout, const GPtrArray *changes,
                            GHashTable *index, cJSON *steps, GError **error)
{
    for (guint i = 0; i < changes->len; i++) {
        const TreeChange *change = changes->pdata[i];
        const IndexEntry *entry = g_hash_table_lookup(index, change->path);
        const char *staged = entry ? entry->value : NULL;
        g_autofree char *old = entry_value(change->old_mode, change->old_id);
        g_autofree char *new = entry_value(change->new_mode, change->new_id);
        g_autofree char *merged = NULL;
        if (g_strcmp0(staged, new) == 0)
            continue;
        if (g_strcmp0(staged, old) != 0 &&
            !(merged = merge_staged(ws, checkout, change->path,
                                    (const char *[]){ old, new, staged }, error)))
            return FALSE;
        take_steps_add_entry(steps, change->path, staged, merged ? merged : new,
                             entry && entry->sparse);
    }
    return TRUE;
}

/* Merges the user's edits into the entries, and writes the entries to the layer. */
#include <errno.h>

#include "core/base/paths.h"
#include "core/protocol/lock-files.h"
#include "core/workspace/branch-private.h"

enum {
    MAX_ROUNDS = 6, /* Uncovering a folder can bring more to uncover. */
};

/* Entries */

gboolean entry_in_conflict(const LedgerEntry *entry)
{
    return entry->marked || !version_equal(&entry->base, &entry->real);
}

gboolean entry_is_pinned(const LedgerEntry *entry)
{
    return entry->real_stamp.ctime_ns == STAMP_PINNED.ctime_ns;
}

LedgerEntry *sync_entry(Workspace *ws, const char *path, GError **error)
{
    LedgerEntry *entry = g_hash_table_lookup(ws->entries, path);
    gboolean changed;

    if (entry)
        return entry;
    entry = entry_new(path);
    g_hash_table_insert(ws->entries, entry->path, entry);
    if (!absorb_real(ws, entry, &changed, error))
        return NULL;
    entry->base = entry->work = entry->shown = entry->real;
    sync_drop(ws, entry);
    return entry;
}

void sync_drop(Workspace *ws, LedgerEntry *entry)
{
    entry->base = entry->work = entry->shown = entry->real;
    entry->marked = FALSE;
    entry->due = entry_is_pinned(entry) ? DUE_WRITE : DUE_DROP;
    ledger_save_entry(ws->ledger, entry);
}

void sync_tell_overlap(Workspace *ws, const char *path)
{
    ws_notice(ws, TELL_BOTH,
              "The user and the agent both changed %s, which is ignored. Where their edits "
              "overlap, the view now has the user's.",
              path);
}

gboolean sync_settle(Workspace *ws, LedgerEntry *entry, GError **error)
{
    MergeResult merged;

    if (!merge_versions(&ws->store, &entry->base, &entry->work, &entry->real, OVERLAP_MARK, &merged,
                        error))
        return FALSE;
    /* Nobody reviews the rest, so there the user's side wins. */
    PathKind kind = merged.clean ? PATH_SOURCE : classify(ws, entry->path, FALSE);
    if (kind == PATH_IGNORED && version_is_file(&entry->work))
        sync_tell_overlap(ws, entry->path);
    if (kind != PATH_SOURCE)
        merged = (MergeResult){ .version = entry->real, .clean = TRUE };
    /* An edit or an undo has ended a conflict, and the base is about to move. */
    else if (merged.clean && !version_equal(&entry->base, &entry->real) &&
             classify(ws, entry->path, FALSE) == PATH_SOURCE &&
             !dormant_save_from_conflict(ws, entry, error))
        return FALSE;
    if (merged.clean && version_equal(&merged.version, &entry->real)) {
        sync_drop(ws, entry);
        return TRUE;
    }
    if (merged.clean) {
        entry->base = entry->real;
        entry->work = merged.version;
    }
    if (entry->due == DUE_DROP || !version_equal(&entry->shown, &merged.version))
        entry->due = DUE_WRITE;
    entry->shown = merged.version;
    ledger_save_entry(ws->ledger, entry);
    return TRUE;
}

gboolean sync_predates_revert(Workspace *ws, const char *path)
{
    gint64 when_ns = ledger_get_number(ws->ledger, "reverted");
    struct stat st;

    return when_ns && tree_stat(ws->layers[0]->own, path, &st) && time_ns(st.st_ctim) < when_ns;
}

gboolean sync_set_work(Workspace *ws, LedgerEntry *entry, const EditSide *state, GError **error)
{
    gboolean was_dropped = entry->due == DUE_DROP;

    if (classify(ws, entry->path, FALSE) == PATH_SOURCE)
        ledger_set_number(ws->ledger, "reverted", ws->fence_ns);
    entry->base = state->base;
    entry->work = state->work;
    entry->marked = !version_equal(&state->work, &state->base) &&
                    merge_has_markers(&ws->store, &state->work) &&
                    !merge_has_markers(&ws->store, &state->base);
    if (!sync_settle(ws, entry, error))
        return FALSE;
    /* The real file is older than what was built from the agent's version, so make would keep
     * that. A copy with a new mtime stays in the layer until the user next saves the file. */
    if (entry->due == DUE_DROP && !was_dropped && store_has(&ws->store, &entry->real) &&
        classify(ws, entry->path, FALSE) == PATH_SOURCE) {
        entry->due = DUE_WRITE;
        ledger_save_entry(ws->ledger, entry);
    }
    return TRUE;
}

/* Writing the layer */

/* A file that was too large to store may still be where it was seen. */
static int root_with(Workspace *ws, const char **path, const Version *version)
{
    const ViewLayer *layer = ws_layer(ws, path);
    const int roots[] = { layer->own, layer->real };
    struct stat st;

    for (gsize i = 0; i < G_N_ELEMENTS(roots); i++) {
        tree_stat(roots[i], *path, &st);
        Version there = version_unread(&st);
        if (version_same_content(&there, version))
            return roots[i];
    }
    errno = ENOENT;
    return -1;
}

gboolean sync_has(Workspace *ws, const char *path, const Version *version)
{
    return !version_is_file(version) || store_has(&ws->store, version) ||
           root_with(ws, &path, version) >= 0;
}

gboolean sync_extract(Workspace *ws, const char *path, const Version *version, int folder,
                      const char *name)
{
    if (store_has(&ws->store, version))
        return store_extract(&ws->store, version, folder, name);
    int root = root_with(ws, &path, version);
    return root >= 0 && tree_copy_file(root, path, folder, name) &&
           (S_ISLNK(version->mode) || fchmodat(folder, name, version->mode & ACCESSPERMS, 0) == 0);
}

gboolean sync_place(Workspace *ws, ViewLayer *layer, const char *path)
{
    ViewLayer *view = ws->layers[0];
    struct stat old, new;

    /* Python trusts its cache while a source keeps its size and the second of its mtime. */
    if (g_str_has_suffix(path, ".py") && view->ops->locate(view, path, &old) >= 0 &&
        tree_stat(layer->home, LAYER_STAGED, &new) && old.st_size == new.st_size &&
        old.st_mtime >= new.st_mtime) {
        const struct timespec times[] = { new.st_atim, { .tv_sec = old.st_mtime + 1 } };
        utimensat(layer->home, LAYER_STAGED, times, AT_SYMLINK_NOFOLLOW);
    }
    return layer_place(layer, path);
}

static gboolean write_removal(ViewLayer *layer, const char *path, const LedgerEntry *entry)
{
    struct stat st;

    if (entry->due == DUE_DROP)
        return layer->ops->drop(layer, path, entry->bulk);
    if (layer->ops->locate(layer, path, &st) < 0)
        return TRUE;
    g_autoptr(GPtrArray) inside =
        S_ISDIR(st.st_mode) && !entry->bulk ? layer_list(layer, path) : NULL;
    return (inside && inside->len) || layer->ops->hide(layer, path);
}

gboolean sync_write(Workspace *ws, ViewLayer *layer, const char *path, const LedgerEntry *entry)
{
    if (entry->due == DUE_DROP || !entry->shown.mode)
        return write_removal(layer, path, entry);
    if (S_ISDIR(entry->shown.mode)) {
        g_auto(Fd) folder = layer->ops->open_folder(layer, path);
        return folder >= 0;
    }
    if (!version_is_file(&entry->shown) || !sync_has(ws, entry->path, &entry->shown))
        return TRUE;
    return paths_remove_at(layer->home, LAYER_STAGED) &&
           sync_extract(ws, entry->path, &entry->shown, layer->home, LAYER_STAGED) &&
           sync_place(ws, layer, path);
}

static gboolean write_entry(Workspace *ws, const LedgerEntry *entry, gboolean removals,
                            GError **error)
{
    const char *path = entry->path;
    ViewLayer *layer = ws_layer(ws, &path);
    gboolean uncovers = layer->beneath && pin_layer_shows(entry);

    if (entry->due == DUE_NOTHING ||
        removals != (uncovers || entry->due == DUE_DROP || !entry->shown.mode))
        return TRUE;
    if (!fault_allows("the layer", error))
        return FALSE;
    return (uncovers ? pin_layer_uncover(ws, path) : sync_write(ws, layer, path, entry)) ||
           error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot write %s in the view", entry->path);
}

/* Removals go from the leaves up, and then the rest from the root down. */
static gboolean write_entries(Workspace *ws, GError **error)
{
    g_autoptr(GPtrArray) entries = ws_sorted_entries(ws);

    if (!pin_layer_write(ws, entries, error))
        return FALSE;
    for (guint i = entries->len; i-- > 0;)
        if (!write_entry(ws, entries->pdata[i], TRUE, error))
            return FALSE;
    for (guint i = 0; i < entries->len; i++)
        if (!write_entry(ws, entries->pdata[i], FALSE, error))
            return FALSE;
    for (guint i = 0; i < entries->len; i++) {
        LedgerEntry *entry = entries->pdata[i];
        if (entry->due == DUE_DROP) {
            ledger_delete_entry(ws->ledger, entry->path);
            g_hash_table_remove(ws->entries, entry->path);
        } else if (entry->due == DUE_WRITE) {
            entry->due = DUE_NOTHING;
            entry->shown_stamp = STAMP_UNKNOWN;
            ledger_save_entry(ws->ledger, entry);
        }
    }
    return TRUE;
}

static KeepAmount keep_entries(ViewLayer *layer, const char *path,
                               const struct stat *st G_GNUC_UNUSED, gpointer data)
{
    const Workspace *ws = data;
    g_autofree char *key = ws_path(ws, layer, path);
    const LedgerEntry *entry = g_hash_table_lookup(ws->entries, key);

    if (g_strcmp0(key, ws->hidden) == 0)
        return KEEP_OUT;
    if (entry && pin_layer_shows(entry))
        return KEEP_PIN;
    return !entry ? KEEP_NOTHING : entry->bulk ? KEEP_TREE : KEEP_PATH;
}

static gboolean is_due(gpointer path G_GNUC_UNUSED, gpointer entry, gpointer unused G_GNUC_UNUSED)
{
    return ((LedgerEntry *)entry)->due != DUE_NOTHING;
}

static gboolean any_due(const Workspace *ws)
{
    return g_hash_table_find(ws->entries, is_due, NULL) != NULL;
}

gboolean sync_mark_busy(Workspace *ws, GError **error)
{
    if (ws->busy)
        return TRUE;
    g_auto(Fd) mark = openat(ws->home, FILE_BUSY, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    ws->busy = mark >= 0;
    return ws->busy ||
           error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot write in %s", ws->folder);
}

static gboolean is_to_write(gpointer path G_GNUC_UNUSED, gpointer entry,
                            gpointer unused G_GNUC_UNUSED)
{
    return ((LedgerEntry *)entry)->due == DUE_WRITE;
}

static void set_thin(Workspace *ws, gboolean thin)
{
    ws->thin = thin;
    ledger_set(ws->ledger, "thin", thin ? "yes" : "no");
}

static gboolean write_round(Workspace *ws, GError **error)
{
    gboolean is_copy = ws->layers[0]->ops == &copy_ops;

    if (ws->thin && g_hash_table_find(ws->entries, is_to_write, NULL))
        set_thin(ws, FALSE);
    if (!sync_mark_busy(ws, error) || !ledger_commit(ws->ledger, error) ||
        (any_due(ws) && !write_entries(ws, error)))
        return FALSE;
    for (guint i = 0; is_copy && i < ws->layer_count; i++)
        if (ws->thin ? !copy_thin(ws->layers[i], keep_entries, ws, error)
                     : !copy_ops.reset(ws->layers[i], ws->fence_ns, keep_entries, ws, error))
            return FALSE;
    return (is_copy && !g_hash_table_size(ws->entries) && !ws->refold) ||
           absorb(ws, ABSORB_TIDY, error);
}

static gboolean write_layer(Workspace *ws, GError **error)
{
    gboolean needed = ws->busy || ws->refold || (ws->layers[0]->ops == &copy_ops && !ws->thin);

    for (int round = 0; round < MAX_ROUNDS && (needed || any_due(ws)); round++) {
        ws->refold |= any_due(ws);
        if (!write_round(ws, error))
            return FALSE;
        needed = ws->refold = FALSE;
    }
    if (!ledger_commit(ws->ledger, error))
        return FALSE;
    if (ws->busy && unlinkat(ws->home, FILE_BUSY, 0) < 0)
        return error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot write in %s", ws->folder);
    ws->busy = FALSE;
    return TRUE;
}

void sync_thin(Workspace *ws)
{
    set_thin(ws, TRUE);
    sync_end(ws, TRUE, NULL);
}

void sync_want_view(Workspace *ws)
{
    if (ws->thin) {
        set_thin(ws, FALSE);
        ws->fresh = FALSE;
    }
}

/* Following the user */

gboolean sync_follow(Workspace *ws, LedgerEntry *entry, gboolean was_in_conflict, DormantNews *news,
                     GError **error)
{
    if (!dormant_merge(ws, entry, news, error) || !sync_settle(ws, entry, error))
        return FALSE;
    if (!was_in_conflict && entry_in_conflict(entry))
        ws_notice(ws, TELL_BOTH,
                  "Conflict in %s: the user's edit overlaps the agent's. The real file is left "
                  "alone. %s",
                  entry->path,
                  version_equal(&entry->shown, &entry->work)
                      ? "Rejecting the change keeps the user's version."
                      : "The view holds both versions between <<<<<<< and >>>>>>> lines: edit them "
                        "into one that keeps what the user meant, or reject the change.");
    return TRUE;
}

static gboolean merge_entry(Workspace *ws, LedgerEntry *entry, DormantNews *news, GError **error)
{
    gboolean was_in_conflict = entry_in_conflict(entry), changed;

    if (!absorb_real(ws, entry, &changed, error))
        return FALSE;
    if (changed && classify_is_git(entry->path))
        gitlayer_merge(ws, entry);
    return !changed || sync_follow(ws, entry, was_in_conflict, news, error);
}

static gboolean merge_entries(Workspace *ws, GError **error)
{
    GHashTableIter iter;
    LedgerEntry *entry;
    DormantNews news = { 0 };

    if (!branch_follow(ws, &news, error) || !gitlayer_follow_head(ws, error))
        return FALSE;
    g_hash_table_iter_init(&iter, ws->entries);
    while (g_hash_table_iter_next(&iter, NULL, (gpointer *)&entry))
        if (!entry->bulk && !merge_entry(ws, entry, &news, error))
            return FALSE;
    g_autoptr(GPtrArray) paths = dormant_changed_paths(ws);
    for (guint i = 0; i < paths->len; i++) {
        entry = sync_entry(ws, paths->pdata[i], error);
        if (!entry || !sync_follow(ws, entry, FALSE, &news, error))
            return FALSE;
    }
    dormant_tell(ws, &news);
    return TRUE;
}

/* A kill while a folder was being uncovered may have left deletions out. */
static void hide_again(gpointer path G_GNUC_UNUSED, gpointer data, gpointer unused G_GNUC_UNUSED)
{
    LedgerEntry *entry = data;

    if (!entry->shown.mode && entry->due == DUE_NOTHING)
        entry->due = DUE_WRITE;
}

gboolean sync_abort(Workspace *ws)
{
    ledger_rollback(ws->ledger);
    branch_load(ws);
    g_clear_pointer(&ws->dormant, g_hash_table_unref);
    GHashTable *entries = ledger_entries(ws->ledger, NULL);
    if (entries) {
        g_hash_table_unref(ws->entries);
        ws->entries = entries;
    }
    ws->fresh = FALSE;
    ws->touched = TRUE;
    return FALSE;
}

gboolean sync_absorb(Workspace *ws, GError **error)
{
    /* Nothing runs in a view that is half written. */
    if (ws->busy || !ws->touched)
        return TRUE;
    gboolean held = sandbox_is_held(ws->sandbox);
    if (!absorb(ws, ABSORB_WORK, error) || !ledger_commit(ws->ledger, error))
        return sync_abort(ws);
    ws->touched = held;
    return TRUE;
}

gboolean sync_begin(Workspace *ws, GError **error)
{
    ws->touched |= sandbox_is_held(ws->sandbox);
    sandbox_release(ws->sandbox);
    if (!sync_absorb(ws, error) || !apply_recover(ws, error))
        return FALSE;
    if (ws->busy)
        g_hash_table_foreach(ws->entries, hide_again, NULL);
    classify_forget(ws);
    dependencies_follow_user(ws, FALSE);
    watch_epoch(ws->watch);
    ws->quiet_epoch = 0;
    gint64 fence_ns = tree_fence(ws->home, FILE_CLOCK);
    if (fence_ns < 0)
        return error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot write in %s", ws->folder);
    ws->fence_ns = fence_ns;
    g_clear_pointer(&ws->named, g_hash_table_unref);
    if (!merge_entries(ws, error) || !write_layer(ws, error))
        return sync_abort(ws);
    ws->touched = FALSE;
    ws->fresh = TRUE;
    return TRUE;
}

gboolean sync_end(Workspace *ws, gboolean ok, GError **error)
{
    if (!ok || !sync_mark_busy(ws, error) || !ledger_commit(ws->ledger, error))
        return sync_abort(ws);
    if (!write_layer(ws, NULL))
        sync_abort(ws); /* The next refresh tries again, and reports it. */
    return TRUE;
}

typedef struct {
    Workspace *ws;
    gboolean found;
} NewerSearch;

/* Of Vim, Emacs and Kate. */
static gboolean is_swap_file(const char *name)
{
    return g_pattern_match_simple(".*.sw?", name) || g_pattern_match_simple("#*#", name) ||
           g_str_has_suffix(name, ".kate-swp");
}

/* Only a box keeps a hidden file of the project from commands. */
static gboolean is_log_or_hidden(Workspace *ws, const TreeNode *node)
{
    g_autofree char *path = g_build_filename(ws->project->root, node->path, NULL);

    return g_str_has_suffix(node->name, ".log") ||
           (ws->probe->confinement == CONFINE_BUBBLEWRAP && sandbox_hides(ws->sandbox, path));
}

static gboolean find_newer(TreeNode *node, gpointer data)
{
    NewerSearch *search = data;

    if (search->found || (S_ISDIR(node->st.st_mode) && !classify_is_watched(node, search->ws)))
        return FALSE;
    /* An editor's swap file, or the log or database of a server of the user's, would have jobs
     * restart at every step. */
    search->found = tree_changed_since(&node->st, search->ws->fence_ns) &&
                    !is_swap_file(node->name) &&
                    !(is_log_or_hidden(search->ws, node) &&
                      classify(search->ws, node->path, S_ISDIR(node->st.st_mode)) != PATH_SOURCE);
    return TRUE;
}

static gboolean user_has_edited(Workspace *ws)
{
    g_autofree char *head = repository_head(ws->repository);
    struct stat root;

    guint epoch = watch_epoch(ws_watch(ws));
    if (g_strcmp0(head, ws->head) != 0 || workspace_branch_has_moved(ws))
        return TRUE;
    if (epoch && epoch == ws->quiet_epoch)
        return FALSE;
    tree_stat(ws->layers[0]->real, "", &root);
    NewerSearch search = { ws, tree_changed_since(&root, ws->fence_ns) };
    tree_walk(ws->layers[0]->real, "", find_newer, &search);
    ws->quiet_epoch = search.found ? 0 : epoch;
    return search.found;
}

static gboolean refresh(Workspace *ws, gboolean (*needs_restart)(Workspace *ws), GError **error)
{
    gboolean held = sandbox_is_held(ws->sandbox);

    if (held && ws->fresh && !needs_restart(ws)) {
        ws->touched = TRUE;
        return sync_absorb(ws, error);
    }
    if (!sync_begin(ws, error))
        return FALSE;
    if (held)
        workspace_resume_jobs(ws);
    return TRUE;
}

/* A folder's own stamp moves with every save in it, and says nothing of the agent's work. */
static gboolean real_side_moved(gpointer key G_GNUC_UNUSED, gpointer value, gpointer ws)
{
    const LedgerEntry *entry = value;
    struct stat st = { 0 };

    if (entry->bulk || classify_is_git(entry->path))
        return FALSE;
    tree_stat(((Workspace *)ws)->layers[0]->real, entry->path, &st);
    if (S_ISDIR(st.st_mode) && S_ISDIR(entry->real.mode) && S_ISDIR(entry->shown.mode))
        return FALSE;
    return st.st_mode ? !entry->real.mode || tree_changed_since(&st, ((Workspace *)ws)->fence_ns)
                      : entry->real.mode != 0;
}

static gboolean find_newer_rules(TreeNode *node, gpointer data)
{
    NewerSearch *search = data;

    if (search->found || (S_ISDIR(node->st.st_mode) && !classify_is_watched(node, search->ws)))
        return FALSE;
    search->found = tree_changed_since(&node->st, search->ws->fence_ns) &&
                    (lock_file_is(node->name) || g_str_equal(node->name, ".gitignore"));
    return TRUE;
}

/* Whether the user's edits bear on what is pending, or on which dependencies a check gets. */
static gboolean edits_meet_the_change(Workspace *ws)
{
    if (!user_has_edited(ws))
        return FALSE;
    if (ws->branch->away)
        return TRUE; /* They are to be kept out of the view. */
    g_autofree char *head = repository_head(ws->repository);
    g_autoptr(GPtrArray) dormant = ledger_edits(ws->ledger, EDITS_OF_KIND, EDIT_DORMANT);
    NewerSearch search = { ws, g_strcmp0(head, ws->head) != 0 || dormant->len > 0 ||
                                   g_hash_table_find(ws->entries, real_side_moved, ws) };
    guint epoch = watch_epoch(ws->watch);

    if (!epoch || epoch != ws->apart_epoch)
        tree_walk(ws->layers[0]->real, "", find_newer_rules, &search);
    ws->apart_epoch = search.found ? 0 : epoch;
    return search.found;
}

gboolean sync_refresh(Workspace *ws, GError **error)
{
    return refresh(ws, edits_meet_the_change, error);
}

static gboolean jobs_are_behind(Workspace *ws)
{
    return user_has_edited(ws) || sandbox_is_outdated(ws->sandbox);
}

gboolean sync_refresh_view(Workspace *ws, GError **error)
{
    return refresh(ws, jobs_are_behind, error);
}

gboolean sync_ready(Workspace *ws, GError **error)
{
    sync_want_view(ws);
    return ws->fresh || sync_refresh(ws, error);
}

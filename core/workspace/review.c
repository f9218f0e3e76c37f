/* Accepting, rejecting, and taking either back. */
#include "core/workspace/branch-private.h"
#include "core/workspace/select.h"
#include "core/workspace/submodules.h"

#include "core/base/text.h"

Outcome *outcome_new(void)
{
    Outcome *outcome = g_new0(Outcome, 1);

    outcome->paths = g_ptr_array_new_with_free_func(g_free);
    outcome->conflicts = g_ptr_array_new_with_free_func(g_free);
    outcome->skipped = g_ptr_array_new_with_free_func(g_free);
    outcome->unseen = g_ptr_array_new_with_free_func(g_free);
    outcome->ignored = g_ptr_array_new_with_free_func(g_free);
    outcome->left_behind = g_ptr_array_new_with_free_func(g_free);
    return outcome;
}

void outcome_free(Outcome *outcome)
{
    g_ptr_array_unref(outcome->paths);
    g_ptr_array_unref(outcome->conflicts);
    g_ptr_array_unref(outcome->skipped);
    g_ptr_array_unref(outcome->unseen);
    g_ptr_array_unref(outcome->ignored);
    g_ptr_array_unref(outcome->left_behind);
    g_free(outcome->patch);
    g_free(outcome->brought_from);
    g_free(outcome);
}

void outcome_add_conflict(Outcome *outcome, const char *path)
{
    guint at;

    g_ptr_array_add(outcome->conflicts, g_strdup(path));
    if (g_ptr_array_find_with_equal_func(outcome->paths, path, g_str_equal, &at))
        g_ptr_array_remove_index(outcome->paths, at);
}

static gboolean chooses_bulk(const Selection *selection, const LedgerEntry *entry)
{
    return entry->bulk && selection->ignored && select_is_whole(selection) &&
           select_covers(selection, entry->path);
}

/* Accepting */

/* Gives each file of the chosen build folders an entry, like any other ignored file. */
static gboolean expand_bulk(Workspace *ws, const Selection *selection, GError **error)
{
    g_autoptr(GPtrArray) entries = ws_sorted_entries(ws);
    gboolean any = FALSE;

    for (guint i = 0; i < entries->len; i++) {
        LedgerEntry *entry = entries->pdata[i];
        if (chooses_bulk(selection, entry)) {
            any = TRUE;
            entry->bulk = FALSE;
            entry->shown_stamp = STAMP_UNKNOWN;
        }
    }
    return !any || absorb(ws, ABSORB_EXPAND, error);
}

/* Whether a file past the cap on what is stored would be nowhere once it is replaced. */
static gboolean is_only_copy(Workspace *ws, const char *path, const Version *version)
{
    PathKind kind = version_is_unread(version) ? classify(ws, path, FALSE) : PATH_GIT;

    return kind == PATH_IGNORED ||
           (kind == PATH_SOURCE && !repository_looks_clean(ws->repository, path));
}

static gboolean fill_befores(Workspace *ws, const GPtrArray *edits, GError **error)
{
    for (guint i = 0; i < edits->len; i++) {
        LedgerEdit *edit = edits->pdata[i];
        const LedgerEntry *entry = g_hash_table_lookup(ws->entries, edit->path);
        struct stat st;
        edit->before.work = version_if_file(&entry->real);
        tree_stat(ws->layers[0]->real, edit->path, &st);
        Version there = version_unread(&st);
        /* A deleted ignored file was not stored, and taking this back will need it. */
        if (version_is_unread(&there) && version_equal(&there, &entry->real) &&
            !store_capture(&ws->store, ws->layers[0]->real, edit->path, TRUE, &edit->before.work,
                           error))
            return FALSE;
        if (is_only_copy(ws, edit->path, &edit->before.work) &&
            !store_keep_unread(&ws->store, ws->layers[0]->real, edit->path, &edit->before.work,
                               error))
            return FALSE;
    }
    return TRUE;
}

static gboolean remember_accept(Workspace *ws, gpointer data, GError **error G_GNUC_UNUSED)
{
    const GPtrArray *edits = data;
    gint64 batch = ledger_new_batch(ws->ledger);

    for (guint i = 0; i < edits->len; i++) {
        LedgerEdit accepted = *(LedgerEdit *)edits->pdata[i];
        accepted.id = 0;
        accepted.kind = EDIT_ACCEPT;
        accepted.batch = batch;
        ledger_save_edit(ws->ledger, &accepted);
    }
    return TRUE;
}

static gboolean is_empty_in_view(Workspace *ws, const char *path)
{
    g_autoptr(GPtrArray) names = layer_list(ws->layers[0], path);

    return !names->len;
}

/* Empty folders are in no diff, but a program may need one. Nothing is lost if this fails. */
static void accept_empty_folders(Workspace *ws, const Selection *selection, const GPtrArray *held)
{
    g_autoptr(GPtrArray) entries = ws_sorted_entries(ws);
    int root = ws->layers[0]->real;

    for (guint i = entries->len; ws->fresh && select_is_whole(selection) && i-- > 0;) {
        const LedgerEntry *entry = entries->pdata[i];
        gboolean made = S_ISDIR(entry->shown.mode) && !entry->real.mode;
        gboolean removed = S_ISDIR(entry->real.mode) && !entry->shown.mode;
        if (!(made || removed) || entry->bulk || !select_covers(selection, entry->path) ||
            classify(ws, entry->path, TRUE) != PATH_SOURCE ||
            submodules_holds_path(held, entry->path))
            continue;
        g_autofree char *above = path_parent(entry->path);
        g_auto(Fd) folder =
            made && is_empty_in_view(ws, entry->path) ? tree_make_folder(root, entry->path) : -1;
        if (removed)
            tree_prune(root, entry->path, above);
    }
}

Outcome *workspace_accept(Workspace *ws, const Selection *selection, GError **error)
{
    g_autoptr(Outcome) outcome = outcome_new();
    g_autoptr(GPtrArray) edits = NULL;

    if (!sync_begin(ws, error))
        return NULL;
    if (expand_bulk(ws, selection, error))
        edits = select_edits(ws, selection, TRUE, outcome, error);
    g_autoptr(GPtrArray) held = edits ? submodules_hold_back(ws, selection, edits, outcome) : NULL;
    if (!edits ||
        (edits->len && ws->branch->away &&
         !branch_bring_edits(ws, selection, edits, outcome, error)) ||
        !fill_befores(ws, edits, error)) {
        sync_abort(ws);
        return NULL;
    }
    if (!(edits->len ? apply_edits(ws, edits, remember_accept, edits, error)
                     : sync_end(ws, TRUE, error)))
        return NULL;
    if (!ws->branch->away)
        accept_empty_folders(ws, selection, held);
    g_autoptr(GPtrArray) entries = ws_sorted_entries(ws);
    for (guint i = 0; i < entries->len; i++) {
        const LedgerEntry *entry = entries->pdata[i];
        if (entry->bulk && entry->shown.mode && !g_str_has_suffix(entry->path, "_cache"))
            g_ptr_array_add(outcome->left_behind, g_strdup(entry->path));
        if (entry_is_pending(entry) && classify(ws, entry->path, FALSE) == PATH_IGNORED)
            g_ptr_array_add(outcome->ignored, g_strdup(entry->path));
    }
    return g_steal_pointer(&outcome);
}

/* Rejecting */

/* A folder that the agent made goes with its last file. One that is not empty stays by itself. */
static void drop_made_folders(Workspace *ws, const char *path)
{
    g_autofree char *above = path_parent(path);
    LedgerEntry *entry = g_hash_table_lookup(ws->entries, above);

    if (entry && S_ISDIR(entry->shown.mode) && !entry->real.mode) {
        sync_drop(ws, entry);
        drop_made_folders(ws, above);
    }
}

static gboolean reject_edit(Workspace *ws, LedgerEdit *edit, gint64 batch, GError **error)
{
    LedgerEntry *entry = g_hash_table_lookup(ws->entries, edit->path);

    edit->kind = EDIT_REJECT;
    edit->batch = batch;
    edit->before = (EditSide){ entry->base, entry->work };
    edit->after.base = entry->real;
    dependencies_follow_reject(ws, edit->path, &entry->work, &edit->after.work);
    ledger_save_edit(ws->ledger, edit);
    if (!version_is_file(&edit->after.work))
        drop_made_folders(ws, edit->path);
    return sync_set_work(ws, entry, &edit->after, error);
}

/* What is in no diff: empty folders, and the build folders that were chosen. */
static void reject_folders(Workspace *ws, const Selection *selection, Outcome *outcome)
{
    g_autoptr(GPtrArray) entries = ws_sorted_entries(ws);

    for (guint i = 0; select_is_whole(selection) && i < entries->len; i++) {
        LedgerEntry *entry = entries->pdata[i];
        gboolean folder_only = !entry->bulk && !version_is_file(&entry->real) &&
                               !version_is_file(&entry->shown) &&
                               entry->real.mode != entry->shown.mode;
        if (chooses_bulk(selection, entry))
            g_ptr_array_add(outcome->paths, g_strdup(entry->path));
        if (chooses_bulk(selection, entry) ||
            (folder_only && select_covers(selection, entry->path) &&
             classify(ws, entry->path, TRUE) == PATH_SOURCE))
            sync_drop(ws, entry);
    }
}

static gboolean rejects_all_of(const char *path, gconstpointer data)
{
    const Selection *selection = data;

    return !select_by_hunk(selection) && select_covers(selection, path) &&
           (selection->paths || !selection->file_id);
}

Outcome *workspace_reject(Workspace *ws, const Selection *selection, GError **error)
{
    g_autoptr(Outcome) outcome = outcome_new();

    if (!sync_begin(ws, error))
        return NULL;
    g_autoptr(GPtrArray) edits = select_edits(ws, selection, FALSE, outcome, error);
    if (!edits)
        return NULL;
    gint64 batch = ledger_new_batch(ws->ledger);
    gboolean ok = TRUE;
    reject_folders(ws, selection, outcome);
    dormant_reject(ws, rejects_all_of, selection, batch);
    for (guint i = 0; ok && i < edits->len; i++)
        ok = reject_edit(ws, edits->pdata[i], batch, error);
    return sync_end(ws, ok, error) ? g_steal_pointer(&outcome) : NULL;
}

/* Taking back */

static gboolean can_take_back(Workspace *ws, const LedgerEdit *edit, const MergeResult *merged,
                              GError **error)
{
    if (!merged->clean)
        return error_set(error, BELAY_ERROR_CONFLICT,
                         "That cannot be taken back: the same lines of %s have changed since.",
                         edit->path);
    return sync_has(ws, edit->path, &merged->version) ||
           error_set(error, BELAY_ERROR_FAILED,
                     "That cannot be taken back: %s was past the cap on what is stored.",
                     edit->path);
}

static gboolean take_back_reject(Workspace *ws, const GPtrArray *rejected, GError **error)
{
    for (guint i = 0; i < rejected->len; i++) {
        const LedgerEdit *edit = rejected->pdata[i];
        LedgerEntry *entry = sync_entry(ws, edit->path, error);
        MergeResult merged = { .version = edit->before.work, .clean = TRUE };
        if (!entry)
            return FALSE;
        /* With nothing else pending it comes back as it was, even if that is a conflict. */
        gboolean alone = version_equal(&entry->work, &entry->base) &&
                         version_equal(&edit->after.work, &edit->after.base);
        if ((!alone && !history_revert(ws, entry, edit, OVERLAP_MARK, &merged, error)) ||
            !can_take_back(ws, edit, &merged, error) ||
            !sync_set_work(ws, entry,
                           &(EditSide){ alone ? edit->before.base : entry->base, merged.version },
                           error))
            return FALSE;
    }
    dormant_take_back_reject(ws, ((LedgerEdit *)rejected->pdata[0])->batch);
    ledger_delete_edits(ws->ledger, rejected);
    return TRUE;
}

static gboolean forget_accept(Workspace *ws, gpointer accepted, GError **error G_GNUC_UNUSED)
{
    ledger_delete_edits(ws->ledger, accepted);
    return TRUE;
}

static gboolean plan_reverse(Workspace *ws, const LedgerEdit *accepted, GPtrArray *edits,
                             GError **error)
{
    LedgerEntry *entry = sync_entry(ws, accepted->path, error);
    MergeResult merged;

    if (!entry ||
        !merge_versions(&ws->store, &accepted->after.work, &entry->real, &accepted->before.work,
                        OVERLAP_MARK, &merged, error) ||
        !can_take_back(ws, accepted, &merged, error))
        return FALSE;
    if (version_alike(&merged.version, &entry->real))
        return TRUE;
    /* The view is about to be the only place that has this version. */
    if (version_is_file(&entry->real) && !store_has(&ws->store, &entry->real) &&
        !sync_extract(ws, entry->path, &entry->real, ws->store.folder, entry->real.id))
        return error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot store %s", entry->path);
    LedgerEdit *edit = edit_new(accepted->path);
    edit->before.work = version_if_file(&entry->real);
    edit->after.work = version_if_file(&merged.version);
    g_ptr_array_add(edits, edit);
    return TRUE;
}

gboolean review_reverse(Workspace *ws, const GPtrArray *accepted,
                        gboolean (*decide)(Workspace *ws, gpointer data, GError **error),
                        gpointer data, GError **error)
{
    g_autoptr(GPtrArray) edits = g_ptr_array_new_with_free_func(edit_free);

    for (guint i = 0; i < accepted->len; i++)
        if (!plan_reverse(ws, accepted->pdata[i], edits, error))
            return sync_abort(ws);
    if (!apply_edits(ws, edits, decide, data, error))
        return FALSE;
    for (guint i = 0; i < accepted->len; i++) {
        const LedgerEdit *edit = accepted->pdata[i];
        g_autofree char *folder = path_parent(edit->path);
        g_autofree char *was_there = path_parent(edit->temporary);
        tree_prune(ws->layers[0]->real, folder, was_there);
    }
    return TRUE;
}

static gboolean take_back_accept(Workspace *ws, GPtrArray *accepted, GError **error)
{
    if (branch_commit_made(ws, accepted))
        return branch_commit_take_back(ws, accepted, error);
    if (ws->branch->away)
        return error_set(error, BELAY_ERROR_CONFLICT,
                         "That accept changed your files on %s. Switch back to take it back.",
                         workspace_branch_left(ws));
    return review_reverse(ws, accepted, forget_accept, accepted, error);
}

static Outcome *outcome_of(Workspace *ws, const GPtrArray *edits, gboolean was_accept)
{
    Outcome *outcome = outcome_new();
    g_autoptr(Change) change = change_new();
    g_autoptr(GString) patch = g_string_new(NULL);

    for (guint i = 0; i < edits->len; i++) {
        const LedgerEdit *edit = edits->pdata[i];
        const Version *old = was_accept ? &edit->before.work : &edit->after.work;
        const Version *new = was_accept ? &edit->after.work : &edit->before.work;
        g_ptr_array_add(outcome->paths, g_strdup(edit->path));
        if (version_alike(old, new) || classify(ws, edit->path, FALSE) != PATH_SOURCE)
            continue;
        const ChangeFile *file = pending_add(ws, change, edit->path, old, new);
        if (!file->binary)
            change_print_file(patch, file, NULL);
    }
    g_ptr_array_sort(outcome->paths, text_compare);
    outcome->patch = g_utf8_make_valid(patch->str, (gssize)patch->len);
    return outcome;
}

Outcome *workspace_take_back(Workspace *ws, gboolean *was_accept, GError **error)
{
    if (!sync_begin(ws, error))
        return NULL;
    g_autoptr(GPtrArray) edits = ledger_edits(ws->ledger, EDITS_LAST_REVIEW, 0);
    if (!edits->len) {
        error_set(error, BELAY_ERROR_NOT_FOUND, "There is no accept or reject to take back.");
        return NULL;
    }
    *was_accept = ((LedgerEdit *)edits->pdata[0])->kind != EDIT_REJECT;
    gboolean ok = *was_accept ? take_back_accept(ws, edits, error)
                              : sync_end(ws, take_back_reject(ws, edits, error), error);
    return ok ? outcome_of(ws, edits, *was_accept) : NULL;
}

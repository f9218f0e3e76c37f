/* Records what each step did to the view, and takes steps back. */
#include "core/workspace/ref-moves.h"

#include "core/base/text.h"

enum {
    COUNT_MAX_FILES = 200, /* Lines are counted only while that stays cheap. */
    COUNT_MAX_BYTES = 4 << 20,
};

static gboolean is_bulk(const LedgerEdit *edit)
{
    return version_equal(&edit->after.work, &VERSION_BULK);
}

/* Parent folders come with any file, and `git status` rewrites the index: neither is news. */
static gboolean is_noticeable(const LedgerEdit *edit)
{
    if (!classify_is_git(edit->path))
        return TRUE;
    return (version_is_file(&edit->before.work) || version_is_file(&edit->after.work)) &&
           !g_str_equal(path_name(edit->path), "index");
}

/* One edit for each path, from its first state to its last. They stay those of `edits`. */
static GPtrArray *net_edits(const GPtrArray *edits)
{
    g_autoptr(GHashTable) first = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *net = g_ptr_array_new();

    for (guint i = 0; i < edits->len; i++) {
        LedgerEdit *edit = edits->pdata[i];
        LedgerEdit *known = g_hash_table_lookup(first, edit->path);
        if (known) {
            known->after = edit->after;
        } else {
            g_hash_table_insert(first, edit->path, edit);
            g_ptr_array_add(net, edit);
        }
    }
    return net;
}

static gboolean changes_source(Workspace *ws, const LedgerEdit *edit)
{
    return !is_bulk(edit) && !version_alike(&edit->before.work, &edit->after.work) &&
           classify(ws, edit->path, FALSE) == PATH_SOURCE;
}

/* What is left to spend on counting a step's lines. */
typedef struct {
    guint files;
    gint64 bytes;
    gboolean ran_out;
} CountBudget;

static gboolean spend(CountBudget *budget, const LedgerEdit *edit)
{
    gint64 size = edit->before.work.size + edit->after.work.size;

    if (!budget->files || size > budget->bytes) {
        budget->ran_out = TRUE;
        return FALSE;
    }
    budget->files--;
    budget->bytes -= size;
    return TRUE;
}

/* Without a `budget`, the change is whole. */
static Change *change_of(Workspace *ws, const GPtrArray *net, CountBudget *budget)
{
    Change *change = change_new();

    for (guint i = 0; i < net->len && !(budget && budget->ran_out && !budget->files); i++) {
        const LedgerEdit *edit = net->pdata[i];

        if (changes_source(ws, edit) && (!budget || spend(budget, edit)))
            pending_add(ws, change, edit->path, &edit->before.work, &edit->after.work);
    }
    change_finish(change);
    return change;
}

Change *workspace_step_change(Workspace *ws, gint64 step, GError **error)
{
    if (!sync_ready(ws, error))
        return NULL;
    g_autoptr(GPtrArray) edits = ledger_edits(ws->ledger, EDITS_OF_STEP, step);
    g_autoptr(GPtrArray) net = net_edits(edits);
    return change_of(ws, net, NULL);
}

Change *workspace_accepted(Workspace *ws)
{
    GPtrArray *later = ledger_edits(ws->ledger, EDITS_OF_KIND, EDIT_ACCEPT);
    g_autoptr(GPtrArray) edits = ledger_edits(ws->ledger, EDITS_OF_KIND, EDIT_COMMITTED);

    g_ptr_array_extend_and_steal(edits, later);
    g_autoptr(GPtrArray) net = net_edits(edits);
    return change_of(ws, net, NULL);
}

Change *workspace_uncommitted(Workspace *ws)
{
    g_autoptr(GPtrArray) edits = ledger_edits(ws->ledger, EDITS_OF_KIND, EDIT_ACCEPT);
    g_autoptr(GPtrArray) net = net_edits(edits);

    return change_of(ws, net, NULL);
}

/* Recording */

void effect_free(Effect *effect)
{
    g_ptr_array_unref(effect->changed);
    g_ptr_array_unref(effect->deleted);
    g_free(effect);
}

/* A checkout, a merge or a rebase removes files as a matter of course. */
static gboolean moves_head(const GPtrArray *net)
{
    for (guint i = 0; i < net->len; i++) {
        const LedgerEdit *edit = net->pdata[i];
        const char *inner = gitlayer_within(edit->path);
        if (inner && (gitlayer_stores_refs(inner) || g_str_equal(path_name(inner), "MERGE_HEAD")) &&
            !version_alike(&edit->before.work, &edit->after.work))
            return TRUE;
    }
    return FALSE;
}

static void find_deleted(Workspace *ws, const GPtrArray *net, const Change *change, Effect *effect)
{
    /* Contents that a path gained, and the old paths of renames with edits. */
    g_autoptr(GHashTable) moved = g_hash_table_new(g_str_hash, g_str_equal);
    gboolean by_git = moves_head(net);

    for (guint i = 0; i < change->files->len; i++)
        if (((ChangeFile *)change->files->pdata[i])->status == FILE_RENAMED)
            g_hash_table_add(moved, ((ChangeFile *)change->files->pdata[i])->old_path);
    for (guint i = 0; i < net->len; i++) {
        LedgerEdit *edit = net->pdata[i];
        if (version_is_file(&edit->after.work) && changes_source(ws, edit))
            g_hash_table_add(moved, edit->after.work.id);
    }
    for (guint i = 0; i < net->len; i++) {
        const LedgerEdit *edit = net->pdata[i];
        if (version_is_file(&edit->before.base) && !version_is_file(&edit->after.work) &&
            changes_source(ws, edit) && !g_hash_table_contains(moved, edit->path) &&
            !g_hash_table_contains(moved, edit->before.work.id) &&
            !(by_git && repository_looks_clean(ws->repository, edit->path)))
            g_ptr_array_add(effect->deleted, g_strdup(edit->path));
    }
    g_ptr_array_sort(effect->deleted, text_compare);
}

static void find_changed(const GPtrArray *net, Effect *effect)
{
    g_autoptr(GHashTable) parents = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    gboolean git = FALSE;

    for (guint i = 0; i < net->len; i++)
        g_hash_table_add(parents, path_parent(((LedgerEdit *)net->pdata[i])->path));
    for (guint i = 0; i < net->len; i++) {
        const LedgerEdit *edit = net->pdata[i];
        gboolean is_file =
            version_is_file(&edit->before.work) || version_is_file(&edit->after.work);
        if (!is_noticeable(edit) || version_equal(&edit->before.work, &edit->after.work))
            continue;
        if (classify_is_git(edit->path))
            git = TRUE;
        else if (is_file || !g_hash_table_contains(parents, edit->path))
            g_ptr_array_add(effect->changed, g_strdup(edit->path));
    }
    if (git)
        g_ptr_array_add(effect->changed, g_strdup(".git"));
    g_ptr_array_sort(effect->changed, text_compare);
}

Effect *workspace_record(Workspace *ws, gint64 step, GError **error)
{
    /* A job may have been started, and have ended, without our knowing. */
    ws->touched |= ws->fresh;
    if (!sync_absorb(ws, error))
        return NULL;
    ref_moves_follow_view(ws);
    g_autoptr(GPtrArray) edits = ledger_edits(ws->ledger, EDITS_OF_KIND, EDIT_UNCLAIMED);
    gint64 batch = edits->len ? ledger_new_batch(ws->ledger) : 0;
    for (guint i = 0; i < edits->len; i++) {
        LedgerEdit *edit = edits->pdata[i];
        edit->kind = EDIT_STEP;
        edit->batch = batch;
        edit->step = step;
        ledger_save_edit(ws->ledger, edit);
    }
    if (!ledger_commit(ws->ledger, error)) {
        sync_abort(ws);
        return NULL;
    }
    ws->last_record_empty = !edits->len;
    reclaim_after_record(ws, edits);

    g_autoptr(GPtrArray) net = net_edits(edits);
    CountBudget budget = { .files = COUNT_MAX_FILES, .bytes = COUNT_MAX_BYTES };
    g_autoptr(Change) change = change_of(ws, net, &budget);
    Effect *effect = g_new(Effect, 1);
    *effect = (Effect){ .changed = g_ptr_array_new_with_free_func(g_free),
                        .deleted = g_ptr_array_new_with_free_func(g_free),
                        .added = change->added,
                        .removed = change->removed,
                        .counted_in_part = budget.ran_out,
                        .record = batch };
    find_changed(net, effect);
    find_deleted(ws, net, change, effect);
    return effect;
}

/* Undoing */

/* What the view would hold had it stayed at `state` while the base moved on to `base`. Where the
 * two overlap, the real tree has the last word: that is what keeps an accepted change. */
static gboolean rebase(Workspace *ws, const EditSide *state, const Version *base,
                       MergeResult *merged, GError **error)
{
    return merge_versions(&ws->store, &state->base, &state->work, base, OVERLAP_THEIRS, merged,
                          error);
}

/* The same for the state after an edit, unless the agent's side of the overlap is still pending. So
 * it is when the base has moved back past a dormant edit. */
static gboolean rebase_result(Workspace *ws, const EditSide *state, const LedgerEntry *entry,
                              MergeResult *merged, GError **error)
{
    MergeResult agents, again;

    if (!rebase(ws, state, &entry->base, merged, error) ||
        !merge_versions(&ws->store, &state->base, &state->work, &entry->base, OVERLAP_OURS, &agents,
                        error) ||
        !merge_versions(&ws->store, &merged->version, &entry->work, &agents.version, OVERLAP_MARK,
                        &again, error))
        return FALSE;
    if (again.clean && version_equal(&again.version, &entry->work))
        *merged = agents;
    return TRUE;
}

gboolean history_revert(Workspace *ws, const LedgerEntry *entry, const LedgerEdit *edit,
                        MergeOverlap overlap, MergeResult *merged, GError **error)
{
    MergeResult before, after;

    return rebase(ws, &edit->before, &entry->base, &before, error) &&
           rebase_result(ws, &edit->after, entry, &after, error) &&
           merge_versions(&ws->store, &after.version, &entry->work, &before.version, overlap,
                          merged, error);
}

static LedgerEntry *bulk_around(Workspace *ws, const char *path)
{
    LedgerEntry *entry = g_hash_table_lookup(ws->entries, path);
    g_autofree char *above = path_parent(path);

    if (entry && entry->bulk)
        return entry;
    return *above ? bulk_around(ws, above) : NULL;
}

static void reset_bulk(Workspace *ws, LedgerEntry *entry)
{
    if (!entry || entry->due == DUE_DROP)
        return;
    sync_drop(ws, entry);
    ws_notice(ws, TELL_BOTH,
              "%s/ is not stored step by step, so undo reset it to the real tree's. It may need "
              "installing or building again.",
              entry->path);
}

static gboolean undo_edit(Workspace *ws, const LedgerEdit *edit, GError **error)
{
    LedgerEntry *entry = bulk_around(ws, edit->path);
    MergeResult merged;

    if (entry || is_bulk(edit)) {
        reset_bulk(ws, entry);
        return TRUE;
    }
    entry = sync_entry(ws, edit->path, error);
    if (!entry || !history_revert(ws, entry, edit, OVERLAP_OURS, &merged, error))
        return FALSE;
    if (version_equal(&merged.version, &entry->work))
        return TRUE;
    return sync_set_work(ws, entry, &(EditSide){ entry->base, merged.version }, error);
}

/* When the edits that are being undone were made. */
typedef struct {
    gint64 since_ns, until_ns;
    gboolean has_file; /* Some file last changed then. */
} UndonePeriod;

static gboolean find_in_period(TreeNode *node, gpointer data)
{
    UndonePeriod *period = data;

    period->has_file |= tree_changed_since(&node->st, period->since_ns) &&
                        time_ns(node->st.st_ctim) < period->until_ns;
    return !period->has_file;
}

/* Deals with what undo can only approximate, once all versions are known. */
static void finish_entry(Workspace *ws, LedgerEntry *entry, UndonePeriod period)
{
    if (entry->bulk) {
        tree_walk(ws->layers[0]->own, entry->path, find_in_period, &period);
        if (period.has_file)
            reset_bulk(ws, entry);
    } else if (entry->due == DUE_WRITE && !sync_has(ws, entry->path, &entry->shown)) {
        sync_drop(ws, entry);
        ws_notice(
            ws, TELL_BOTH,
            "The earlier %s was past the cap on what undo stores, so it is now as in the real "
            "tree.",
            entry->path);
    }
}

/* Whether a later edit put a file where `edit` would need a folder back, or the reverse. */
static gboolean is_displaced(Workspace *ws, const LedgerEdit *edit, const GPtrArray *later)
{
    for (guint i = 0; i < later->len && edit->before.work.mode; i++) {
        const char *path = ((LedgerEdit *)later->pdata[i])->path;
        const LedgerEntry *entry = g_hash_table_lookup(ws->entries, path);
        if (entry && version_is_file(&entry->work) && !g_str_equal(path, edit->path) &&
            (path_within(edit->path, path) ||
             (path_within(path, edit->path) && version_is_file(&edit->before.work))))
            return TRUE;
    }
    return FALSE;
}

gboolean history_take_out(Workspace *ws, const LedgerEdit *edit, LedgerEdit *later, GError **error)
{
    Version *const sides[] = { &later->before.work, &later->after.work };
    MergeResult merged;

    for (gsize i = 0; i < G_N_ELEMENTS(sides); i++) {
        if (!merge_versions(&ws->store, &edit->after.work, sides[i], &edit->before.work,
                            OVERLAP_OURS, &merged, error))
            return FALSE;
        *sides[i] = merged.version;
    }
    return TRUE;
}

/* Undoing a later edit of the same path must not bring `edit` back. */
static gboolean take_out_of_later(Workspace *ws, const LedgerEdit *edit, const GPtrArray *later,
                                  GError **error)
{
    for (guint i = 0; i < later->len && !is_bulk(edit); i++) {
        LedgerEdit *next = later->pdata[i];
        if (!g_str_equal(next->path, edit->path) || is_bulk(next))
            continue;
        if (!history_take_out(ws, edit, next, error))
            return FALSE;
        ledger_save_edit(ws->ledger, next);
    }
    return TRUE;
}

/* Takes back `edits`, and keeps the `later` ones. Call it after sync_begin(); it ends. */
static gboolean undo(Workspace *ws, const GPtrArray *edits, const GPtrArray *later, GError **error)
{
    UndonePeriod period = { .since_ns = G_MAXINT64, .until_ns = G_MAXINT64 };

    for (guint i = 0; i < later->len; i++)
        period.until_ns = MIN(period.until_ns, ((LedgerEdit *)later->pdata[i])->since_ns);
    for (guint i = edits->len; i-- > 0;) {
        const LedgerEdit *edit = edits->pdata[i];
        period.since_ns = MIN(period.since_ns, edit->since_ns);
        if (is_displaced(ws, edit, later))
            ws_notice(ws, TELL_BOTH, "%s was not put back: a later change has taken its place.",
                      edit->path);
        else if (!undo_edit(ws, edit, error) || !dormant_undo(ws, edit, error) ||
                 !take_out_of_later(ws, edit, later, error))
            return sync_abort(ws);
    }
    g_autoptr(GPtrArray) entries = ws_sorted_entries(ws);
    for (guint i = 0; edits->len && i < entries->len; i++)
        finish_entry(ws, entries->pdata[i], period);
    if (edits->len)
        ledger_set_number(ws->ledger, "undone", ws->fence_ns);
    ledger_delete_edits(ws->ledger, edits);
    return sync_end(ws, TRUE, error);
}

gint64 workspace_last_record(Workspace *ws)
{
    g_autoptr(GPtrArray) edits = ledger_edits(ws->ledger, EDITS_LAST_RECORD, G_MAXINT64);

    return edits->len ? ((LedgerEdit *)edits->pdata[0])->batch : 0;
}

gboolean workspace_undo_one(Workspace *ws, gint64 record, GError **error)
{
    if (record < 0)
        record = ws->last_record_empty ? 0 : workspace_last_record(ws);
    if (!record)
        return TRUE;
    if (!sync_begin(ws, error))
        return FALSE;
    g_autoptr(GPtrArray) all = ledger_edits(ws->ledger, EDITS_AFTER_STEP, G_MININT64);
    g_autoptr(GPtrArray) edits = g_ptr_array_new();
    g_autoptr(GPtrArray) later = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++) {
        LedgerEdit *edit = all->pdata[i];
        if (edit->batch == record || edits->len)
            g_ptr_array_add(edit->batch == record ? edits : later, edit);
    }
    return !edits->len || undo(ws, edits, later, error);
}

gboolean workspace_undo_to(Workspace *ws, gint64 step, GError **error)
{
    if (!sync_begin(ws, error))
        return FALSE;
    g_autoptr(GPtrArray) edits = ledger_edits(ws->ledger, EDITS_AFTER_STEP, step);
    g_autoptr(GPtrArray) later = g_ptr_array_new();
    return undo(ws, edits, later, error);
}

/* Whether undoing it would change the view. Not so once it is accepted or rejected. */
static gboolean is_in_view(Workspace *ws, const LedgerEdit *edit)
{
    const LedgerEntry *entry = g_hash_table_lookup(ws->entries, edit->path);
    MergeResult merged;

    if (!is_noticeable(edit))
        return FALSE;
    if (is_bulk(edit) || (entry && entry->bulk))
        return entry && entry->bulk;
    /* Without an entry, only a step that took back an earlier one has anything to undo. */
    if (!entry)
        return version_equal(&edit->after.work, &edit->after.base) &&
               !version_equal(&edit->before.work, &edit->before.base);
    return history_revert(ws, entry, edit, OVERLAP_OURS, &merged, NULL) &&
           !version_equal(&merged.version, &entry->work);
}

static gboolean any_in_view(Workspace *ws, const GPtrArray *edits)
{
    for (guint i = edits->len; i-- > 0;)
        if (is_in_view(ws, edits->pdata[i]))
            return TRUE;
    return FALSE;
}

gint64 workspace_last_step(Workspace *ws)
{
    gint64 newest = 0;

    sync_ready(ws, NULL);
    for (gint64 batch = G_MAXINT64; batch > 0;) {
        g_autoptr(GPtrArray) edits = ledger_edits(ws->ledger, EDITS_LAST_RECORD, batch);
        const LedgerEdit *first = edits->len ? edits->pdata[0] : &(LedgerEdit){ 0 };
        if (any_in_view(ws, edits))
            return first->step;
        newest = MAX(newest, first->step);
        batch = first->batch;
    }
    g_autoptr(GPtrArray) unclaimed = ledger_edits(ws->ledger, EDITS_OF_KIND, EDIT_UNCLAIMED);
    return any_in_view(ws, unclaimed) ? newest + 1 : 0;
}

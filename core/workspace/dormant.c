/* Keeps pending work through a passing state of the real tree.
 *
 * After a checkout or a stash, the real file may already hold a part of the agent's change: the
 * line that it removes is not there, say. That part is then in no diff, and merging alone would
 * forget it. So it is kept as a dormant edit, from one version of the file to another. Whenever the
 * real file changes, its dormant edits are applied to it, oldest first, and then the pending
 * change. Whatever makes a difference again is pending again.
 *
 * The real file may also get a third version of those lines. If some of what the agent removed is
 * back, the user is building on the old version, and that is a conflict. If not, they have taken
 * the change by hand and gone on from there, so their version stands and the edit stays dormant. */
#include "core/workspace/manifest.h"
#include "core/workspace/private.h"

typedef struct {
    GPtrArray *edits; /* Of kind EDIT_DORMANT, oldest first. */
    FileStamp stamp;  /* The real file when dormant_changed_paths() last looked. */
} DormantPath;

static void dormant_path_free(gpointer data)
{
    g_ptr_array_unref(((DormantPath *)data)->edits);
    g_free(data);
}

static void index_edit_take(GHashTable *table, LedgerEdit *edit)
{
    DormantPath *known = g_hash_table_lookup(table, edit->path);

    if (!known) {
        known = g_new(DormantPath, 1);
        *known = (DormantPath){ g_ptr_array_new_with_free_func(edit_free), STAMP_UNKNOWN };
        g_hash_table_insert(table, g_strdup(edit->path), known);
    }
    g_ptr_array_add(known->edits, edit);
}

static GHashTable *table_of(Workspace *ws)
{
    if (ws->dormant)
        return ws->dormant;
    g_autoptr(GPtrArray) edits = ledger_edits(ws->ledger, EDITS_OF_KIND, EDIT_DORMANT);
    ws->dormant = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, dormant_path_free);
    g_ptr_array_set_free_func(edits, NULL);
    for (guint i = 0; i < edits->len; i++)
        index_edit_take(ws->dormant, edits->pdata[i]);
    return ws->dormant;
}

static GPtrArray *edits_of(Workspace *ws, const char *path)
{
    const DormantPath *known = g_hash_table_lookup(table_of(ws), path);

    return known ? g_ptr_array_ref(known->edits) : g_ptr_array_new();
}

static gboolean is_empty(const LedgerEdit *edit)
{
    return version_alike(&edit->before.work, &edit->after.work);
}

/* Writes the edits that were changed in memory, and forgets those that came to nothing. */
static void save(Workspace *ws, GPtrArray *edits)
{
    g_autoptr(GPtrArray) spent = g_ptr_array_new_with_free_func(edit_free);

    for (guint i = edits->len; i-- > 0;) {
        if (is_empty(edits->pdata[i]))
            g_ptr_array_add(spent, g_ptr_array_steal_index(edits, i));
        else
            ledger_save_edit(ws->ledger, edits->pdata[i]);
    }
    ledger_delete_edits(ws->ledger, spent);
}

/* Applying a change to another version */

typedef struct {
    Version result;
    gboolean clean;
    Version rest; /* The change's start, with only the part of it that made no difference. */
} Carried;

/* Applies the change from `from` to `to` onto `onto`. In `overlap`, the change is "ours". */
static gboolean carry(const Store *store, const Version *from, const Version *to,
                      const Version *onto, MergeOverlap overlap, Carried *carried, GError **error)
{
    MergeResult there, back, rest, again;

    if (!merge_versions(store, from, to, onto, overlap, &there, error))
        return FALSE;
    *carried = (Carried){ .result = there.version, .clean = there.clean, .rest = *from };
    if (!there.clean || version_equal(from, &VERSION_UNKNOWN))
        return TRUE;
    if (version_alike(&there.version, onto)) {
        carried->rest = *to;
        return TRUE;
    }
    /* Taking the result back to `from` shows which part of the change made a difference. */
    if (!merge_versions(store, onto, &there.version, from, OVERLAP_OURS, &back, error))
        return FALSE;
    if (version_alike(&back.version, to))
        return TRUE;
    if (!merge_versions(store, &back.version, to, from, OVERLAP_OURS, &rest, error) ||
        !merge_versions(store, from, &rest.version, &there.version,
                        overlap == OVERLAP_THEIRS ? OVERLAP_THEIRS : OVERLAP_MARK, &again, error))
        return FALSE;
    /* Among repeated lines a round trip can move a line, which is no part of the change. */
    if (again.clean && version_alike(&again.version, &there.version))
        carried->rest = rest.version;
    return TRUE;
}

/* What a dormant edit does to the real file as it is now. */
typedef struct {
    Version rest;
    gboolean wakes, collides;
} DormantOutcome;

static gboolean try_edit(const Store *store, const LedgerEdit *edit, Version *version,
                         DormantOutcome *trial, GError **error)
{
    const Version *from = &edit->before.work, *to = &edit->after.work;
    MergeResult exact;
    Carried carried;

    if (!merge_versions(store, from, to, version, OVERLAP_MARK, &exact, error) ||
        !carry(store, from, to, version, OVERLAP_THEIRS, &carried, error))
        return FALSE;
    *trial = (DormantOutcome){
        .rest = carried.rest,
        .wakes = !version_alike(&carried.result, version),
        .collides = !exact.clean && merge_keeps_removed(store, from, to, &carried.result),
    };
    *version = carried.result;
    return TRUE;
}

/* Applies `edits` to `version` in turn. `all` says whether any wakes, and whether any collides. */
static gboolean try_all(const Store *store, const GPtrArray *edits, Version *version,
                        DormantOutcome *trials, DormantOutcome *all, GError **error)
{
    *all = (DormantOutcome){ 0 };
    for (guint i = 0; i < edits->len; i++) {
        if (!try_edit(store, edits->pdata[i], version, &trials[i], error))
            return FALSE;
        all->wakes |= trials[i].wakes;
        all->collides |= trials[i].collides;
    }
    return TRUE;
}

static void keep_rests(Workspace *ws, GPtrArray *edits, const DormantOutcome *trials)
{
    for (guint i = 0; i < edits->len; i++)
        ((LedgerEdit *)edits->pdata[i])->after.work = trials[i].rest;
    save(ws, edits);
}

static gboolean add(Workspace *ws, const char *path, const Version *from, const Version *to)
{
    GHashTable *table = table_of(ws);

    if (version_alike(from, to))
        return FALSE;
    LedgerEdit *edit = edit_new(path);
    edit->kind = EDIT_DORMANT;
    edit->before.work = *from;
    edit->after.work = *to;
    ledger_save_edit(ws->ledger, edit);
    index_edit_take(table, edit);
    return TRUE;
}

/* Following the user */

static void count(PathTally *tally, const char *path)
{
    if (!tally->count++)
        g_strlcpy(tally->first, path, sizeof tally->first);
}

/* A woken edit may bring lines that the pending change removes. Once the two are one change to
 * `real`, no diff has those lines, though the user's files may get them back. This adds their
 * removal to `rest`, which is to be dormant. */
static gboolean add_removals(Workspace *ws, const LedgerEntry *entry, const Version *real,
                             Version *rest, GError **error)
{
    LedgerEdit removals = { .before.work = entry->base };
    Version version = *real;
    MergeResult both;
    DormantOutcome trial;

    if (!merge_shared_removals(&ws->store, &entry->base, &entry->work, real, &removals.after.work,
                               error) ||
        !try_edit(&ws->store, &removals, &version, &trial, error) ||
        !merge_versions(&ws->store, &entry->base, rest, &removals.after.work, OVERLAP_OURS, &both,
                        error))
        return FALSE;
    /* Among repeated lines, a merge may match them with others that `real` does have. */
    if (!trial.wakes && !trial.collides)
        *rest = both.version;
    return TRUE;
}

/* Puts the pending change on top of `edit`, which is then empty. Where that would overwrite lines
 * of the user's in the edit's version, the edit goes underneath the pending change instead. If
 * neither fits, it stays dormant, and the pending change meets the real file by itself. */
static gboolean join(Workspace *ws, LedgerEntry *entry, LedgerEdit *edit, GError **error)
{
    const Version *from = &edit->before.work, *to = &edit->after.work;
    MergeResult earlier;
    Carried later;

    if (!carry(&ws->store, &entry->base, &entry->work, to, OVERLAP_MARK, &later, error) ||
        !merge_versions(&ws->store, to, from, &entry->base, OVERLAP_MARK, &earlier, error))
        return FALSE;
    if (!later.clean && !earlier.clean && !to->mode && entry->base.mode) {
        /* The file was removed and is there anew, so the removal holds for the lines it lacks. */
        Version lacking;
        if (!merge_shared_removals(&ws->store, from, to, &entry->base, &lacking, error) ||
            !carry(&ws->store, &entry->base, &entry->work, &lacking, OVERLAP_MARK, &later, error))
            return FALSE;
    }
    if (later.clean) {
        if (!add_removals(ws, entry, from, &later.rest, error))
            return FALSE;
        add(ws, entry->path, &entry->base, &later.rest);
        entry->base = *from;
        entry->work = later.result;
    } else if (earlier.clean) {
        entry->base = earlier.version;
    }
    if (later.clean || earlier.clean)
        edit->after.work = *from;
    return TRUE;
}

/* Makes the edits that wake or collide a part of the pending change again, which is then against
 * the base that they had. That is how they come to be in a conflict. */
static gboolean rejoin(Workspace *ws, LedgerEntry *entry, GPtrArray *edits,
                       const DormantOutcome *trials, GError **error)
{
    for (guint i = edits->len; i-- > 0;)
        if ((trials[i].wakes || trials[i].collides) && !join(ws, entry, edits->pdata[i], error))
            return FALSE;
    save(ws, edits);
    return TRUE;
}

static gboolean carry_pending(Workspace *ws, const LedgerEntry *entry, const Version *onto,
                              MergeOverlap overlap, Carried *carried, GError **error)
{
    return carry(&ws->store, &entry->base, &entry->work, onto, overlap, carried, error);
}

/* The pending change may take back what a woken edit brings. That part of it is then in the real
 * file too, and so belongs to `rest`. */
static gboolean add_cancelled(Workspace *ws, const LedgerEntry *entry, Version *rest,
                              GError **error)
{
    MergeResult both;
    Carried direct;

    if (!carry_pending(ws, entry, &entry->real, OVERLAP_MARK, &direct, error) ||
        !merge_versions(&ws->store, &entry->base, rest, &direct.rest, OVERLAP_OURS, &both, error))
        return FALSE;
    *rest = both.version;
    return direct.clean || add_removals(ws, entry, &entry->real, rest, error);
}

gboolean dormant_merge(Workspace *ws, LedgerEntry *entry, DormantNews *news, GError **error)
{
    PathKind kind = classify(ws, entry->path, FALSE);
    g_autoptr(GPtrArray) edits = edits_of(ws, entry->path);
    g_autofree DormantOutcome *trials = g_new(DormantOutcome, edits->len);
    Version onto = entry->real;
    Carried pending;
    DormantOutcome all;

    if (kind != PATH_SOURCE && kind != PATH_IGNORED)
        return TRUE;
    if (!try_all(&ws->store, edits, &onto, trials, &all, error) ||
        !carry_pending(ws, entry, &onto, OVERLAP_MARK, &pending, error))
        return FALSE;
    /* Nobody reviews an ignored file, so it has no conflicts: the user's side wins. */
    gboolean yields = kind == PATH_IGNORED && (!pending.clean || all.collides);
    gboolean rejoins = kind == PATH_SOURCE && (all.collides || (all.wakes && !pending.clean));
    if (yields && !carry_pending(ws, entry, &onto, OVERLAP_THEIRS, &pending, error))
        return FALSE;
    if (rejoins && (!rejoin(ws, entry, edits, trials, error) ||
                    !carry_pending(ws, entry, &entry->real, OVERLAP_MARK, &pending, error)))
        return FALSE;
    if (!pending.clean)
        return TRUE;
    if (all.wakes && !rejoins) {
        if (!add_cancelled(ws, entry, &pending.rest, error))
            return FALSE;
        keep_rests(ws, edits, trials);
    }
    if (all.wakes)
        count(&news->woke, entry->path);
    /* An install brings an ignored lock file up to date, and that is no news. */
    const Ecosystem *ecosystem = kind == PATH_IGNORED ? ecosystem_of_file(entry->path) : NULL;
    gboolean is_lock = ecosystem && ecosystem_locks_with(ecosystem, entry->path);
    if (add(ws, entry->path, &entry->base, &pending.rest) && !yields && !is_lock)
        count(&news->slept, entry->path);
    if (yields)
        sync_tell_overlap(ws, entry->path);
    entry->base = entry->real;
    entry->work = pending.result;
    return TRUE;
}

GPtrArray *dormant_changed_paths(Workspace *ws)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    GHashTableIter iter;
    DormantPath *known;
    gpointer path;
    struct stat st;

    g_hash_table_iter_init(&iter, table_of(ws));
    while (g_hash_table_iter_next(&iter, &path, (gpointer *)&known)) {
        /* A file that came back into a removed folder has an entry, only so that it shows. */
        const LedgerEntry *entry = g_hash_table_lookup(ws->entries, path);
        if (!known->edits->len || (entry && entry->due != DUE_DROP))
            continue;
        tree_stat(ws->layers[0]->real, path, &st);
        if (!stamp_matches(&known->stamp, &st))
            g_ptr_array_add(paths, g_strdup(path));
        known->stamp = stamp_settled(&st);
    }
    return paths;
}

void dormant_tell(Workspace *ws, const DormantNews *news)
{
    if (news->slept.count)
        ws_notice(ws, TELL_USER,
                  "Your %s%s now holds some of the agent's change. That part is set aside, and is "
                  "pending again if your files go back.",
                  news->slept.first, news->slept.count > 1 ? ", among others," : "");
    if (news->woke.count)
        ws_notice(
            ws, TELL_BOTH,
            "The real %s%s no longer holds a change of the agent's, so that is pending again.",
            news->woke.first, news->woke.count > 1 ? ", among others," : "");
}

gboolean dormant_save_from_conflict(Workspace *ws, const LedgerEntry *entry, GError **error)
{
    Carried carried;

    if (!carry_pending(ws, entry, &entry->real, OVERLAP_OURS, &carried, error))
        return FALSE;
    add(ws, entry->path, &entry->base, &carried.rest);
    return TRUE;
}

/* Review and undo */

gboolean dormant_follow_accept(Workspace *ws, const LedgerEntry *entry, GError **error)
{
    g_autoptr(GPtrArray) edits = edits_of(ws, entry->path);
    g_autofree DormantOutcome *trials = g_new(DormantOutcome, edits->len);
    Version real = entry->real;
    DormantOutcome all;

    if (!try_all(&ws->store, edits, &real, trials, &all, error))
        return FALSE;
    for (guint i = 0; i < edits->len; i++)
        if (trials[i].collides)
            trials[i].rest = ((LedgerEdit *)edits->pdata[i])->before.work;
    keep_rests(ws, edits, trials);
    return TRUE;
}

/* A merge cannot take out a step of which the edit holds only some removals. */
static gboolean put_back_removals(Workspace *ws, const LedgerEdit *undone, LedgerEdit *edit,
                                  GError **error)
{
    const Version *from = &edit->before.work, *to = &edit->after.work;
    Version with_step, without_step;
    MergeResult merged;

    if (!merge_shared_removals(&ws->store, from, &undone->after.work, to, &with_step, error) ||
        !merge_shared_removals(&ws->store, from, &undone->before.work, to, &without_step, error) ||
        !merge_versions(&ws->store, &with_step, to, &without_step, OVERLAP_THEIRS, &merged, error))
        return FALSE;
    if (without_step.size > with_step.size)
        edit->after.work = merged.version;
    return TRUE;
}

gboolean dormant_undo(Workspace *ws, const LedgerEdit *undone, GError **error)
{
    g_autoptr(GPtrArray) edits = edits_of(ws, undone->path);

    for (guint i = 0; i < edits->len; i++) {
        LedgerEdit *edit = edits->pdata[i];
        if (edit->id > undone->id && (!history_take_out(ws, undone, edit, error) ||
                                      !put_back_removals(ws, undone, edit, error)))
            return FALSE;
    }
    save(ws, edits);
    return TRUE;
}

static void set_kind(Workspace *ws, LedgerEdit *edit, EditKind kind, gint64 batch)
{
    edit->kind = kind;
    edit->batch = batch;
    ledger_save_edit(ws->ledger, edit);
    g_clear_pointer(&ws->dormant, g_hash_table_unref);
}

void dormant_reject(Workspace *ws, gboolean (*is_chosen)(const char *path, gconstpointer data),
                    gconstpointer data, gint64 batch)
{
    g_autoptr(GPtrArray) edits = ledger_edits(ws->ledger, EDITS_OF_KIND, EDIT_DORMANT);

    for (guint i = 0; i < edits->len; i++)
        if (is_chosen(((LedgerEdit *)edits->pdata[i])->path, data))
            set_kind(ws, edits->pdata[i], EDIT_DORMANT_REJECTED, batch);
}

void dormant_take_back_reject(Workspace *ws, gint64 batch)
{
    g_autoptr(GPtrArray) edits = ledger_edits(ws->ledger, EDITS_OF_KIND, EDIT_DORMANT_REJECTED);

    for (guint i = 0; i < edits->len; i++)
        if (((LedgerEdit *)edits->pdata[i])->batch == batch)
            set_kind(ws, edits->pdata[i], EDIT_DORMANT, 0);
}

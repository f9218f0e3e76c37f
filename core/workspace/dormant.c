/* Keeps pending work through a passing state of the real tree.
 *
 * After a checkout or a stash, the real file may already hold a part of the agent's change: the
 * line that it removes is not there, say. That part is then in no diff, and merging alone would
 * forget it. So it is kept as a dormant edit, from one version of the file to another. Whenever the
 * real file changes, its dormant edits are applied to it, oldest first, and then the pending
 * change. Whatever makes a difference again is pending again. Where the user has written something
 * else on those lines, theirs stands and the edit stays dormant. */
#include "core/workspace/private.h"

typedef struct {
    GPtrArray *edits; /* Of kind EDIT_DORMANT, oldest first. */
    FileStamp stamp;  /* The real file when dormant_wake() last looked. */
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
    /* From this to the change's own end is the part that made no difference. */
    Version rest_from;
} Carried;

/* Applies the change from `from` to `to` onto `onto`. In `overlap`, the change is "ours". */
static gboolean carry(const Store *store, const Version *from, const Version *to,
                      const Version *onto, MergeOverlap overlap, Carried *carried, GError **error)
{
    MergeResult there, back, again;

    if (!merge_versions(store, from, to, onto, overlap, &there, error))
        return FALSE;
    *carried = (Carried){ .result = there.version, .clean = there.clean, .rest_from = *to };
    if (!there.clean || version_equal(from, &VERSION_UNKNOWN))
        return TRUE;
    if (version_alike(&there.version, onto)) {
        carried->rest_from = *from;
        return TRUE;
    }
    /* Going back to `from` with the result shows how much of the change is left. */
    if (!merge_versions(store, onto, &there.version, from, OVERLAP_OURS, &back, error))
        return FALSE;
    if (version_alike(&back.version, to))
        return TRUE;
    /* Among repeated lines a round trip can move a line, which is no part of the change. */
    if (!merge_versions(store, &back.version, to, &there.version,
                        overlap == OVERLAP_THEIRS ? OVERLAP_THEIRS : OVERLAP_MARK, &again, error))
        return FALSE;
    if (again.clean && version_alike(&again.version, &there.version))
        carried->rest_from = back.version;
    return TRUE;
}

/* Applies `edits` to `version` in turn, and notes in `rests` where each would then start. */
static gboolean carry_all(const Store *store, const GPtrArray *edits, Version *version,
                          Version *rests, GError **error)
{
    for (guint i = 0; i < edits->len; i++) {
        const LedgerEdit *edit = edits->pdata[i];
        Carried carried;
        if (!carry(store, &edit->before.work, &edit->after.work, version, OVERLAP_THEIRS, &carried,
                   error))
            return FALSE;
        *version = carried.result;
        rests[i] = carried.rest_from;
    }
    return TRUE;
}

static void keep_rests(Workspace *ws, GPtrArray *edits, const Version *rests)
{
    for (guint i = 0; i < edits->len; i++)
        ((LedgerEdit *)edits->pdata[i])->before.work = rests[i];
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

gboolean dormant_merge(Workspace *ws, LedgerEntry *entry, DormantNews *news, GError **error)
{
    PathKind kind = classify(ws, entry->path, FALSE);
    g_autoptr(GPtrArray) edits = edits_of(ws, entry->path);
    g_autofree Version *rests = g_new(Version, edits->len);
    Version onto = entry->real;
    Carried pending;

    if (kind != PATH_SOURCE && kind != PATH_IGNORED)
        return TRUE;
    if (!carry_all(&ws->store, edits, &onto, rests, error) ||
        !carry(&ws->store, &entry->base, &entry->work, &onto, OVERLAP_MARK, &pending, error))
        return FALSE;
    gboolean woke = !version_alike(&onto, &entry->real);
    if (woke && pending.clean) {
        keep_rests(ws, edits, rests);
        count(&news->woke, entry->path);
    } else if (woke && !carry(&ws->store, &entry->base, &entry->work, &entry->real, OVERLAP_MARK,
                              &pending, error)) {
        return FALSE;
    }
    gboolean yields = !pending.clean && kind == PATH_IGNORED;
    if (yields) {
        sync_tell_overlap(ws, entry->path);
        if (!carry(&ws->store, &entry->base, &entry->work, &entry->real, OVERLAP_THEIRS, &pending,
                   error))
            return FALSE;
    }
    if (!pending.clean)
        return TRUE;
    if (add(ws, entry->path, &pending.rest_from, &entry->work) && !yields)
        count(&news->slept, entry->path);
    entry->base = entry->real;
    entry->work = pending.result;
    return TRUE;
}

gboolean dormant_wake(Workspace *ws, DormantNews *news, GError **error)
{
    guint length = 0;
    g_autofree gpointer *paths = g_hash_table_get_keys_as_array(table_of(ws), &length);

    for (guint i = 0; i < length; i++) {
        DormantPath *known = g_hash_table_lookup(ws->dormant, paths[i]);
        struct stat st;
        if (!known->edits->len || g_hash_table_contains(ws->entries, paths[i]))
            continue;
        tree_stat(ws->layers[0]->real, paths[i], &st);
        if (stamp_matches(&known->stamp, &st))
            continue;
        known->stamp = stamp_settled(&st);
        LedgerEntry *entry = sync_entry(ws, paths[i], error);
        if (!entry || !dormant_merge(ws, entry, news, error) || !sync_settle(ws, entry, error))
            return FALSE;
    }
    return TRUE;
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

    if (!carry(&ws->store, &entry->base, &entry->work, &entry->real, OVERLAP_OURS, &carried, error))
        return FALSE;
    add(ws, entry->path, &carried.rest_from, &entry->work);
    return TRUE;
}

/* Review and undo */

gboolean dormant_follow_accept(Workspace *ws, const LedgerEntry *entry, GError **error)
{
    g_autoptr(GPtrArray) edits = edits_of(ws, entry->path);
    g_autofree Version *rests = g_new(Version, edits->len);
    Version real = entry->real;

    if (!carry_all(&ws->store, edits, &real, rests, error))
        return FALSE;
    keep_rests(ws, edits, rests);
    return TRUE;
}

gboolean dormant_undo(Workspace *ws, const LedgerEdit *undone, GError **error)
{
    g_autoptr(GPtrArray) edits = edits_of(ws, undone->path);

    for (guint i = 0; i < edits->len; i++) {
        LedgerEdit *edit = edits->pdata[i];
        if (edit->id > undone->id && !history_take_out(ws, undone, edit, error))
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

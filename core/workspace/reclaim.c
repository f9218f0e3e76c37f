/* Gives back the disk space that a session no longer needs. */
#include "core/base/paths.h"
#include "core/workspace/private.h"

enum {
    SMALL_FILE_BYTES = 65536, /* Undo keeps every version of a smaller file. */
    DEFAULT_IGNORED_BYTES = 32000000,
};

/* Earlier versions of ignored files */

static gint64 ignored_cap(const Workspace *ws)
{
    return settings_count(ws->settings, "workspace", "undo_ignored_bytes", DEFAULT_IGNORED_BYTES);
}

static gboolean is_large_output(Workspace *ws, const LedgerEdit *edit)
{
    return edit->after.work.size >= SMALL_FILE_BYTES &&
           classify(ws, edit->path, FALSE) != PATH_SOURCE;
}

static void need(GHashTable *needed, const Version *version)
{
    if (version->size >= SMALL_FILE_BYTES)
        g_hash_table_add(needed, g_strdup(version->id));
}

static void need_edit(GHashTable *needed, const LedgerEdit *edit)
{
    need(needed, &edit->before.base);
    need(needed, &edit->before.work);
    need(needed, &edit->after.base);
    need(needed, &edit->after.work);
}

static void need_entry(gpointer path G_GNUC_UNUSED, gpointer data, gpointer needed)
{
    const LedgerEntry *entry = data;

    need(needed, &entry->base);
    need(needed, &entry->work);
    need(needed, &entry->real);
    need(needed, &entry->shown);
}

/* The ids of what the view, review, any step's source files and the last record rest on. */
static GHashTable *find_needed(Workspace *ws, const GPtrArray *steps)
{
    GHashTable *needed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const LedgerEdit *last = steps->pdata[steps->len - 1];

    g_hash_table_foreach(ws->entries, need_entry, needed);
    for (EditKind kind = EDIT_UNCLAIMED; kind <= EDIT_DORMANT_REJECTED; kind++) {
        g_autoptr(GPtrArray) edits =
            kind == EDIT_STEP ? NULL : ledger_edits(ws->ledger, EDITS_OF_KIND, kind);
        for (guint i = 0; edits && i < edits->len; i++)
            need_edit(needed, edits->pdata[i]);
    }
    for (guint i = 0; i < steps->len; i++) {
        const LedgerEdit *edit = steps->pdata[i];
        if (edit->batch == last->batch || classify(ws, edit->path, FALSE) == PATH_SOURCE)
            need_edit(needed, edit);
    }
    return needed;
}

/* Keeps the newest, up to `room` bytes. Undo says so when it needs one that went. */
static void drop_old_outputs(Workspace *ws, gint64 room)
{
    g_autoptr(GPtrArray) steps = ledger_edits(ws->ledger, EDITS_OF_KIND, EDIT_STEP);
    g_autoptr(GHashTable) needed = NULL;

    ws->output_bytes = 0;
    for (guint i = steps->len; i-- > 0;) {
        const LedgerEdit *edit = steps->pdata[i];
        const Version *version = &edit->after.work;
        if (!is_large_output(ws, edit) || !store_has(&ws->store, version))
            continue;
        needed = needed ? needed : find_needed(ws, steps);
        if (!g_hash_table_add(needed, g_strdup(version->id)))
            continue;
        room -= version->size;
        if (room < 0)
            unlinkat(ws->store.folder, version->id, 0);
    }
}

void reclaim_after_record(Workspace *ws, const GPtrArray *edits)
{
    for (guint i = 0; i < edits->len; i++) {
        const LedgerEdit *edit = edits->pdata[i];
        ws->output_bytes += is_large_output(ws, edit) ? edit->after.work.size : 0;
    }
    if (ws->output_bytes > ignored_cap(ws) / 2)
        drop_old_outputs(ws, ignored_cap(ws) / 2);
}

/* Closing */

void workspace_expect(Workspace *ws, NextUse next_use)
{
    ws->next_use = next_use;
}

static gboolean is_work(gpointer path, gpointer data, gpointer ws)
{
    const LedgerEntry *entry = data;

    return entry->due == DUE_WRITE ||
           (((Workspace *)ws)->next_use != NEXT_USE_LATE && entry_is_pending(entry) &&
            classify(ws, path, FALSE) == PATH_SOURCE);
}

/* What is thrown away must not hold a write that no watch reported, so all of it is looked at. */
static void thin_copies(Workspace *ws)
{
    for (guint i = 0; i < ws->layer_count; i++)
        copy_doubt(ws->layers[i]);
    ws->touched = TRUE;
    if (sync_absorb(ws, NULL) && !g_hash_table_find(ws->entries, is_work, ws))
        sync_thin(ws);
}

void reclaim_at_close(Workspace *ws)
{
    gboolean is_copy = ws->layers[0]->ops == &copy_ops;
    gboolean has_work =
        ws->next_use == NEXT_USE_SOON || g_hash_table_find(ws->entries, is_work, ws);

    sandbox_release(ws->sandbox);
    if (is_copy || !has_work)
        paths_remove_at(ws->home, "check");
    if (has_work) {
        if (ws->output_bytes)
            drop_old_outputs(ws, ignored_cap(ws) / 2);
        return;
    }
    sandbox_trim(ws->sandbox);
    /* Thinning would remove the sign of an accept that is still to be taken back. */
    g_autoptr(GPtrArray) half_done = ledger_edits(ws->ledger, EDITS_OF_KIND, EDIT_APPLYING);
    if (is_copy && !ws->thin && !half_done->len)
        thin_copies(ws);
    if (ws->next_use != NEXT_USE_LATE)
        drop_old_outputs(ws, 0);
}

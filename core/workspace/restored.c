/* Takes over a layer that has come back from a backup, or was copied from another disk.
 *
 * A copy knows its untouched files by inode and ctime, which no backup keeps, so each would pass
 * for the work of a command. A backup may also have left files out. The ledger has all that was
 * recorded, so the only doubt is about a command that was cut short. What it plainly wrote stays,
 * and every other file is the user's again. */
#include "core/workspace/branch-private.h"

/* Setting the fence gives the clock one time for both, though a file server may stamp them apart.
 */
#define CLOCK_SLACK_NS G_GINT64_CONSTANT(1000000000)

typedef struct {
    Workspace *ws;
    ViewLayer *layer; /* The one that is being visited. */
    /* What the copied files that have no entry say. */
    gboolean only_lookalikes; /* Some have the size that was copied, and none has the stamp. */
    gboolean keeps_mtimes;    /* One of that size has an mtime from before it was copied. */
    gboolean has_mended;
} Restoration;

/* `st` is zeroed where the copy has nothing. Returns whether to go on. */
typedef gboolean (*CopiedVisit)(Restoration *restoration, CopyNode *node, const struct stat *st);

static gboolean visit_below(Restoration *restoration, const CopyNode *node, const char *folder,
                            CopiedVisit visit)
{
    Workspace *ws = restoration->ws;
    g_autoptr(GPtrArray) children = copy_node_children(node, 0);
    g_auto(Fd) own = children->len ? tree_folder(restoration->layer->own, folder) : -1;

    for (guint i = 0; i < children->len; i++) {
        CopyNode *child = children->pdata[i];
        g_autofree char *path = path_join(folder, child->name);
        g_autofree char *key = ws_path(ws, restoration->layer, path);
        const LedgerEntry *entry = g_hash_table_lookup(ws->entries, key);
        struct stat st;
        tree_stat(own, child->name, &st);
        if ((!entry && child->own.mode && !visit(restoration, child, &st)) ||
            (!(entry && entry->bulk) && !visit_below(restoration, child, path, visit)))
            return FALSE;
    }
    return TRUE;
}

/* Visits each path that was copied, has no entry, and is in no build folder of the agent's. */
static void visit_copied(Restoration *restoration, CopiedVisit visit)
{
    Workspace *ws = restoration->ws;

    for (guint i = 0; ws->layers[0]->ops == &copy_ops && i < ws->layer_count; i++) {
        restoration->layer = ws->layers[i];
        if (!visit_below(restoration, copy_root(ws->layers[i]), "", visit))
            return;
    }
}

/* Noticing it */

/* A file is copied with the user's mtime, and a write to it gives it a later one. One that lies in
 * the future is from no write. */
static gboolean is_newer_than_copy(const CopyNode *node, const struct stat *st)
{
    return time_ns(st->st_mtim) > node->own.ctime_ns &&
           time_ns(st->st_mtim) <= time_ns(st->st_ctim);
}

static gboolean weigh(Restoration *restoration, CopyNode *node, const struct stat *st)
{
    if (!S_ISREG(st->st_mode) || st->st_size != node->own.size)
        return TRUE;
    restoration->only_lookalikes = !stamp_matches(&node->own, st);
    restoration->keeps_mtimes |= !is_newer_than_copy(node, st);
    return restoration->only_lookalikes;
}

/* The clock shows a restore that kept mtimes, even one that replaced only some files. One that did
 * not has replaced them all. */
static gboolean is_restored(Restoration *restoration, const struct stat *clock)
{
    visit_copied(restoration, weigh);
    return restoration->only_lookalikes ||
           time_ns(clock->st_ctim) - time_ns(clock->st_mtim) > CLOCK_SLACK_NS;
}

/* Mending it */

static gboolean was_plainly_written(const Restoration *restoration, const CopyNode *node,
                                    const struct stat *st)
{
    gboolean is_resized =
        (st->st_mode & S_IFMT) == (node->own.mode & S_IFMT) && st->st_size != node->own.size;

    return is_newer_than_copy(node, st) && (restoration->keeps_mtimes || is_resized);
}

/* The path then no longer differs from what was copied, and the next reset copies it again. */
static gboolean give_back(Restoration *restoration, CopyNode *node, const struct stat *st)
{
    if (S_ISDIR(st->st_mode) || stamp_matches(&node->own, st) ||
        (st->st_mode && was_plainly_written(restoration, node, st)))
        return TRUE;
    copy_table_set(restoration->layer->copied, node, st->st_mode ? STAMP_UNKNOWN : (FileStamp){ 0 },
                   stamp_exact(st));
    restoration->has_mended = TRUE;
    return TRUE;
}

/* Writes a file of the agent's, or an overlay's mark of a deletion, that the backup left out. The
 * ledger does not hold what is in a build folder, so the user's own takes the place of that. */
static gboolean replace_if_missing(Restoration *restoration, LedgerEntry *entry, GError **error)
{
    Workspace *ws = restoration->ws;
    const char *path = entry->path;
    ViewLayer *layer = ws_layer(ws, &path);
    struct stat st;

    if (entry->due != DUE_NOTHING || tree_stat(layer->own, path, &st) ||
        (layer->beneath && pin_layer_shows(entry)) ||
        (!entry->shown.mode && layer->ops->locate(layer, path, &st) < 0))
        return TRUE;
    restoration->has_mended = TRUE;
    if (entry->bulk && entry->shown.mode) {
        ledger_forget_steps(ws->ledger, entry->path);
        ledger_delete_entry(ws->ledger, entry->path);
        g_hash_table_remove(ws->entries, entry->path);
        return TRUE;
    }
    return sync_write(ws, layer, path, entry) ||
           error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot write %s in the view", entry->path);
}

gboolean restored_take_over(Workspace *ws, GError **error)
{
    Restoration restoration = { .ws = ws };
    struct stat clock;

    /* A busy layer is written anew from the ledger in any case. */
    if (ws->busy || !tree_stat(ws->home, FILE_CLOCK, &clock) || !is_restored(&restoration, &clock))
        return TRUE;
    g_autoptr(GPtrArray) entries = ws_sorted_entries(ws);
    for (guint i = entries->len; i-- > 0;)
        if (!replace_if_missing(&restoration, entries->pdata[i], error))
            return FALSE;
    if (!ledger_commit(ws->ledger, error))
        return FALSE;
    visit_copied(&restoration, give_back);
    for (guint i = 0; i < ws->layer_count; i++)
        if (ws->layers[i]->copied && !copy_table_save(ws->layers[i]->copied, error))
            return FALSE;
    if (restoration.has_mended)
        ws_notice(ws, TELL_BOTH,
                  "This session's folder seems to have been restored or copied, so belay has made "
                  "the view again from its record of the agent's changes. If a command was cut "
                  "short, some of what it did may be missing, and so may packages or build output "
                  "that the backup left out.");
    return TRUE;
}

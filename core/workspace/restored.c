/* Takes over a layer that has come back from a backup, or was copied from another disk.
 *
 * A copy knows its untouched files by inode and ctime, which no backup keeps, so each would pass
 * for the work of a command. A backup may also have left files out. The ledger has all that was
 * recorded, so the only doubt is about a command that was cut short. What it plainly wrote stays,
 * and every other file is the user's again.
 *
 * `chmod -R` or `cp -al` moves every ctime too, but leaves nothing out, so that command's
 * deletions stay too. The marker tells the two apart: an empty file that belay never changes, and
 * of which the ledger knows how it looked. */
#include "core/base/birth.h"
#include "core/workspace/branch-private.h"

#define FILE_MARKER "marker"
#define FACT_IDENTITY "marker-1"    /* "INODE BIRTH MTIME" */
#define FACT_CTIME "marker-ctime-1" /* In nanoseconds, like those. */

/* Setting the fence gives the clock one time for both, though a file server may stamp them apart.
 */
#define CLOCK_SLACK_NS G_GINT64_CONSTANT(1000000000)

typedef enum {
    FOLDER_AS_LEFT,
    FOLDER_TOUCHED, /* It has the same files, with other ctimes. */
    FOLDER_RESTORED,
} FolderFate;

typedef struct {
    Workspace *ws;
    ViewLayer *layer; /* The one that is being visited. */
    /* What the copied files that have no entry say. */
    gboolean only_lookalikes; /* Some have the size that was copied, and none has the stamp. */
    gboolean keeps_mtimes;    /* One of that size has an mtime from before it was copied. */
    gboolean has_replaced;    /* One that seems unwritten has another inode. */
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

static gboolean seems_unwritten(const CopyNode *node, const struct stat *st)
{
    return !S_ISDIR(st->st_mode) && (st->st_mode & S_IFMT) == (node->own.mode & S_IFMT) &&
           st->st_size == node->own.size && !is_newer_than_copy(node, st);
}

static gboolean find_replaced(Restoration *restoration, CopyNode *node, const struct stat *st)
{
    restoration->has_replaced = seems_unwritten(node, st) && st->st_ino != node->own.inode;
    return !restoration->has_replaced;
}

/* The mtime shows a copy that was written over the marker, and kept no times. */
static char *marker_identity(const Workspace *ws, struct stat *marker)
{
    tree_stat(ws->home, FILE_MARKER, marker);
    return g_strdup_printf("%" G_GUINT64_FORMAT " %" G_GINT64_FORMAT " %" G_GINT64_FORMAT,
                           (guint64)marker->st_ino, birth_time_ns(ws->home, FILE_MARKER),
                           time_ns(marker->st_mtim));
}

/* An earlier belay left no marker. Its folder was restored if the clock is younger than the last
 * step, or if none of a copy's files is as it was. */
static gboolean seems_restored(Restoration *restoration, gint64 clock_birth_ns)
{
    g_autoptr(GPtrArray) edits =
        ledger_edits(restoration->ws->ledger, EDITS_LAST_RECORD, G_MAXINT64);
    gint64 since_ns = edits->len ? ((const LedgerEdit *)edits->pdata[0])->since_ns : 0;

    visit_copied(restoration, weigh);
    return restoration->only_lookalikes || (since_ns && clock_birth_ns > since_ns);
}

static FolderFate find_fate(Restoration *restoration)
{
    Workspace *ws = restoration->ws;
    struct stat clock, marker;
    g_autofree char *known = ledger_get(ws->ledger, FACT_IDENTITY);
    g_autofree char *identity = marker_identity(ws, &marker);
    gint64 birth_ns = birth_time_ns(ws->home, FILE_CLOCK);

    tree_stat(ws->home, FILE_CLOCK, &clock);
    gboolean is_clock_touched = time_ns(clock.st_ctim) - time_ns(clock.st_mtim) > CLOCK_SLACK_NS;
    /* rsync replaces only the files that differ, so the clock and not the marker. */
    if (birth_ns ? birth_ns > time_ns(clock.st_mtim) : is_clock_touched)
        return FOLDER_RESTORED;
    if (known ? !g_str_equal(known, identity) : seems_restored(restoration, birth_ns))
        return FOLDER_RESTORED;
    if (!is_clock_touched &&
        (!known || ledger_get_number(ws->ledger, FACT_CTIME) == time_ns(marker.st_ctim)))
        return FOLDER_AS_LEFT;
    /* `cp -a` over the folder keeps its inodes, but those may not be the ones of the backup. */
    visit_copied(restoration, find_replaced);
    return restoration->has_replaced ? FOLDER_RESTORED : FOLDER_TOUCHED;
}

/* Makes the marker if there is none, and notes how it looks now. */
static gboolean note_marker(Workspace *ws, GError **error)
{
    g_auto(Fd) file = openat(ws->home, FILE_MARKER, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
    struct stat marker;

    if (file < 0)
        return error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot write in %s", ws->folder);
    g_autofree char *known = ledger_get(ws->ledger, FACT_IDENTITY);
    g_autofree char *identity = marker_identity(ws, &marker);
    if (g_strcmp0(known, identity) != 0 ||
        ledger_get_number(ws->ledger, FACT_CTIME) != time_ns(marker.st_ctim)) {
        ledger_set(ws->ledger, FACT_IDENTITY, identity);
        ledger_set_number(ws->ledger, FACT_CTIME, time_ns(marker.st_ctim));
    }
    return ledger_commit(ws->ledger, error);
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

static gboolean give_back_touched(Restoration *restoration, CopyNode *node, const struct stat *st)
{
    return !seems_unwritten(node, st) || give_back(restoration, node, st);
}

static gboolean give_all_back(Restoration *restoration, CopiedVisit visit, GError **error)
{
    const Workspace *ws = restoration->ws;

    visit_copied(restoration, visit);
    for (guint i = 0; i < ws->layer_count; i++)
        if (ws->layers[i]->copied && !copy_table_save(ws->layers[i]->copied, error))
            return FALSE;
    return TRUE;
}

/* Else an accept would give the user's file the mode that `chmod -R`, or a restore's umask, left.
 */
static void put_mode_back(gpointer key, gpointer value, gpointer ws)
{
    const LedgerEntry *entry = value;
    const char *path = key;
    const ViewLayer *layer = ws_layer(ws, &path);
    g_auto(Fd) parent = S_ISREG(entry->shown.mode) ? tree_parent(layer->own, path) : -1;
    struct stat st;

    if (entry->due == DUE_NOTHING && tree_stat(parent, path_name(path), &st) &&
        S_ISREG(st.st_mode) && (st.st_mode ^ entry->shown.mode) & ACCESSPERMS)
        fchmodat(parent, path_name(path), entry->shown.mode & ACCESSPERMS, 0);
}

/* Whether the backup left out a file of the agent's, or an overlay's mark of a deletion. */
static gboolean is_missing(const Workspace *ws, const LedgerEntry *entry)
{
    const char *path = entry->path;
    ViewLayer *layer = ws_layer(ws, &path);
    struct stat st;

    return entry->due == DUE_NOTHING && !tree_stat(layer->own, path, &st) &&
           !(layer->beneath && pin_layer_shows(entry)) &&
           (entry->shown.mode || layer->ops->locate(layer, path, &st) >= 0);
}

/* The ledger does not hold what is in a build folder, so the user's own takes the place of that. */
static gboolean write_missing(Workspace *ws, LedgerEntry *entry, GError **error)
{
    const char *path = entry->path;
    ViewLayer *layer = ws_layer(ws, &path);

    if (entry->bulk && entry->shown.mode) {
        ledger_forget_steps(ws->ledger, entry->path);
        ledger_delete_entry(ws->ledger, entry->path);
        g_hash_table_remove(ws->entries, entry->path);
        return TRUE;
    }
    return sync_write(ws, layer, path, entry) ||
           error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot write %s in the view", entry->path);
}

static gboolean mend_restored(Restoration *restoration, GError **error)
{
    Workspace *ws = restoration->ws;
    g_autoptr(GPtrArray) entries = ws_sorted_entries(ws);
    g_autoptr(GPtrArray) missing = g_ptr_array_new();

    /* All are found first, as writing one makes the folders above it, which may be to go. */
    for (guint i = entries->len; i-- > 0;)
        if (is_missing(ws, entries->pdata[i]))
            g_ptr_array_add(missing, entries->pdata[i]);
    for (guint i = 0; i < missing->len; i++)
        if (!write_missing(ws, missing->pdata[i], error))
            return FALSE;
    visit_copied(restoration, weigh);
    if (!ledger_commit(ws->ledger, error) || !give_all_back(restoration, give_back, error))
        return FALSE;
    if (missing->len || restoration->has_mended)
        ws_notice(ws, TELL_BOTH,
                  "This session's folder seems to have been restored or copied, so belay has made "
                  "the view again from its record of the agent's changes. If a command was cut "
                  "short, some of what it did may be missing, and so may packages or build output "
                  "that the backup left out.");
    return TRUE;
}

gboolean restored_take_over(Workspace *ws, GError **error)
{
    Restoration restoration = { .ws = ws };
    /* A busy layer is written anew from the ledger in any case. */
    FolderFate fate = ws->busy ? FOLDER_AS_LEFT : find_fate(&restoration);

    if (fate != FOLDER_AS_LEFT)
        g_hash_table_foreach(ws->entries, put_mode_back, ws);
    /* The marker is noted last, so that the next start finishes what a kill cut short here. */
    return (fate != FOLDER_RESTORED || mend_restored(&restoration, error)) &&
           (fate != FOLDER_TOUCHED || give_all_back(&restoration, give_back_touched, error)) &&
           note_marker(ws, error);
}

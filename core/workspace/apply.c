/* The only code that writes files in the real tree: all of them, or none.
 *
 * The edits are journalled, and each new file is built under a temporary name. Then each is swapped
 * in, which leaves the old file under that name. One commit decides: until it, a failure or a
 * restart swaps all back, which takes no disk space; after it, the old files are removed. */
#include <errno.h>
#include <stdio.h>

#include "core/base/text.h"
#include "core/workspace/attributes.h"
#include "core/workspace/private.h"
#include "core/workspace/take-steps.h"

enum {
    MAX_SINGLE_SYNCS = 64, /* Past this, flushing the file system is faster. */
};

/* Two names in the real tree, with their folders open. */
typedef struct {
    int folder, aside;
    const char *name, *temporary;
} TemporaryNames;

static TemporaryNames names_of(int root, const LedgerEdit *edit, gboolean make_folder)
{
    g_autofree char *folder = path_parent(edit->path);

    return (TemporaryNames){ .aside = tree_parent(root, edit->temporary),
                             .folder = (make_folder ? tree_make_folder : tree_folder)(root, folder),
                             .name = path_name(edit->path),
                             .temporary = path_name(edit->temporary) };
}

static void names_clear(TemporaryNames *names)
{
    g_auto(Fd) folder = names->folder;
    g_auto(Fd) aside = names->aside;
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TemporaryNames, names_clear)

static gboolean holds(Workspace *ws, const char *path, const Version *version)
{
    struct stat st;

    tree_stat(ws->layers[0]->real, path, &st);
    Version found = version_unread(&st);
    if (!version_is_unread(version))
        store_capture(&ws->store, ws->layers[0]->real, path, FALSE, &found, NULL);
    return version_alike(&found, version);
}

/* Some network file systems know no flags. */
static gboolean move(int from, const char *old, int to, const char *new, guint flags)
{
    return renameat2(from, old, to, new, flags) == 0 ||
           (errno == EINVAL && renameat(from, old, to, new) == 0);
}

/* Going forward */

/* The nearest folder that is there both before and after, so on the same file system. */
static char *temporary_for(int root, const char *path, GHashTable *targets)
{
    g_autofree char *folder = g_strdup("");
    g_autofree char *name = tree_temporary_name();
    struct stat st;

    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        g_autofree char *next = g_strndup(path, slash - path);
        if (g_hash_table_contains(targets, next) || !tree_stat(root, next, &st) ||
            !S_ISDIR(st.st_mode))
            break;
        g_free(folder);
        folder = g_steal_pointer(&next);
    }
    return path_join(folder, name);
}

static int deletions_first(gconstpointer a, gconstpointer b)
{
    return version_is_file(&(*(LedgerEdit *const *)a)->after.work) -
           version_is_file(&(*(LedgerEdit *const *)b)->after.work);
}

static gboolean journal(Workspace *ws, GPtrArray *edits, GError **error)
{
    g_autoptr(GHashTable) targets = g_hash_table_new(g_str_hash, g_str_equal);

    g_ptr_array_sort(edits, deletions_first);
    for (guint i = 0; i < edits->len; i++)
        g_hash_table_add(targets, ((LedgerEdit *)edits->pdata[i])->path);
    for (guint i = 0; i < edits->len; i++) {
        LedgerEdit *edit = edits->pdata[i];
        edit->kind = EDIT_APPLYING;
        edit->temporary = temporary_for(ws->layers[0]->real, edit->path, targets);
        ledger_save_edit(ws->ledger, edit);
    }
    if (!sync_mark_busy(ws, error) || !ledger_commit(ws->ledger, error))
        return FALSE;
    ledger_flush(ws->ledger);
    return TRUE;
}

static gboolean cannot_apply(const LedgerEdit *edit, GError **error)
{
    return error_set_errno(error, BELAY_ERROR_FAILED, "Nothing was applied. Cannot write %s",
                           edit->path);
}

/* What new files take over from the files that they replace, and what they cannot. */
typedef struct {
    GHashTable *old_paths; /* Of renamed files, by their new path. */
    GPtrArray *linked;     /* Paths whose old file has other names. */
    GPtrArray *lost;       /* "NAME of PATH", for each attribute that could not be set. */
} Handover;

static gboolean hand_over(Workspace *ws, const LedgerEdit *edit, Handover *handover)
{
    int root = ws->layers[0]->real;
    const char *renamed = g_hash_table_lookup(handover->old_paths, edit->path);
    const char *old_path = renamed ? renamed : edit->path;
    g_auto(Fd) aside = tree_parent(root, edit->temporary);
    struct stat old;

    if (!tree_stat(root, old_path, &old) || S_ISDIR(old.st_mode))
        return TRUE;
    if (old.st_nlink > 1)
        g_ptr_array_add(handover->linked, edit->path);
    /* Only root may give a file away; for others, a shared group is all that can be kept. */
    if (fchownat(aside, path_name(edit->temporary), geteuid() ? (uid_t)-1 : old.st_uid, old.st_gid,
                 AT_SYMLINK_NOFOLLOW) < 0 &&
        errno == ENOSPC)
        return FALSE;
    g_auto(Fd) from = S_ISREG(old.st_mode) ? tree_open(root, old_path) : -1;
    g_auto(Fd) to = tree_open(root, edit->temporary);
    g_autoptr(GPtrArray) lost = g_ptr_array_new_with_free_func(g_free);
    if (from >= 0 && to >= 0 && !attributes_copy(from, to, lost))
        return FALSE;
    for (guint i = 0; i < lost->len; i++)
        g_ptr_array_add(handover->lost,
                        g_strdup_printf("%s of %s", (char *)lost->pdata[i], edit->path));
    return TRUE;
}

static void tell_list(Workspace *ws, const char *text, const GPtrArray *items)
{
    g_autofree char *all = text_join(items, ", ");
    g_autofree char *list = text_headline(all, 400);

    if (items->len)
        ws_notice(ws, TELL_USER, "%s: %s.", text, list);
}

static gboolean stage(Workspace *ws, const LedgerEdit *edit, Handover *handover, GError **error)
{
    g_auto(TemporaryNames) names = names_of(ws->layers[0]->real, edit, FALSE);

    if (!version_is_file(&edit->after.work))
        return TRUE;
    if (!fault_allows("a new file in the project", error))
        return FALSE;
    return (sync_extract(ws, edit->path, &edit->after.work, names.aside, names.temporary) &&
            hand_over(ws, edit, handover)) ||
           cannot_apply(edit, error);
}

static gboolean remove_empty_folders(int parent, const char *name)
{
    g_auto(Fd) folder = tree_folder(parent, name);
    g_autoptr(GPtrArray) names = tree_list(folder, -1);

    for (guint i = 0; i < names->len; i++)
        remove_empty_folders(folder, names->pdata[i]);
    return folder < 0 || unlinkat(parent, name, AT_REMOVEDIR) == 0;
}

static gboolean user_was_first(const LedgerEdit *edit, GError **error)
{
    return error_set(error, BELAY_ERROR_CONFLICT,
                     "Nothing was applied: %s changed just now. Look again, and repeat.",
                     edit->path);
}

/* Makes the missing folders above `path`, no more open to others than they are in the view. */
static void make_folders(Workspace *ws, const char *path)
{
    ViewLayer *layer = ws->layers[0];
    g_autofree char *folder = path_parent(path);
    struct stat st;

    if (!*folder || tree_stat(layer->real, folder, &st))
        return;
    make_folders(ws, folder);
    g_auto(Fd) parent = tree_parent(layer->real, folder);
    gboolean in_view = layer->ops->locate(layer, folder, &st) >= 0 && S_ISDIR(st.st_mode);
    mkdirat(parent, path_name(folder),
            in_view ? (st.st_mode | S_IRWXU) & ACCESSPERMS : ACCESSPERMS);
}

static gboolean swap(Workspace *ws, const LedgerEdit *edit, GError **error)
{
    gboolean was_file = version_is_file(&edit->before.work);
    gboolean is_file = version_is_file(&edit->after.work);
    struct stat st;

    if (!fault_allows("a file in the project", error))
        return FALSE;
    if (!holds(ws, edit->path, &edit->before.work))
        return user_was_first(edit, error);
    if (is_file)
        make_folders(ws, edit->path);
    g_auto(TemporaryNames) n = names_of(ws->layers[0]->real, edit, FALSE);
    gboolean moved;
    if (n.folder < 0)
        moved = FALSE;
    else if (!is_file)
        moved = move(n.folder, n.name, n.aside, n.temporary, RENAME_NOREPLACE);
    else if (was_file)
        moved = move(n.aside, n.temporary, n.folder, n.name, RENAME_EXCHANGE);
    else
        moved = remove_empty_folders(n.folder, n.name) &&
                move(n.aside, n.temporary, n.folder, n.name, RENAME_NOREPLACE);
    if (!moved)
        return cannot_apply(edit, error);
    /* A save between the look above and the swap is now under the temporary name. */
    if (tree_stat(n.aside, n.temporary, &st) && !holds(ws, edit->temporary, &edit->before.work))
        return user_was_first(edit, error);
    return TRUE;
}

/* Makes the new files, or later their names, survive a power cut. */
static gboolean flush(int root, const GPtrArray *edits, gboolean names, GError **error)
{
    if (edits->len > MAX_SINGLE_SYNCS)
        return syncfs(root) == 0 || cannot_apply(edits->pdata[0], error);
    for (guint i = 0; i < edits->len; i++) {
        const LedgerEdit *edit = edits->pdata[i];
        g_auto(Fd) fd = names ? tree_parent(root, edit->path) : tree_open(root, edit->temporary);
        if (fd >= 0 && fsync(fd) < 0 && errno != EINVAL)
            return cannot_apply(edit, error);
    }
    return TRUE;
}

static gboolean write_all(Workspace *ws, const GPtrArray *edits, Handover *handover, GError **error)
{
    int root = ws->layers[0]->real;

    for (guint i = 0; i < edits->len; i++)
        if (!stage(ws, edits->pdata[i], handover, error))
            return FALSE;
    if (!flush(root, edits, FALSE, error))
        return FALSE;
    for (guint i = 0; i < edits->len; i++)
        if (!swap(ws, edits->pdata[i], error))
            return FALSE;
    return flush(root, edits, TRUE, error);
}

/* Going back, which may be repeated. A file that the user has changed since is left as it is. */

static gboolean swap_back(Workspace *ws, const LedgerEdit *edit)
{
    int root = ws->layers[0]->real;
    gboolean was_file = version_is_file(&edit->before.work);
    gboolean is_file = version_is_file(&edit->after.work);
    struct stat st;
    gboolean set_aside = tree_stat(root, edit->temporary, &st);

    if (!holds(ws, edit->path, &edit->after.work) ||
        (is_file ? set_aside && holds(ws, edit->temporary, &edit->after.work) : !set_aside))
        return TRUE;
    g_auto(TemporaryNames) n = names_of(root, edit, TRUE);
    if (!was_file)
        return unlinkat(n.folder, n.name, 0) == 0;
    if (!is_file)
        remove_empty_folders(n.folder, n.name);
    /* Without an exchange, the old file is only in the store. */
    return (set_aside || store_extract(&ws->store, &edit->before.work, n.aside, n.temporary)) &&
           renameat(n.aside, n.temporary, n.folder, n.name) == 0;
}

static void remove_temporary(Workspace *ws, const LedgerEdit *edit)
{
    g_auto(Fd) aside = tree_parent(ws->layers[0]->real, edit->temporary);

    if (aside >= 0 && unlinkat(aside, path_name(edit->temporary), 0) < 0 && errno != ENOENT)
        ws_notice(ws, TELL_USER, "Cannot remove %s, a spare version of %s: %s. You may delete it.",
                  edit->temporary, edit->path, g_strerror(errno));
}

static gboolean go_back(Workspace *ws, const GPtrArray *edits, GError **error)
{
    for (guint i = edits->len; i-- > 0;) {
        const LedgerEdit *edit = edits->pdata[i];
        g_autofree char *folder = path_parent(edit->path);
        g_autofree char *lasting = path_parent(edit->temporary);
        if (!swap_back(ws, edit))
            return error_set_errno(error, BELAY_ERROR_FAILED,
                                   "Cannot take back an unfinished accept: move %s to %s",
                                   edit->temporary, edit->path);
        remove_temporary(ws, edit);
        if (!version_is_file(&edit->before.work))
            tree_prune(ws->layers[0]->real, folder, lasting);
    }
    return TRUE;
}

gboolean workspace_has_unfinished_accept(const char *folder)
{
    g_autofree char *mark = g_build_filename(folder, FILE_BUSY, NULL);
    Ledger *ledger = g_file_test(mark, G_FILE_TEST_EXISTS) && ledger_exists(folder)
                         ? ledger_open(folder, TRUE, NULL)
                         : NULL;

    if (!ledger)
        return FALSE;
    g_autoptr(GPtrArray) undecided = ledger_edits(ledger, EDITS_OF_KIND, EDIT_APPLYING);
    g_autoptr(GPtrArray) decided = ledger_edits(ledger, EDITS_OF_KIND, EDIT_APPLIED);
    gboolean is_unfinished = undecided->len || decided->len || take_steps_are_journalled(ledger);

    ledger_free(ledger);
    return is_unfinished;
}

gboolean apply_recover(Workspace *ws, GError **error)
{
    if (!ws->busy)
        return TRUE;
    g_autoptr(GPtrArray) undecided = ledger_edits(ws->ledger, EDITS_OF_KIND, EDIT_APPLYING);
    g_autoptr(GPtrArray) decided = ledger_edits(ws->ledger, EDITS_OF_KIND, EDIT_APPLIED);
    if (!take_steps_recover(ws, error) || !go_back(ws, undecided, error))
        return FALSE;
    for (guint i = 0; i < decided->len; i++)
        remove_temporary(ws, decided->pdata[i]);
    ledger_delete_edits(ws->ledger, undecided);
    ledger_delete_edits(ws->ledger, decided);
    return ledger_commit(ws->ledger, error) || sync_abort(ws);
}

/* Folders that a deletion emptied go too, unless the view still has them. */
static void prune(Workspace *ws, const LedgerEdit *edit)
{
    ViewLayer *layer = ws->layers[0];
    g_autofree char *folder = path_parent(edit->path);
    g_autofree char *kept = g_strdup(folder);
    struct stat st;

    while (*kept && layer->ops->locate(layer, kept, &st) < 0) {
        g_autofree char *child = kept;
        kept = path_parent(child);
    }
    tree_prune(layer->real, folder, kept);
}

static gboolean move_bases(Workspace *ws, const GPtrArray *edits, GError **error)
{
    for (guint i = 0; i < edits->len; i++) {
        LedgerEdit *edit = edits->pdata[i];
        LedgerEntry *entry = g_hash_table_lookup(ws->entries, edit->path);
        if (version_equal(&entry->base, &entry->real))
            entry->base = edit->after.work;
        entry->real = edit->after.work;
        entry->real_stamp = STAMP_UNKNOWN;
        edit->kind = EDIT_APPLIED;
        ledger_save_edit(ws->ledger, edit);
        if (!dormant_follow_accept(ws, entry, error) || !sync_settle(ws, entry, error))
            return FALSE;
    }
    return TRUE;
}

gboolean apply_edits(Workspace *ws, GPtrArray *edits,
                     gboolean (*decide)(Workspace *ws, gpointer data, GError **error),
                     gpointer data, GError **error)
{
    g_autoptr(Change) change = pending_change(ws);
    g_autoptr(GHashTable) old_paths = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) linked = g_ptr_array_new();
    g_autoptr(GPtrArray) lost = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; i < change->files->len; i++) {
        const ChangeFile *file = change->files->pdata[i];
        g_hash_table_insert(old_paths, file->path, file->old_path);
    }
    if (!commit_note_apply(ws, edits, error) || !journal(ws, edits, error))
        return sync_abort(ws);
    if (!write_all(ws, edits, &(Handover){ old_paths, linked, lost }, error) ||
        !move_bases(ws, edits, error) || !decide(ws, data, error) ||
        !ledger_commit(ws->ledger, error)) {
        sync_abort(ws);
        apply_recover(ws, NULL);
        return FALSE;
    }
    ledger_flush(ws->ledger);
    apply_recover(ws, NULL);
    tell_list(ws, "Other hard links to these files keep the old content", linked);
    tell_list(ws, "These extended attributes could not be kept", lost);
    for (guint i = 0; i < edits->len; i++)
        if (!version_is_file(&((LedgerEdit *)edits->pdata[i])->after.work))
            prune(ws, edits->pdata[i]);
    sync_begin(ws, NULL); /* It stands even if the layer cannot be written until later. */
    return TRUE;
}

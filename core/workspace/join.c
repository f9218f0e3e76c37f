/* Each side is read as versions that stand against the real file of their time, and is first moved
 * onto the real file as it is now. So the user's edits and accepts count as neither side's work. */
#include "core/workspace/join.h"

#include <errno.h>

#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/workspace/private.h"

/* Times. A join copies the packages that the child has written since the first, and catching up
 * those that the parent has since the second. */
#define FACT_FORKED "forked"
#define FACT_CAUGHT_UP "caught up"

/* One merge of the other workspace into ours. */
typedef struct {
    Workspace *ws;
    Workspace *other; /* Opened to peek. */
    int others_files; /* The root of its layer; or -1. */
    gboolean is_join; /* The other is the child. */
    GPtrArray *fork_edits;
    GHashTable *fork_point; /* The LedgerEdits of `fork_edits`, by path. */
    gint64 since_ns;
    CatchUp *result;
} Meeting;

void catch_up_free(CatchUp *catch_up)
{
    g_ptr_array_unref(catch_up->changed);
    g_ptr_array_unref(catch_up->marked);
    g_ptr_array_unref(catch_up->replaced);
    g_free(catch_up);
}

static void meeting_clear(Meeting *meeting)
{
    g_auto(Fd) files = meeting->other ? meeting->others_files : -1;

    g_clear_pointer(&meeting->other, workspace_free);
    g_clear_pointer(&meeting->fork_point, g_hash_table_unref);
    g_clear_pointer(&meeting->fork_edits, g_ptr_array_unref);
    g_clear_pointer(&meeting->result, catch_up_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Meeting, meeting_clear)

/* The fork point */

static gboolean is_carried(Workspace *ws, const LedgerEntry *entry)
{
    if (entry->bulk || version_equal(&entry->real, &entry->shown))
        return FALSE;
    PathKind kind = classify(ws, entry->path,
                             S_ISDIR(entry->shown.mode ? entry->shown.mode : entry->real.mode));
    return kind != PATH_GIT && kind != PATH_BUILD;
}

/* Notes in `ws` what the view of `parent` holds. */
static void save_fork_point(Workspace *ws, Workspace *parent)
{
    g_autoptr(GPtrArray) old = ledger_edits(ws->ledger, EDITS_OF_KIND, EDIT_FORK_POINT);
    g_autoptr(GPtrArray) entries = ws_sorted_entries(parent);

    ledger_delete_edits(ws->ledger, old);
    for (guint i = 0; i < entries->len; i++) {
        const LedgerEntry *entry = entries->pdata[i];

        if (is_carried(parent, entry))
            ledger_save_edit(ws->ledger, &(LedgerEdit){ .kind = EDIT_FORK_POINT,
                                                        .path = entry->path,
                                                        .after = { entry->real, entry->shown } });
    }
}

gboolean workspace_set_fork_point(Workspace *ws, GError **error)
{
    if (!sync_begin(ws, error))
        return FALSE;
    save_fork_point(ws, ws);
    ledger_set_number(ws->ledger, FACT_FORKED, ws->fence_ns);
    ledger_set_number(ws->ledger, FACT_CAUGHT_UP, ws->fence_ns);
    return sync_end(ws, TRUE, error);
}

/* Call it after sync_begin(). */
static gboolean meet(Meeting *meeting, const char *folder, GError **error)
{
    Workspace *ws = meeting->ws;

    meeting->other = ws_open_to_peek(ws->project, folder, ws->settings);
    if (!meeting->other) {
        error_set(error, BELAY_ERROR_STORAGE, "Cannot read the changes in %s.", folder);
        return FALSE;
    }
    g_autofree char *files =
        g_build_filename(folder, ws->layers[0]->own_path + strlen(ws->folder), NULL);
    Ledger *childs = meeting->is_join ? meeting->other->ledger : ws->ledger;
    g_autofree char *time = ledger_get(childs, meeting->is_join ? FACT_FORKED : FACT_CAUGHT_UP);

    meeting->others_files = tree_root(files);
    if (!time) {
        error_set(error, BELAY_ERROR_STORAGE, "The task's changes have been removed.");
        return FALSE;
    }
    meeting->since_ns = g_ascii_strtoll(time, NULL, 10);
    meeting->fork_edits = ledger_edits(childs, EDITS_OF_KIND, EDIT_FORK_POINT);
    meeting->fork_point = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < meeting->fork_edits->len; i++) {
        LedgerEdit *edit = meeting->fork_edits->pdata[i];
        g_hash_table_insert(meeting->fork_point, edit->path, edit);
    }
    meeting->result = g_new(CatchUp, 1);
    *meeting->result =
        (CatchUp){ g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free),
                   g_ptr_array_new_with_free_func(g_free) };
    return TRUE;
}

/* Files */

/* Blobs never change, so two sessions can share them. */
static void borrow(const Meeting *meeting, const Version *version)
{
    int theirs = meeting->other->store.folder, ours = meeting->ws->store.folder;

    if (version->id[0] && !store_has(&meeting->ws->store, version) &&
        linkat(theirs, version->id, ours, version->id, 0) < 0 && errno != ENOENT)
        tree_copy_file(theirs, version->id, ours, version->id);
}

/* A file that was past the cap on what undo stores is only in the other's layer. */
static gboolean fetch(const Meeting *meeting, const char *path, Version *version, GError **error)
{
    const Store *store = &meeting->ws->store;

    if (sync_has(meeting->ws, path, version))
        return TRUE;
    if (!store_capture(store, meeting->others_files, path, TRUE, version, error))
        return FALSE;
    if (!version_is_file(version))
        return error_set(error, BELAY_ERROR_STORAGE, "Cannot read the other session's %s.", path);
    return !version_is_unread(version) ||
           store_keep_unread(store, meeting->others_files, path, version, error);
}

/* What `side` comes to on the real file of our entry. NULL stands for no change to that file. */
static gboolean move_onto_real(const Meeting *meeting, const LedgerEntry *entry,
                               const EditSide *side, Version *version, GError **error)
{
    MergeResult moved = { .version = entry->real };

    if (side) {
        borrow(meeting, &side->base);
        borrow(meeting, &side->work);
        if (!merge_versions(&meeting->ws->store, &side->base, &side->work, &entry->real,
                            OVERLAP_THEIRS, &moved, error))
            return FALSE;
    }
    *version = moved.version;
    return TRUE;
}

static gboolean at_fork_point(const Meeting *meeting, const LedgerEntry *entry, Version *version,
                              GError **error)
{
    const LedgerEdit *edit = g_hash_table_lookup(meeting->fork_point, entry->path);

    return move_onto_real(meeting, entry, edit ? &edit->after : NULL, version, error);
}

static gboolean put(const Meeting *meeting, LedgerEntry *entry, const Version *version,
                    GError **error)
{
    Workspace *ws = meeting->ws;
    LedgerEdit edit = { .kind = EDIT_UNCLAIMED,
                        .since_ns = ws->fence_ns,
                        .path = entry->path,
                        .before = { entry->base, entry->work },
                        .after = { entry->real, *version } };

    if (version_equal(version, &entry->shown))
        return TRUE;
    if (version_is_file(version) || version_is_file(&entry->shown))
        g_ptr_array_add(meeting->result->changed, g_strdup(entry->path));
    ledger_save_edit(ws->ledger, &edit);
    return sync_set_work(ws, entry, &edit.after, error);
}

/* A file that came from the other side takes the place of our folder there, and of our files where
 * it needs a folder. */
static gboolean make_room(const Meeting *meeting, const char *path, gboolean was_folder,
                          GError **error)
{
    g_autoptr(GPtrArray) entries = was_folder ? ws_sorted_entries(meeting->ws) : g_ptr_array_new();

    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        g_autofree char *above = g_strndup(path, slash - path);
        LedgerEntry *entry = g_hash_table_lookup(meeting->ws->entries, above);

        if (entry && version_is_file(&entry->shown))
            g_ptr_array_add(entries, entry);
    }
    for (guint i = 0; i < entries->len; i++) {
        LedgerEntry *entry = entries->pdata[i];
        gboolean is_above = path_within(path, entry->path);
        gboolean is_file = version_is_file(&entry->shown);

        if (g_str_equal(path, entry->path) || entry->bulk ||
            (is_above ? !is_file : !path_within(entry->path, path)))
            continue;
        /* What both sides had from the start is only being removed in its turn. */
        if (is_file && !g_hash_table_contains(meeting->other->entries, entry->path))
            g_ptr_array_add(meeting->result->replaced, g_strdup(entry->path));
        if (!put(meeting, entry, &(Version){ .mode = is_above ? S_IFDIR : 0 }, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean merge_path(const Meeting *meeting, const char *path, GError **error)
{
    Workspace *ws = meeting->ws;
    const LedgerEntry *others = g_hash_table_lookup(meeting->other->entries, path);
    LedgerEntry *entry = sync_entry(ws, path, error);
    Version base, theirs;
    MergeResult merged;

    if (!entry || !at_fork_point(meeting, entry, &base, error) ||
        !move_onto_real(meeting, entry, others ? &(EditSide){ others->real, others->shown } : NULL,
                        &theirs, error))
        return FALSE;
    if (entry->bulk || (others && others->bulk) || version_equal(&base, &theirs))
        return TRUE;
    if (!version_equal(&theirs, &entry->real) && !fetch(meeting, path, &theirs, error))
        return FALSE;
    if (!merge_versions(&ws->store, &base, &entry->shown, &theirs, OVERLAP_MARK, &merged, error))
        return FALSE;
    if (!merged.clean && classify(meeting->other, path, FALSE) != PATH_SOURCE) {
        /* Nobody reviews these, and it is the child's that its check has run with. */
        merged.version = meeting->is_join ? theirs : entry->shown;
    } else if (!merged.clean && version_equal(&merged.version, &entry->shown)) {
        merged.version = theirs;
        g_ptr_array_add(meeting->result->replaced, g_strdup(path));
    } else if (!merged.clean) {
        g_ptr_array_add(meeting->result->marked, g_strdup(path));
    }
    gboolean was_folder = S_ISDIR(entry->shown.mode);
    return put(meeting, entry, &merged.version, error) &&
           (!version_is_file(&merged.version) || make_room(meeting, path, was_folder, error));
}

/* Sorted: those of the fork point, and those in which `side` differs from the real tree. */
static GPtrArray *paths_to_merge(const Meeting *meeting, Workspace *side)
{
    g_autoptr(GPtrArray) entries = ws_sorted_entries(side);
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; i < meeting->fork_edits->len; i++)
        g_ptr_array_add(paths, g_strdup(((LedgerEdit *)meeting->fork_edits->pdata[i])->path));
    for (guint i = 0; i < entries->len; i++) {
        const LedgerEntry *entry = entries->pdata[i];

        if (!g_hash_table_contains(meeting->fork_point, entry->path) && is_carried(side, entry))
            g_ptr_array_add(paths, g_strdup(entry->path));
    }
    g_ptr_array_sort(paths, text_compare);
    return paths;
}

static gboolean merge_files(const Meeting *meeting, GError **error)
{
    g_autoptr(GPtrArray) paths = paths_to_merge(meeting, meeting->other);

    for (guint i = 0; i < paths->len; i++)
        if (!merge_path(meeting, paths->pdata[i], error))
            return FALSE;
    return TRUE;
}

/* Installed packages. Their folders have no entries, so files are copied from layer to layer. */

typedef struct {
    const Meeting *meeting;
    GError *failure;
} PackageCopy;

static gboolean is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_mode == b->st_mode && a->st_size == b->st_size &&
           time_ns(a->st_mtim) == time_ns(b->st_mtim);
}

static gboolean copy_if_new(TreeNode *node, gpointer data)
{
    PackageCopy *copy = data;
    ViewLayer *layer = copy->meeting->ws->layers[0];
    struct stat ours, real;
    gboolean ok;

    if (copy->failure || S_ISDIR(node->st.st_mode) ||
        !tree_changed_since(&node->st, copy->meeting->since_ns))
        return !copy->failure;
    gboolean is_there = layer->ops->locate(layer, node->path, &ours) >= 0;
    tree_stat(layer->real, node->path, &real);
    if (is_same_file(&node->st, &real) || (is_there && is_same_file(&node->st, &ours)))
        return FALSE;
    if (S_ISCHR(node->st.st_mode)) /* An overlay's whiteout. */
        ok = !is_there || layer->ops->hide(layer, node->path);
    else
        ok = paths_remove_at(layer->home, LAYER_STAGED) &&
             tree_copy_file(node->parent, node->name, layer->home, LAYER_STAGED) &&
             layer_place(layer, node->path);
    if (!ok)
        error_set_errno(&copy->failure, BELAY_ERROR_STORAGE, "Cannot copy %s", node->path);
    return FALSE;
}

/* Call it between transactions, while nothing has the view mounted. */
static gboolean copy_packages(const Meeting *meeting, GError **error)
{
    g_autoptr(GPtrArray) entries = ws_sorted_entries(meeting->other);
    PackageCopy copy = { .meeting = meeting };

    for (guint i = 0; i < entries->len; i++) {
        const LedgerEntry *entry = entries->pdata[i];

        if (entry->bulk && classify(meeting->other, entry->path, TRUE) == PATH_DEPENDENCY) {
            meeting->ws->touched = TRUE;
            tree_walk(meeting->others_files, entry->path, copy_if_new, &copy);
        }
    }
    if (!copy.failure)
        return sync_absorb(meeting->ws, error);
    g_propagate_error(error, copy.failure);
    return FALSE;
}

/* The two ways */

CatchUp *workspace_catch_up(Workspace *ws, const char *parent, GError **error)
{
    g_auto(Meeting) meeting = { .ws = ws };

    sync_want_view(ws);
    if (!sync_begin(ws, error) || !meet(&meeting, parent, error))
        return NULL;
    gboolean ok = merge_files(&meeting, error);
    if (ok)
        save_fork_point(ws, meeting.other);
    if (!sync_end(ws, ok, error) || !copy_packages(&meeting, error))
        return NULL;
    /* Only now, so that a kill leaves the packages still to be copied. */
    ledger_set_number(ws->ledger, FACT_CAUGHT_UP, ws->fence_ns);
    if (!sync_end(ws, TRUE, error))
        return NULL;
    return g_steal_pointer(&meeting.result);
}

static gboolean is_at_fork_point(const Meeting *meeting, GError **error)
{
    Workspace *ws = meeting->ws;
    g_autoptr(GPtrArray) paths = paths_to_merge(meeting, ws);

    for (guint i = 0; i < paths->len; i++) {
        const LedgerEntry *entry = sync_entry(ws, paths->pdata[i], error);
        Version then;

        if (!entry || !at_fork_point(meeting, entry, &then, error))
            return FALSE;
        if (!version_alike(&then, &entry->shown) && classify(ws, entry->path, FALSE) == PATH_SOURCE)
            return error_set(error, BELAY_ERROR_CONFLICT, "%s has changed meanwhile.", entry->path);
    }
    return TRUE;
}

gboolean workspace_join(Workspace *ws, const char *child, GError **error)
{
    g_auto(Meeting) meeting = { .ws = ws, .is_join = TRUE };

    sync_want_view(ws);
    return sync_begin(ws, error) && meet(&meeting, child, error) &&
           sync_end(ws, is_at_fork_point(&meeting, error) && merge_files(&meeting, error), error) &&
           copy_packages(&meeting, error);
}

/* Finds what is new in the layer, and gives each such path an entry with its base. */
#include "core/workspace/branch-private.h"

#include "core/base/birth.h"
#include "core/base/products.h"
#include "core/base/text.h"

enum {
    BULK_SAMPLE = 256, /* Nodes of a build folder that a step looks at, its top level aside. */
};

typedef struct {
    Workspace *ws;
    AbsorbKind what;
    gint64 room; /* Bytes of ignored files that may still be stored. */
    guint unstored;
    char *first_unstored;
    gboolean knows_tip;
    char *tip; /* branch_tip_if_away(), once it is needed. */
    GError *failure;
} AbsorbScan;

/* One path as a scan met it. */
typedef struct {
    ViewLayer *layer;
    const char *path; /* In the layer. */
    const struct stat *st;
    gboolean covered;
} FoundPath;

static gboolean capture_real(Workspace *ws, const char *key, gboolean deleted, Version *version,
                             FileStamp *stamp, GError **error)
{
    const char *path = key;
    const ViewLayer *layer = ws_layer(ws, &path);
    struct stat st;

    tree_stat(layer->real, path, &st);
    *stamp = stamp_settled(&st);
    Version unread = version_unread(&st);
    PathKind kind = version_is_file(&unread) ? classify(ws, key, FALSE) : PATH_SOURCE;
    /* Undo needs no copy of these: it lets the real file show again. */
    if (version_equal(&unread, version) || (kind != PATH_SOURCE && deleted)) {
        *version = unread;
        return TRUE;
    }
    return store_capture(&ws->store, layer->real, path, kind != PATH_GIT, version, error);
}

gboolean absorb_real(Workspace *ws, LedgerEntry *entry, gboolean *changed, GError **error)
{
    const char *path = entry->path;
    const ViewLayer *layer = ws_layer(ws, &path);
    Version before = entry->real;
    struct stat st = { 0 };

    *changed = FALSE;
    if (entry_is_pinned(entry))
        return TRUE;
    /* This follows links above the path, so it can only say that nothing happened. */
    if (fstatat(layer->real, path, &st, AT_SYMLINK_NOFOLLOW) < 0)
        st = (struct stat){ 0 };
    if (stamp_matches(&entry->real_stamp, &st))
        return TRUE;
    if (!capture_real(ws, entry->path, FALSE, &entry->real, &entry->real_stamp, error))
        return FALSE;
    *changed = !version_equal(&before, &entry->real);
    ws->refold |= S_ISDIR(entry->real.mode);
    ledger_save_entry(ws->ledger, entry);
    return TRUE;
}

static void remember_edit(AbsorbScan *scan, const char *path, const EditSide *before,
                          const EditSide *after)
{
    LedgerEdit edit = { .kind = EDIT_UNCLAIMED,
                        .since_ns = MAX(scan->ws->fence_ns, scan->ws->absorbed_ns),
                        .path = (char *)path,
                        .before = *before,
                        .after = *after };

    if (scan->what == ABSORB_WORK)
        ledger_save_edit(scan->ws->ledger, &edit);
}

/* Build folders */

typedef struct {
    guint64 sum;
    guint nodes;
} FolderSample;

static gboolean sample_node(TreeNode *node, gpointer data)
{
    FolderSample *sample = data;

    sample->sum += (guint64)time_ns(node->st.st_ctim) * (node->st.st_ino | 1);
    return ++sample->nodes < BULK_SAMPLE;
}

/* A sample keeps a step cheap. Undo looks at every file, and so misses nothing. */
static void absorb_bulk(AbsorbScan *scan, LedgerEntry *entry, const FoundPath *found)
{
    FolderSample sample = { 0 };
    FileStamp stamp = stamp_exact(found->st);

    tree_walk(found->layer->own, found->path, sample_node, &sample);
    stamp.inode += sample.sum;
    if (memcmp(&stamp, &entry->shown_stamp, sizeof stamp) == 0)
        return;
    entry->shown_stamp = stamp;
    entry->work = entry->shown = version_unread(found->st);
    entry->bulk_files = 0;
    entry->due = DUE_NOTHING;
    remember_edit(scan, entry->path, &(EditSide){ 0 }, &(EditSide){ .work = VERSION_BULK });
    ledger_save_entry(scan->ws->ledger, entry);
}

static void become_bulk(Workspace *ws, LedgerEntry *folder)
{
    g_autoptr(GPtrArray) entries = ws_sorted_entries(ws);

    for (guint i = 0; i < entries->len; i++) {
        const LedgerEntry *entry = entries->pdata[i];
        if (entry != folder && path_within(entry->path, folder->path)) {
            ledger_delete_entry(ws->ledger, entry->path);
            g_hash_table_remove(ws->entries, entry->path);
        }
    }
    if (folder->shown_stamp.ctime_ns != STAMP_UNKNOWN.ctime_ns)
        ledger_forget_steps(ws->ledger, folder->path);
    folder->bulk = TRUE;
    folder->shown_stamp = STAMP_UNKNOWN;
}

static void judge_bulk(AbsorbScan *scan, LedgerEntry *entry, const FoundPath *found)
{
    mode_t mode = found->st->st_mode;
    gboolean is_folder = mode ? S_ISDIR(mode) : S_ISDIR(entry->real.mode);

    if (entry->bulk && mode && !is_folder) {
        entry->bulk = FALSE; /* A file or a link took its place. */
        return;
    }
    if (entry->bulk || !is_folder || scan->what != ABSORB_WORK)
        return;
    gboolean may_be =
        product_has_name(entry->path) || !stamp_matches(&entry->shown_stamp, found->st);
    /* One that review has opened up, file by file, stays so until a command changes it. */
    if (may_be && classify_is_bulk(scan->ws, found->layer, entry->path))
        become_bulk(scan->ws, entry);
}

/* Other paths */

static gboolean is_under_file(const Workspace *ws, const char *path)
{
    g_autofree char *above = path_parent(path);
    const LedgerEntry *entry = g_hash_table_lookup(ws->entries, above);

    return entry && (version_is_file(&entry->shown) || is_under_file(ws, above));
}

/* Whether the real file came, went or changed after the view was made. */
static gboolean raced(AbsorbScan *scan, const LedgerEntry *entry, const FoundPath *found)
{
    Workspace *ws = scan->ws;
    gboolean real_matters = entry->real.mode && !S_ISDIR(entry->real.mode);
    struct stat real;

    if (scan->what != ABSORB_WORK)
        return scan->what == ABSORB_TIDY && entry->real.mode &&
               (real_matters || !found->st->st_mode);
    tree_stat(found->layer->real, found->path, &real);
    if (S_ISDIR(real.st_mode) || (!real.st_mode && !S_ISREG(found->st->st_mode)))
        return FALSE;
    const LayerOps *ops = found->layer->ops;
    return ops->raced(found->layer, found->path, &real, ws->fence_ns, FALSE) ||
           (!real.st_mode && ops->raced(found->layer, found->path, &real, ws->fence_ns, TRUE) &&
            repository_tracks(ws->repository, entry->path));
}

/* The entry starts from the file as the view had it, so the next refresh merges the user's save. */
static void start_before_save(Workspace *ws, LedgerEntry *entry, const Version *earlier)
{
    if (version_equal(earlier, &entry->real))
        return;
    entry->base = entry->work = entry->shown = entry->real = *earlier;
    entry->real_stamp = STAMP_UNKNOWN;
    ws_notice(ws, TELL_MODEL, "The user changed %s while your command ran. Read it again.",
              entry->path);
}

static gboolean was_made_after(const FoundPath *found, const struct stat *real)
{
    gint64 birth_ns = birth_time_ns(found->layer->own, found->path);

    return !birth_ns || birth_ns >= time_ns(real->st_ctim);
}

/* Where that fails, the entry is left to become a conflict. */
static void take_out_users_lines(AbsorbScan *scan, LedgerEntry *entry, const FoundPath *found,
                                 const Version *earlier)
{
    const Store *store = &scan->ws->store;
    MergeResult merged;
    Version now;

    if (!store_capture(store, found->layer->own, found->path, TRUE, &now, NULL) ||
        !merge_versions(store, &entry->real, &now, earlier, OVERLAP_MARK, &merged, NULL) ||
        !merged.clean)
        return;
    entry->base = entry->real = *earlier;
    entry->work = entry->shown = merged.version;
    entry->real_stamp = STAMP_UNKNOWN;
    entry->shown_stamp = stamp_exact(found->st);
    entry->due = DUE_WRITE;
    remember_edit(scan, entry->path, &(EditSide){ *earlier, *earlier },
                  &(EditSide){ *earlier, merged.version });
    ledger_save_entry(scan->ws->ledger, entry);
}

/* If the user switched branch, or saved while away, as a command changed this file, the entry
 * starts from the session's branch. Returns whether it does. */
static gboolean start_on_branch(AbsorbScan *scan, LedgerEntry *entry, const FoundPath *found)
{
    Workspace *ws = scan->ws;
    struct stat real;
    Version earlier;

    tree_stat(found->layer->real, found->path, &real);
    if (scan->what != ABSORB_WORK || found->covered || S_ISDIR(real.st_mode) ||
        S_ISDIR(found->st->st_mode) || (real.st_mode && !tree_changed_since(&real, ws->fence_ns)))
        return FALSE;
    if (!scan->knows_tip)
        scan->tip = branch_tip_if_away(ws);
    scan->knows_tip = TRUE;
    if (!scan->tip || classify(ws, entry->path, FALSE) != PATH_SOURCE ||
        (!named_find(ws, entry->path, &earlier) &&
         !pins_committed(ws, scan->tip, entry->path, &earlier)))
        return FALSE;
    /* An overlay shows the user's new file at once, so the command may have begun from that. */
    if (found->layer->ops == &copy_ops || !real.st_mode || !found->st->st_mode ||
        !was_made_after(found, &real))
        entry->base = entry->work = entry->shown = earlier;
    else
        take_out_users_lines(scan, entry, found, &earlier);
    entry->real = earlier;
    entry->real_stamp = STAMP_UNKNOWN;
    return TRUE;
}

static LedgerEntry *enter(AbsorbScan *scan, const char *key, const FoundPath *found)
{
    Workspace *ws = scan->ws;
    LedgerEntry *entry = entry_new(key);

    g_hash_table_insert(ws->entries, entry->path, entry);
    if (!capture_real(ws, key, !found->st->st_mode, &entry->real, &entry->real_stamp,
                      &scan->failure))
        return NULL;
    entry->base = entry->work = entry->shown = entry->real;
    /* belay was killed while it brought a file back from another machine. This is nobody's work. */
    if (found->st->st_mode && tree_name_is_temporary(path_name(key))) {
        entry->shown_stamp = stamp_exact(found->st);
        sync_drop(ws, entry);
        return entry;
    }
    if (classify_is_git(key) && scan->what == ABSORB_WORK)
        return entry;
    if (start_on_branch(scan, entry, found))
        return entry;
    /* Where both sides removed a file, only its having been named shows that there was one. */
    if (!raced(scan, entry, found) && (entry->real.mode || !named_has(ws, key)))
        return entry;
    Version earlier;
    gboolean hidden_by_chance =
        !found->st->st_mode && (found->covered || scan->what == ABSORB_TIDY);
    if (named_find(ws, key, &earlier)) {
        start_before_save(ws, entry, &earlier);
    } else if (hidden_by_chance && !is_under_file(ws, key)) {
        /* The user put it in a folder that the agent had removed. */
        entry->shown_stamp = stamp_exact(found->st);
        sync_drop(ws, entry);
    } else if (!S_ISDIR(entry->real.mode)) {
        entry->base = VERSION_UNKNOWN;
    }
    return entry;
}

static gboolean capture_shown(AbsorbScan *scan, const LedgerEntry *entry, const FoundPath *found,
                              Version *version)
{
    Workspace *ws = scan->ws;
    const ViewLayer *layer = found->layer;

    *version = version_unread(found->st);
    if (!version_is_file(version) || version_equal(version, &entry->shown))
        return TRUE;
    gboolean rationed =
        scan->what == ABSORB_WORK && classify(ws, entry->path, FALSE) != PATH_SOURCE;
    if (!rationed || version->size <= scan->room) {
        if (!store_capture(&ws->store, layer->own, found->path, TRUE, version, &scan->failure))
            return FALSE;
        scan->room -= rationed && !version_is_unread(version) ? version->size : 0;
    }
    if (!version_is_unread(version))
        return TRUE;
    /* Touching a large file copies it into the layer, but is no change. */
    if (S_ISREG(entry->real.mode) && entry->real.size == version->size &&
        tree_same_data(layer->own, layer->real, found->path))
        g_strlcpy(version->id, entry->real.id, sizeof version->id);
    else if (!scan->unstored++)
        scan->first_unstored = g_strdup(entry->path);
    return TRUE;
}

static gboolean absorb_path(AbsorbScan *scan, LedgerEntry *entry, const FoundPath *found)
{
    Workspace *ws = scan->ws;
    gboolean uncertain = version_equal(&entry->base, &VERSION_UNKNOWN);
    Version now;

    if (!capture_shown(scan, entry, found, &now))
        return FALSE;
    /* The markers of a conflict have yet to be written, so this is no edit of them. */
    if (entry->due == DUE_WRITE && version_equal(&now, &entry->work) &&
        !version_equal(&now, &entry->shown))
        return TRUE;
    gboolean is_new = version_equal(&entry->work, &entry->real);
    if (!version_equal(&now, &entry->shown)) {
        EditSide before = { uncertain && is_new ? entry->real : entry->base, entry->work };
        /* Editing the markers of a conflict takes the user's side into account. */
        if (!version_equal(&entry->shown, &entry->work) && version_is_file(&now)) {
            if (!dormant_save_from_conflict(ws, entry, &scan->failure))
                return FALSE;
            entry->base = entry->real;
            entry->marked = TRUE;
        }
        entry->work = entry->shown = now;
        entry->marked = entry->marked && merge_has_markers(&ws->store, &now);
        remember_edit(scan, entry->path, &before, &(EditSide){ entry->base, now });
    }
    entry->shown_stamp = found->st->st_mode ? stamp_settled(found->st) : stamp_exact(found->st);
    entry->due = !now.mode && !entry->real.mode && !entry_is_pinned(entry) ? DUE_DROP : DUE_NOTHING;
    if (version_equal(&entry->base, &entry->real)) {
        ledger_save_entry(ws->ledger, entry);
        return TRUE;
    }
    if (uncertain && is_new && !version_equal(&now, &entry->real) &&
        classify(ws, entry->path, FALSE) == PATH_SOURCE)
        ws_notice(ws, TELL_BOTH,
                  "Conflict in %s: the user and the agent changed it at the same moment. The real "
                  "file is left alone. Rejecting the change keeps the user's version.",
                  entry->path);
    return sync_settle(ws, entry, &scan->failure);
}

static gboolean visit(ViewLayer *layer, const char *path, const struct stat *st, gboolean covered,
                      gpointer data)
{
    AbsorbScan *scan = data;
    FoundPath found = { layer, path, st, covered };
    g_autofree char *outer = layer == scan->ws->layers[0] ? NULL : ws_path(scan->ws, layer, path);
    const char *key = outer ? outer : path;
    LedgerEntry *entry = g_hash_table_lookup(scan->ws->entries, key);

    if (scan->failure || (scan->ws->hidden && g_str_equal(key, scan->ws->hidden)))
        return FALSE;
    /* A linked worktree's .git file is rewritten by the sandbox, to name the git folder's copy. */
    if (layer->ops == &copy_ops && scan->ws->layer_count > 1 && g_str_equal(key, ".git"))
        return FALSE;
    if (!entry && !(entry = enter(scan, key, &found)))
        return FALSE;
    entry->scan = scan->ws->scans;
    judge_bulk(scan, entry, &found);
    if (entry->bulk) {
        absorb_bulk(scan, entry, &found);
        return FALSE;
    }
    if (!stamp_matches(&entry->shown_stamp, st) && !absorb_path(scan, entry, &found))
        return FALSE;
    return S_ISDIR(st->st_mode) || S_ISDIR(entry->real.mode);
}

/* Removing what the agent itself made leaves no trace for a scan to meet. */
static void visit_missed(AbsorbScan *scan)
{
    Workspace *ws = scan->ws;
    g_autoptr(GPtrArray) missed = g_ptr_array_new_with_free_func(g_free);
    GHashTableIter iter;
    LedgerEntry *entry;

    g_hash_table_iter_init(&iter, ws->entries);
    while (g_hash_table_iter_next(&iter, NULL, (gpointer *)&entry))
        if (entry->scan != ws->scans && entry->shown.mode && entry->due != DUE_DROP &&
            !pin_layer_shows(entry))
            g_ptr_array_add(missed, g_strdup(entry->path));
    g_ptr_array_sort(missed, text_compare);
    for (guint i = 0; i < missed->len; i++) {
        const char *path = missed->pdata[i];
        ViewLayer *layer = ws_layer(ws, &path);
        struct stat st;
        tree_stat(layer->own, path, &st);
        if (g_hash_table_contains(ws->entries, missed->pdata[i]))
            visit(layer, path, &st, FALSE, scan);
    }
}

/* A file in a folder that the agent removed is met only while the user still has it. */
static void visit_named(AbsorbScan *scan)
{
    Workspace *ws = scan->ws;
    g_autoptr(GList) paths = ws->named ? g_hash_table_get_keys(ws->named) : NULL;

    for (const GList *path = paths; path; path = path->next) {
        g_autofree char *above = path_parent(path->data);
        const LedgerEntry *folder = g_hash_table_lookup(ws->entries, above);
        if (folder && !folder->shown.mode && !folder->bulk &&
            !g_hash_table_contains(ws->entries, path->data))
            visit(ws->layers[0], path->data, &(struct stat){ 0 }, TRUE, scan);
    }
}

gboolean absorb(Workspace *ws, AbsorbKind what, GError **error)
{
    AbsorbScan scan = { .ws = ws,
                        .what = what,
                        .room = settings_count(ws->settings, "workspace", "undo_step_bytes",
                                               256000000) };
    gint64 started_ns = g_get_real_time() * 1000;

    ws->scans++;
    classify_forget(ws);
    for (guint i = 0; i < ws->layer_count; i++)
        ws->layers[i]->ops->scan(ws->layers[i], visit, &scan);
    visit_missed(&scan);
    if (what == ABSORB_WORK)
        visit_named(&scan);
    g_free(scan.tip);
    g_autofree char *first = scan.first_unstored;
    if (scan.failure) {
        g_propagate_error(error, scan.failure);
        return FALSE;
    }
    if (first && what == ABSORB_WORK)
        ws_notice(ws, TELL_USER,
                  "%s%s is past the cap on what undo stores. Undo can put the real file back, but "
                  "cannot return to this version once it changes again.",
                  first, scan.unstored > 1 ? ", among others," : "");
    ws->absorbed_ns = started_ns;
    return TRUE;
}

/* The revision is the XOR of a hash for each non-ignored file. So the real tree's part is worked
 * out once and then follows the watch, and the layer only swaps its own files in. */
#include "core/base/text.h"
#include "core/workspace/branch-private.h"
#include "core/workspace/side-run.h"

typedef struct {
    guint8 bytes[32];
} RevisionSum;

typedef struct {
    FileStamp stamp;
    RevisionSum sum;
} HashedFile;

struct Revisions {
    GHashTable *files; /* HashedFile, by path: the real tree's. The project's sessions share it. */
    RevisionSum total;
    gboolean follows; /* `total` is right but for what the watch has yet to report. */
    char *rules;      /* The view's ignore files when `total` was worked out. */
    gint64 guard_ns;  /* When the guard started; 0 for none. */
    char *moved;      /* A path that changed since then. */
};

typedef struct {
    Workspace *ws;
    GHashTable *known;
    gboolean learned;
} RevisionSurvey;

void revisions_free(Revisions *revisions)
{
    g_clear_pointer(&revisions->files, g_hash_table_unref);
    g_free(revisions->moved);
    g_free(revisions->rules);
    g_free(revisions);
}

static RevisionSum sum_of(const char *path, const Version *version)
{
    g_autofree char *text =
        g_strdup_printf("%o %s %s", version_git_mode(version), version->id, path);
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    RevisionSum sum;
    gsize size = sizeof sum.bytes;

    g_checksum_update(checksum, (const guchar *)text, -1);
    g_checksum_get_digest(checksum, sum.bytes, &size);
    return sum;
}

static void toggle(RevisionSum *total, RevisionSum sum)
{
    for (gsize i = 0; i < sizeof sum.bytes; i++)
        total->bytes[i] ^= sum.bytes[i];
}

static gboolean survey_node(TreeNode *node, gpointer data)
{
    RevisionSurvey *survey = data;
    Workspace *ws = survey->ws;
    mode_t mode = node->st.st_mode;
    gpointer path = NULL;
    HashedFile *hashed = NULL;
    Version version;

    if (classify(ws, node->path, S_ISDIR(mode)) != PATH_SOURCE)
        return FALSE;
    if (!S_ISREG(mode) && !S_ISLNK(mode))
        return TRUE;
    if (!g_hash_table_steal_extended(survey->known, node->path, &path, (gpointer *)&hashed)) {
        path = g_strdup(node->path);
        hashed = g_new0(HashedFile, 1);
    }
    if (!stamp_matches(&hashed->stamp, &node->st)) {
        hashed->stamp = stamp_settled(&node->st);
        store_capture(&ws->store, node->parent, node->name, FALSE, &version, NULL);
        hashed->sum = sum_of(node->path, &version);
        survey->learned = TRUE;
    }
    g_hash_table_insert(ws->revisions->files, path, hashed);
    toggle(&ws->revisions->total, hashed->sum);
    return FALSE;
}

static void survey_real_tree(Workspace *ws)
{
    g_autofree char *file = g_build_filename(ws->project->state_dir, "hashes", NULL);
    Revisions *revisions = ws->revisions;
    g_autoptr(GHashTable) known =
        revisions->files ? revisions->files : tree_table_load(file, sizeof(HashedFile));
    RevisionSurvey survey = { .ws = ws, .known = known };
    gboolean first = !revisions->files;
    g_auto(Fd) root = tree_root(ws->project->root);

    revisions->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    revisions->total = (RevisionSum){ 0 };
    tree_walk(root, "", survey_node, &survey);
    /* Only a cache: a small project is faster without, and a failure costs nothing but time. */
    if (first && survey.learned && g_hash_table_size(revisions->files) > 100)
        tree_table_save(revisions->files, file, sizeof(HashedFile), NULL);
}

/* Following the watch */

/* A check has its own copy of such a file. */
static gboolean is_pinned_file(const Workspace *ws, const char *path)
{
    const LedgerEntry *entry = g_hash_table_lookup(ws->entries, path);

    return entry && entry_is_pinned(entry) && version_is_file(&entry->shown);
}

static gboolean note_if_moved(TreeNode *node, gpointer data)
{
    Workspace *ws = data;
    Revisions *revisions = ws->revisions;

    if (revisions->moved || classify(ws, node->path, S_ISDIR(node->st.st_mode)) != PATH_SOURCE)
        return FALSE;
    if (tree_changed_since(&node->st, revisions->guard_ns) && !is_pinned_file(ws, node->path))
        revisions->moved = g_strdup(*node->path ? node->path : ".");
    return TRUE;
}

/* A file that was changed back keeps a new ctime, and so does the folder of one that came and went.
 */
static void note_move(Workspace *ws, TreeNode *node, gboolean whole)
{
    Revisions *revisions = ws->revisions;

    if (!node->st.st_mode && !revisions->moved && classify(ws, node->path, whole) == PATH_SOURCE)
        revisions->moved = g_strdup(node->path);
    else if (node->st.st_mode && note_if_moved(node, ws) && whole)
        tree_walk(ws->layers[0]->real, node->path, note_if_moved, ws);
}

/* Whether other paths than this one may have changed, or changed their kind. */
static gboolean reaches_far(Workspace *ws, const TreeNode *node, gboolean whole)
{
    if (classify_is_git(node->path) || g_str_equal(node->name, ".gitignore"))
        return TRUE;
    return (whole || node->st.st_nlink > 1) && classify(ws, node->path, whole) == PATH_SOURCE;
}

static void follow_path(const char *path, gboolean whole, gpointer data)
{
    Workspace *ws = data;
    Revisions *revisions = ws->revisions;
    g_auto(Fd) parent = tree_parent(ws->layers[0]->real, path);
    TreeNode node = { .path = path, .name = path_name(path), .parent = parent };

    tree_stat(parent, node.name, &node.st);
    if (revisions->guard_ns)
        note_move(ws, &node, whole);
    revisions->follows = revisions->follows && !reaches_far(ws, &node, whole);
    if (!revisions->follows)
        return;
    const HashedFile *old = g_hash_table_lookup(revisions->files, path);
    if (old)
        toggle(&revisions->total, old->sum);
    g_hash_table_remove(revisions->files, path);
    if (node.st.st_mode)
        survey_node(&node, &(RevisionSurvey){ .ws = ws, .known = revisions->files });
}

static Revisions *follow_watch(Workspace *ws)
{
    ws->revisions = ws->revisions ? ws->revisions : g_new0(Revisions, 1);
    if (ws->watch)
        watch_take(ws->watch, follow_path, ws);
    return ws->revisions;
}

gboolean revision_start_guard(Workspace *ws, GError **error)
{
    ws_watch(ws);
    Revisions *revisions = follow_watch(ws);
    revisions->guard_ns = tree_fence(ws->home, "guard-clock");
    return revisions->guard_ns > 0 ||
           error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot write in %s", ws->folder);
}

char *revision_end_guard(Workspace *ws)
{
    Revisions *revisions = follow_watch(ws);

    revisions->guard_ns = 0;
    return g_steal_pointer(&revisions->moved);
}

/* The revision */

static char *view_rules(const GPtrArray *entries)
{
    GString *rules = g_string_new(NULL);

    for (guint i = 0; i < entries->len; i++) {
        const LedgerEntry *entry = entries->pdata[i];
        if (g_str_equal(path_name(entry->path), ".gitignore"))
            g_string_append_printf(rules, "%s %s\n", entry->shown.id, entry->path);
    }
    return g_string_free(rules, FALSE);
}

/* Whether the real file is `version`. */
static gboolean real_is(const HashedFile *real, const char *path, const Version *version)
{
    RevisionSum sum = sum_of(path, version);

    return real ? memcmp(&sum, &real->sum, sizeof sum) == 0 : !version_is_file(version);
}

static char *name_sum(RevisionSum total)
{
    char *id = g_compute_checksum_for_data(G_CHECKSUM_SHA256, total.bytes, sizeof total.bytes);

    id[24] = '\0';
    return id;
}

/* `is_merged` says that the entries have taken in the real tree as it is. */
static char *add_up(Workspace *ws, gboolean is_merged)
{
    g_autoptr(GPtrArray) entries = ws_sorted_entries(ws);
    g_autofree char *rules = view_rules(entries);
    Revisions *revisions = follow_watch(ws);

    if (!revisions->follows || !g_str_equal(rules, revisions->rules)) {
        survey_real_tree(ws);
        revisions->follows = ws->watch || !is_merged;
        g_free(revisions->rules);
        revisions->rules = g_steal_pointer(&rules);
    }
    RevisionSum total = revisions->total;
    gboolean pins_hold = !is_merged && branch_is_as_pinned(ws);
    for (guint i = 0; i < entries->len; i++) {
        const LedgerEntry *entry = entries->pdata[i];
        const HashedFile *real = g_hash_table_lookup(revisions->files, entry->path);
        gboolean is_source = classify(ws, entry->path, FALSE) == PATH_SOURCE;
        if (!is_merged && is_source && !(pins_hold && entry_is_pinned(entry)) &&
            !real_is(real, entry->path, &entry->real)) {
            if (entry_is_pending(entry) && !real_is(real, entry->path, &entry->shown))
                return NULL;
            continue;
        }
        if (real)
            toggle(&total, real->sum);
        if (version_is_file(&entry->shown) && is_source)
            toggle(&total, sum_of(entry->path, &entry->shown));
    }
    return name_sum(total);
}

char *workspace_revision(Workspace *ws, GError **error)
{
    return sync_refresh(ws, error) ? add_up(ws, TRUE) : NULL;
}

static gboolean pins_source(const LedgerEntry *entry)
{
    return entry_is_pinned(entry) && version_is_file(&entry->real) && !classify_is_git(entry->path);
}

char *workspace_start_revision(const Workspace *ws)
{
    RevisionSum total = ws->revisions->total;
    GHashTableIter iter;
    const LedgerEntry *entry;

    g_hash_table_iter_init(&iter, ws->entries);
    while (g_hash_table_iter_next(&iter, NULL, (gpointer *)&entry)) {
        const HashedFile *real = g_hash_table_lookup(ws->revisions->files, entry->path);
        if (real && entry_is_pinned(entry))
            toggle(&total, real->sum);
        if (pins_source(entry))
            toggle(&total, sum_of(entry->path, &entry->real));
    }
    return name_sum(total);
}

GPtrArray *workspace_start_files(const Workspace *ws)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    GHashTableIter iter;

    g_hash_table_iter_init(&iter, ws->revisions->files);
    for (gpointer path; g_hash_table_iter_next(&iter, &path, NULL);) {
        const LedgerEntry *entry = g_hash_table_lookup(ws->entries, path);
        if (!entry || !entry_is_pinned(entry))
            g_ptr_array_add(paths, g_strdup(path));
    }
    g_hash_table_iter_init(&iter, ws->entries);
    for (gpointer path, entry; g_hash_table_iter_next(&iter, &path, &entry);)
        if (pins_source(entry))
            g_ptr_array_add(paths, g_strdup(path));
    g_ptr_array_sort(paths, text_compare);
    return paths;
}

char *workspace_peek_revision(const Project *project, const char *folder, const Settings *settings,
                              Revisions **shared)
{
    g_autoptr(Workspace) ws = ws_open_to_peek(project, folder, settings);

    if (!ws)
        return NULL;
    ws->revisions = g_steal_pointer(shared);
    char *id = add_up(ws, FALSE);
    *shared = g_steal_pointer(&ws->revisions);
    return id;
}

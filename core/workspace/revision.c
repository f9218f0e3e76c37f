/* The revision is the XOR of a hash for each non-ignored file. So the real tree's part is worked
 * out once and then follows the watch, and the layer only swaps its own files in. */
#include <sys/resource.h>

#include "core/base/text.h"
#include "core/workspace/branch-private.h"
#include "core/workspace/side-run.h"

enum {
    FILES_PER_BATCH = 128,
    MAX_READERS = 8,
    BACKGROUND_NICENESS = 10,
};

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
    int root; /* Of the real tree. */
    GHashTable *known;
    GPtrArray *unread; /* The paths in Revisions.files that have no sum yet, folder by folder. */
    int taken;         /* How many of those the readers have begun. */
    const int *stop;   /* Another thread sets it to cut the survey short; or NULL. */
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

static gboolean is_stopped(const RevisionSurvey *survey)
{
    return survey->stop && g_atomic_int_get(survey->stop);
}

static gboolean survey_node(TreeNode *node, gpointer data)
{
    RevisionSurvey *survey = data;
    Workspace *ws = survey->ws;
    mode_t mode = node->st.st_mode;
    gpointer path = NULL;
    HashedFile *hashed = NULL;

    if (is_stopped(survey) || classify(ws, node->path, S_ISDIR(mode)) != PATH_SOURCE)
        return FALSE;
    if (!S_ISREG(mode) && !S_ISLNK(mode))
        return TRUE;
    if (!g_hash_table_steal_extended(survey->known, node->path, &path, (gpointer *)&hashed)) {
        path = g_strdup(node->path);
        hashed = g_new0(HashedFile, 1);
    }
    g_hash_table_replace(ws->revisions->files, path, hashed);
    if (stamp_matches(&hashed->stamp, &node->st))
        toggle(&ws->revisions->total, hashed->sum);
    else
        g_ptr_array_add(survey->unread, g_strdup(path));
    return FALSE;
}

/* The stamp is taken anew, since another file may be at the path by now. */
static void read_file(const Workspace *ws, int parent, const char *path)
{
    HashedFile *hashed = g_hash_table_lookup(ws->revisions->files, path);
    struct stat st;
    Version version;

    tree_stat(parent, path_name(path), &st);
    hashed->stamp = stamp_settled(&st);
    store_capture(&ws->store, parent, path_name(path), FALSE, &version, NULL);
    hashed->sum = sum_of(path, &version);
}

static gboolean is_beside(const char *path, const char *other)
{
    gsize length = path_name(path) - path;

    return strncmp(path, other, length) == 0 && path_name(other) == other + length;
}

/* Any thread. It writes only to the rows of the paths that it takes. */
static gpointer read_batches(gpointer data)
{
    RevisionSurvey *survey = data;
    const GPtrArray *unread = survey->unread;

    for (guint next; (next = g_atomic_int_add(&survey->taken, FILES_PER_BATCH)) < unread->len;) {
        for (guint end = MIN(next + FILES_PER_BATCH, unread->len); next < end;) {
            const char *first = unread->pdata[next];
            g_auto(Fd) parent = tree_parent(survey->root, first);
            for (; next < end && is_beside(first, unread->pdata[next]); next++) {
                if (is_stopped(survey))
                    return NULL;
                read_file(survey->ws, parent, unread->pdata[next]);
            }
        }
    }
    return NULL;
}

/* A project's first survey reads all of it, which several cores and a disk's queue share well. */
static void read_unread(RevisionSurvey *survey)
{
    Revisions *revisions = survey->ws->revisions;
    guint batches = survey->unread->len / FILES_PER_BATCH;
    guint cores = batches > 1 ? g_get_num_processors() : 1;
    guint count = CLAMP(batches, 1, MIN(cores, MAX_READERS)) - 1;
    GThread *others[MAX_READERS];

    for (guint i = 0; i < count; i++)
        others[i] = g_thread_new("revision", read_batches, survey);
    read_batches(survey);
    for (guint i = 0; i < count; i++)
        g_thread_join(others[i]);
    for (guint i = 0; i < survey->unread->len; i++) {
        const HashedFile *hashed = g_hash_table_lookup(revisions->files, survey->unread->pdata[i]);
        toggle(&revisions->total, hashed->sum);
    }
}

static GHashTable *files_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

/* A row that was not come to has no stamp, and so matches no file. */
GHashTable *revision_read_files(Workspace *ws, const int *stop)
{
    g_autoptr(GHashTable) known = files_new();
    g_autoptr(GPtrArray) unread = g_ptr_array_new_with_free_func(g_free);
    g_auto(Fd) root = tree_root(ws->project->root);
    RevisionSurvey survey = {
        .ws = ws, .root = root, .known = known, .unread = unread, .stop = stop
    };

    ws->revisions = g_new0(Revisions, 1);
    ws->revisions->files = files_new();
    tree_walk(root, "", survey_node, &survey);
    /* On Linux, this applies to one thread. */
    if (unread->len > FILES_PER_BATCH)
        setpriority(PRIO_PROCESS, 0, MAX(getpriority(PRIO_PROCESS, 0), BACKGROUND_NICENESS));
    read_batches(&survey);
    return g_steal_pointer(&ws->revisions->files);
}

char *revision_cache_path(const Workspace *ws)
{
    return g_build_filename(ws->project->state_dir, "hashes", NULL);
}

/* Another session may have stored all the hashes while this one was reading ahead. */
static GHashTable *first_known(Workspace *ws, const char *file, gboolean *is_stored)
{
    g_autoptr(GHashTable) ahead = read_ahead_end(ws);
    g_autoptr(GHashTable) stored = tree_table_load(file, sizeof(HashedFile));

    *is_stored = g_hash_table_size(stored) > 0;
    return *is_stored || !ahead ? g_steal_pointer(&stored) : g_steal_pointer(&ahead);
}

static void survey_real_tree(Workspace *ws)
{
    g_autofree char *file = revision_cache_path(ws);
    Revisions *revisions = ws->revisions;
    gboolean first = !revisions->files, is_stored = FALSE;
    g_autoptr(GHashTable) known = first ? first_known(ws, file, &is_stored) : revisions->files;
    g_autoptr(GPtrArray) unread = g_ptr_array_new_with_free_func(g_free);
    g_auto(Fd) root = tree_root(ws->project->root);
    RevisionSurvey survey = { .ws = ws, .root = root, .known = known, .unread = unread };

    revisions->files = files_new();
    revisions->total = (RevisionSum){ 0 };
    tree_walk(root, "", survey_node, &survey);
    read_unread(&survey);
    /* Only a cache: a small project is faster without, and a failure costs nothing but time. */
    if (first && (unread->len || !is_stored) && g_hash_table_size(revisions->files) > 100)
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
    g_autoptr(GPtrArray) unread = g_ptr_array_new_with_free_func(g_free);
    RevisionSurvey survey = {
        .ws = ws, .root = ws->layers[0]->real, .known = revisions->files, .unread = unread
    };
    if (node.st.st_mode)
        survey_node(&node, &survey);
    read_unread(&survey);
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

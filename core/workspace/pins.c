/* Keeps the view on the session's branch while the user is away. See branch-private.h.
 *
 * A file is pinned to the branch's commit if the user's commit has another version, or once they
 * touch it. Uncommitted work that the view had when they left stays in it until then, and for good
 * in a file that the agent has changed, since that change builds on it. */
#include "core/base/child.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/workspace/branch-private.h"
#include "core/workspace/git-index.h"

#define FACT_UNCOMMITTED "pinned-uncommitted"

/* A path that has several reasons gets the last of these. */
typedef enum {
    PIN_TOUCHED = 1, /* By the user. */
    PIN_SWITCHED,    /* The two commits differ there. */
    PIN_MOVED,       /* The session's branch has a new commit, which changes it. */
} PinReason;

/* What git keeps of an unfinished command of the user's. */
static const char *const under_way[] = { "MERGE_HEAD",   "MERGE_MSG",    "CHERRY_PICK_HEAD",
                                         "REVERT_HEAD",  "REBASE_HEAD",  "BISECT_LOG",
                                         "BISECT_START", "rebase-merge", "rebase-apply",
                                         "sequencer" };

typedef struct {
    Workspace *ws;
    const char *tip;
    DormantNews *news;
    char *folder, *index_file; /* Scratch space, and in it an index of `tip`. */
    GHashTable *folders;       /* Those that `tip` has; NULL until that index is made. */
    GHashTable *wanted;        /* PinReason, by path. */
    gboolean may_lack_files;   /* A folder of the user's has changed. */
    char *moved_folder;        /* The last one that came from elsewhere, with all in it. */
    GError **error;
} Pinning;

static GitIndex index_of(const Pinning *pinning)
{
    return (GitIndex){ pinning->ws->project->root, pinning->index_file };
}

static LedgerEntry *live_entry(const Workspace *ws, const char *path)
{
    LedgerEntry *entry = g_hash_table_lookup(ws->entries, path);

    return entry && entry->due != DUE_DROP ? entry : NULL;
}

/* One path */

static gboolean pin(Pinning *pinning, const char *path, const Version *version)
{
    Workspace *ws = pinning->ws;
    LedgerEntry *entry = live_entry(ws, path);
    gboolean was_in_conflict = entry && entry_in_conflict(entry);

    if (entry && entry->bulk)
        return TRUE;
    if (entry && version_equal(version, &entry->real)) {
        entry->real_stamp = STAMP_PINNED;
        entry->due = DUE_WRITE;
        ledger_save_entry(ws->ledger, entry);
        return TRUE;
    }
    if (!entry) {
        entry = entry_new(path);
        entry->base = entry->work = entry->shown = *version;
        entry->due = DUE_WRITE;
        g_hash_table_replace(ws->entries, entry->path, entry);
    }
    /* What the agent has staged or checked out stays. */
    if (classify_is_git(path) && !version_equal(&entry->work, &entry->base))
        entry->base = *version;
    entry->real = *version;
    entry->real_stamp = STAMP_PINNED;
    entry->due = DUE_WRITE;
    return sync_follow(ws, entry, was_in_conflict, pinning->news, pinning->error);
}

/* Whether it is pinned already. The user may have put a file where the view is to have none. */
static gboolean renew(Workspace *ws, const char *path)
{
    LedgerEntry *entry = live_entry(ws, path);

    if (!entry || !entry_is_pinned(entry))
        return FALSE;
    ViewLayer *layer = ws_layer(ws, &path);
    struct stat st;
    if (!entry->shown.mode && layer->ops->locate(layer, path, &st) == layer->real)
        entry->due = DUE_WRITE;
    return TRUE;
}

static gboolean capture(const Pinning *pinning, int root, const char *path, Version *version)
{
    const Store *store = &pinning->ws->store;

    return store_capture(store, root, path, TRUE, version, pinning->error) &&
           (!version_is_unread(version) ||
            store_keep_unread(store, root, path, version, pinning->error));
}

/* The index of the session's branch */

static void add_folders(GHashTable *folders, const char *path)
{
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));)
        g_hash_table_add(folders, g_strndup(path, slash - path));
}

/* It starts as the user's, whose times spare `git status` in the view from reading every file. */
static gboolean make_index(Pinning *pinning)
{
    GitIndex index = index_of(pinning);

    if (pinning->folders)
        return TRUE;
    if (!paths_remove_tree(pinning->folder, pinning->error) ||
        !paths_make_folder(pinning->folder, pinning->error))
        return FALSE;
    g_auto(Fd) git = tree_root(repository_git_dir(pinning->ws->repository));
    g_auto(Fd) folder = tree_root(pinning->folder);
    tree_copy_file(git, "index", folder, path_name(pinning->index_file));
    g_autoptr(GPtrArray) files =
        git_index_runs(&index,
                       CHILD_ARGV("-c", "core.splitIndex=false", "-c", "core.fsmonitor=", "-c",
                                  "core.hooksPath=/dev/null", "read-tree", "--reset", "-i",
                                  "--no-recurse-submodules", pinning->tip),
                       NULL, pinning->error)
            ? git_index_list(&index, CHILD_ARGV("ls-files", "-z"), NULL, pinning->error)
            : NULL;
    if (!files)
        return FALSE;
    pinning->folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < files->len; i++)
        add_folders(pinning->folders, files->pdata[i]);
    return TRUE;
}

/* Finding what to pin */

static void want(Pinning *pinning, const char *path, PinReason reason)
{
    if ((reason == PIN_MOVED || !renew(pinning->ws, path)) &&
        GPOINTER_TO_UINT(g_hash_table_lookup(pinning->wanted, path)) < reason)
        g_hash_table_insert(pinning->wanted, g_strdup(path), GUINT_TO_POINTER(reason));
}

static gboolean want_listed(Pinning *pinning, const GitIndex *index, const char *const *args,
                            PinReason reason)
{
    g_autoptr(GPtrArray) paths = git_index_list(index, args, NULL, pinning->error);

    for (guint i = 0; paths && i < paths->len; i++)
        want(pinning, paths->pdata[i], reason);
    return paths != NULL;
}

static gboolean want_differences(Pinning *pinning, const char *commit, PinReason reason)
{
    return !commit || !*commit || g_str_equal(commit, pinning->tip) ||
           want_listed(pinning, &(GitIndex){ .root = pinning->ws->project->root },
                       CHILD_ARGV("diff-tree", "-r", "-z", "--name-only", "--no-renames",
                                  "--ignore-submodules=all", commit, pinning->tip, "--"),
                       reason);
}

static gboolean want_touched(TreeNode *node, gpointer data)
{
    Pinning *pinning = data;
    Workspace *ws = pinning->ws;
    gint64 seen_ns = ws->branch->seen_ns;
    gboolean came_along = pinning->moved_folder && path_within(node->path, pinning->moved_folder);
    gboolean is_new = came_along || tree_changed_since(&node->st, seen_ns);

    if (!S_ISDIR(node->st.st_mode)) {
        if (is_new && (S_ISREG(node->st.st_mode) || S_ISLNK(node->st.st_mode)) &&
            classify(ws, node->path, FALSE) == PATH_SOURCE)
            want(pinning, node->path, PIN_TOUCHED);
        return FALSE;
    }
    /* A checkout leaves the files of a submodule alone, so the view follows the user there. */
    g_autofree char *git = path_join(node->name, ".git");
    struct stat st;
    if (classify(ws, node->path, TRUE) != PATH_SOURCE || tree_stat(node->parent, git, &st))
        return FALSE;
    pinning->may_lack_files |= is_new;
    /* A move changes the ctime of a folder, but neither its mtime nor anything inside it. */
    if (is_new && !came_along && time_ns(node->st.st_mtim) < seen_ns) {
        text_assign(&pinning->moved_folder, node->path);
    }
    return TRUE;
}

static gboolean want_users_edits(Pinning *pinning)
{
    const Workspace *ws = pinning->ws;
    GitIndex index = index_of(pinning);
    struct stat root;

    tree_stat(ws->layers[0]->real, "", &root);
    pinning->may_lack_files = tree_changed_since(&root, ws->branch->seen_ns);
    tree_walk(ws->layers[0]->real, "", want_touched, pinning);
    return !pinning->may_lack_files ||
           (make_index(pinning) &&
            want_listed(pinning, &index,
                        CHILD_ARGV("-c", "core.fsmonitor=", "diff-files", "-z", "--name-only",
                                   "--diff-filter=D", "--ignore-submodules=all"),
                        PIN_TOUCHED));
}

/* An untracked file that the agent has changed is in no list of git's when the user removes it. */
static void want_removed_base(gpointer path, gpointer data, gpointer pinning)
{
    Workspace *ws = ((Pinning *)pinning)->ws;
    const LedgerEntry *entry = data;
    struct stat st;

    if (!entry_is_pinned(entry) && version_is_file(&entry->real) && !classify_is_git(path) &&
        (!tree_stat(ws->layers[0]->real, path, &st) || S_ISDIR(st.st_mode)) &&
        classify(ws, path, FALSE) == PATH_SOURCE) {
        g_autofree char *owner = repository_owner(ws->repository, path);
        if (!*owner)
            want(pinning, path, PIN_TOUCHED);
    }
}

/* Pinning files */

static gboolean pin_folders(Pinning *pinning, const GPtrArray *paths)
{
    g_autoptr(GHashTable) above = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GHashTableIter iter;
    gpointer path;

    for (guint i = 0; i < paths->len; i++)
        add_folders(above, paths->pdata[i]);
    g_hash_table_iter_init(&iter, above);
    while (g_hash_table_iter_next(&iter, &path, NULL)) {
        const LedgerEntry *entry = live_entry(pinning->ws, path);
        Version folder = { .mode = g_hash_table_contains(pinning->folders, path) ? S_IFDIR : 0 };
        gboolean is_file = g_hash_table_contains(pinning->wanted, path) ||
                           (entry && entry_is_pinned(entry) && version_is_file(&entry->real));
        gboolean is_done = entry && entry_is_pinned(entry) && folder.mode && entry->real.mode;
        if (!is_file && !is_done && !pin(pinning, path, &folder))
            return FALSE;
    }
    return TRUE;
}

static gboolean pin_file(Pinning *pinning, int files, const char *path)
{
    Workspace *ws = pinning->ws;
    const LedgerEntry *entry = live_entry(ws, path);
    PinReason reason = GPOINTER_TO_UINT(g_hash_table_lookup(pinning->wanted, path));
    Version version;

    if (!capture(pinning, files, path, &version))
        return FALSE;
    gboolean is_alike = entry && version_is_file(&version) && version_alike(&version, &entry->real);
    gboolean builds_on_it = entry && reason == PIN_TOUCHED && entry_is_pending(entry) &&
                            store_has(&ws->store, &entry->real);
    if (builds_on_it && !is_alike)
        pins_note_uncommitted(ws, path);
    if (builds_on_it || (is_alike && store_has(&ws->store, &entry->real)))
        version = entry->real;
    return pin(pinning, path, &version);
}

static gboolean pin_wanted(Pinning *pinning)
{
    g_autofree char *folder = g_build_filename(pinning->folder, "files", NULL);
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    GitIndex index = index_of(pinning);
    GHashTableIter iter;
    gpointer path;

    g_hash_table_iter_init(&iter, pinning->wanted);
    while (g_hash_table_iter_next(&iter, &path, NULL))
        g_ptr_array_add(paths, path);
    if (!paths->len)
        return TRUE;
    if (!make_index(pinning) || !paths_remove_tree(folder, pinning->error) ||
        !paths_make_folder(folder, pinning->error) ||
        !git_index_export(&index, paths, folder, pinning->error))
        return FALSE;
    g_auto(Fd) files = tree_root(folder);
    for (guint i = 0; i < paths->len; i++)
        if (!pin_file(pinning, files, paths->pdata[i]))
            return FALSE;
    if (!pin_folders(pinning, paths))
        return FALSE;
    g_hash_table_remove_all(pinning->wanted);
    classify_forget(pinning->ws); /* A .gitignore may be among them. */
    return TRUE;
}

/* Pinning git's state */

/* The path of the entry for a file of this worktree's git folder. */
static char *git_path(const Workspace *ws, const char *name)
{
    const ViewLayer *layer = ws->layers[ws->layer_count - 1];
    const char *inside = repository_git_dir(ws->repository) + strlen(layer->real_path);
    g_autofree char *path = path_join(inside + (*inside == '/'), name);

    return ws_path(ws, layer, path);
}

static gboolean pin_git_file(Pinning *pinning, int root, const char *name)
{
    g_autofree char *path = git_path(pinning->ws, name);
    Version version;

    return capture(pinning, root, name, &version) && pin(pinning, path, &version);
}

typedef struct {
    Pinning *pinning;
    int root;
    gboolean ok;
} GitWalk;

static gboolean pin_git_node(TreeNode *node, gpointer data)
{
    GitWalk *walk = data;

    walk->ok = walk->ok && pin_git_file(walk->pinning, walk->root, node->path);
    return walk->ok;
}

static gboolean copy_node(TreeNode *node, gpointer folder)
{
    tree_copy_file(node->parent, node->name, *(int *)folder, node->name);
    return FALSE;
}

/* With reftable, HEAD is a row in a table that only git can write. It does so in a copy. */
static gboolean pin_reftable(Pinning *pinning, int git)
{
    const Workspace *ws = pinning->ws;
    g_autofree char *folder = g_build_filename(pinning->folder, "git", NULL);
    g_autofree char *option = g_strconcat("--git-dir=", folder, NULL);
    g_auto(Fd) common = tree_root(repository_common_dir(ws->repository));

    if (!paths_make_folder(folder, pinning->error))
        return FALSE;
    g_auto(Fd) root = tree_root(folder);
    g_auto(Fd) tables = tree_make_folder(root, "reftable");
    g_auto(Fd) objects = tree_make_folder(root, "objects");
    g_auto(Fd) references = tree_make_folder(root, "refs");
    tree_copy_file(git, "HEAD", root, "HEAD");
    tree_copy_file(common, "config", root, "config");
    tree_walk(git, "reftable", copy_node, &tables);
    GitWalk walk = { pinning, root,
                     git_index_runs(&(GitIndex){ .root = folder },
                                    CHILD_ARGV(option, "-c", "core.logAllRefUpdates=false", "-c",
                                               "core.hooksPath=/dev/null", "symbolic-ref", "HEAD",
                                               ws->branch->ref),
                                    NULL, pinning->error) };
    tree_walk(root, "reftable", pin_git_node, &walk);
    return walk.ok;
}

static gboolean pin_head_and_index(Pinning *pinning, int git)
{
    g_autofree char *file = g_build_filename(pinning->folder, "HEAD", NULL);
    g_autofree char *text = g_strdup_printf("ref: %s\n", pinning->ws->branch->ref);
    struct stat st;

    if (!make_index(pinning) || !paths_write(file, text, pinning->error))
        return FALSE;
    g_auto(Fd) folder = tree_root(pinning->folder);
    if (tree_stat(git, "HEAD", &st))
        fchmodat(folder, "HEAD", st.st_mode & ACCESSPERMS, 0);
    return pin_git_file(pinning, folder, "index") &&
           (tree_stat(git, "reftable", &st) ? pin_reftable(pinning, git)
                                            : pin_git_file(pinning, folder, "HEAD"));
}

static gboolean hide_git_node(TreeNode *node, gpointer data)
{
    GitWalk *walk = data;
    g_autofree char *path = git_path(walk->pinning->ws, node->path);

    walk->ok =
        walk->ok && (renew(walk->pinning->ws, path) || pin(walk->pinning, path, &(Version){ 0 }));
    return walk->ok;
}

static gboolean pin_git_state(Pinning *pinning)
{
    const SessionBranch *branch = pinning->ws->branch;
    g_auto(Fd) git = tree_root(repository_git_dir(pinning->ws->repository));
    g_autofree char *index = git_path(pinning->ws, "index");
    GitWalk walk = { .pinning = pinning };

    walk.ok = (renew(pinning->ws, index) && g_str_equal(branch->tip, pinning->tip)) ||
              pin_head_and_index(pinning, git);
    for (gsize i = 0; walk.ok && i < G_N_ELEMENTS(under_way); i++) {
        TreeNode node = { .path = under_way[i] };
        if (tree_stat(git, node.path, &node.st) && hide_git_node(&node, &walk))
            tree_walk(git, node.path, hide_git_node, &walk);
    }
    return walk.ok;
}

gboolean pins_update(Workspace *ws, const char *tip, const char *head, DormantNews *news,
                     GError **error)
{
    g_autofree char *folder = g_build_filename(ws->folder, "pinning", NULL);
    g_autofree char *index_file = g_build_filename(folder, "index", NULL);
    g_autoptr(GHashTable) wanted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Pinning pinning = { .ws = ws,
                        .tip = tip,
                        .news = news,
                        .folder = folder,
                        .index_file = index_file,
                        .wanted = wanted };

    /* A commit that was rebased away may have been collected, and then the other lists must do. */
    want_differences(&pinning, ws->branch->tip, PIN_MOVED);
    pinning.error = error;
    gboolean ok = want_differences(&pinning, head, PIN_SWITCHED) && pin_wanted(&pinning) &&
                  want_users_edits(&pinning);
    if (ok && pinning.may_lack_files)
        g_hash_table_foreach(ws->entries, want_removed_base, &pinning);
    ok = ok && pin_wanted(&pinning) && pin_git_state(&pinning);
    g_clear_pointer(&pinning.folders, g_hash_table_unref);
    g_free(pinning.moved_folder);
    paths_remove_tree(folder, NULL);
    return ok;
}

/* Letting go */

static void release(gpointer path, gpointer value, gpointer data)
{
    LedgerEntry *entry = value;
    Workspace *ws = data;

    if (!entry_is_pinned(entry))
        return;
    entry->real_stamp = STAMP_UNKNOWN;
    /* A folder stays in the view for as long as anything in it does. */
    if (version_equal(&entry->work, &entry->base) ||
        (S_ISDIR(entry->work.mode) && !entry->base.mode)) {
        sync_drop(ws, entry);
        return;
    }
    if (ws->layers[0]->ops == &copy_ops && !classify_is_git(path))
        copy_mark_changed(ws->layers[0], path);
    ledger_save_entry(ws->ledger, entry);
}

void pins_release(Workspace *ws)
{
    g_hash_table_foreach(ws->entries, release, ws);
    ledger_set(ws->ledger, FACT_UNCOMMITTED, "");
}

void pins_renew_git_state(Workspace *ws)
{
    g_autofree char *index = git_path(ws, "index");
    LedgerEntry *entry = g_hash_table_lookup(ws->entries, index);

    if (entry)
        release(index, entry, ws);
}

/* Questions */

void pins_note_uncommitted(Workspace *ws, const char *path)
{
    ledger_set(ws->ledger, FACT_UNCOMMITTED, path);
}

char *pins_uncommitted(Workspace *ws)
{
    g_autofree char *path = ledger_get(ws->ledger, FACT_UNCOMMITTED);

    return path && *path ? g_steal_pointer(&path) : NULL;
}

gboolean pins_committed(Workspace *ws, const char *tip, const char *path, Version *version)
{
    g_autofree char *owner = repository_owner(ws->repository, path);
    g_autofree char *object = g_strconcat(tip, ":", path, NULL);
    CommittedFile file;

    *version = (Version){ 0 };
    repository_stand_at(ws->repository, ws->branch->ref, tip);
    if (*owner || repository_committed(ws->repository, path, &file) != HEAD_READ)
        return FALSE;
    if (!file.mode)
        return TRUE;
    GString *text = checkout_ask(repository_checkout(ws->repository),
                                 CHILD_ARGV("cat-file", "--filters", object), NULL);
    g_autoptr(GBytes) content = text ? g_string_free_to_bytes(text) : NULL;
    return content &&
           store_add(&ws->store, content, S_ISLNK(file.mode) ? S_IFLNK | ACCESSPERMS : file.mode,
                     version, NULL);
}

int pins_real_root(const Workspace *ws, const char *path)
{
    const LedgerEntry *entry = g_hash_table_lookup(ws->entries, path);
    SessionBranch *branch = ws->branch;

    if (!entry || !entry_is_pinned(entry))
        return ws->layers[0]->real;
    if (branch->originals < 0)
        branch->originals = tree_make_folder(ws->home, "originals");
    g_autofree char *above = path_parent(path);
    g_auto(Fd) parent = tree_make_folder(branch->originals, above);
    return version_is_file(&entry->real) && paths_remove_at(parent, path_name(path)) &&
                   store_extract(&ws->store, &entry->real, parent, path_name(path))
               ? branch->originals
               : -1;
}

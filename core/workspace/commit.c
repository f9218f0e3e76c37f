/* Commits what was accepted with the user's own git, so their hooks, name and signing key apply.
 *
 * The accepted edits are replayed on HEAD in an index of our own, which keeps the user's staged
 * and unstaged work out of the commit. Then they are replayed on the user's index, which would
 * otherwise seem to take the commit back. */
#include "core/base/child.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/workspace/private.h"

typedef struct {
    Workspace *ws;
    GPtrArray *edits; /* Oldest first. */
    GPtrArray *paths; /* Of those, each once. */
    char *folder;     /* Scratch space. */
} CommitJob;

/* Returns all that git printed. `index` is NULL for the user's; `paths` may be. */
static char *git(const CommitJob *commit, const char *index, const char *const *args,
                 const GPtrArray *paths, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_auto(GStrv) environment = g_get_environ();

    g_strv_builder_add(builder, "git");
    g_strv_builder_addv(builder, (const char **)args);
    for (guint i = 0; paths && i < paths->len; i++)
        g_strv_builder_add(builder, paths->pdata[i]);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    if (index)
        environment = g_environ_setenv(environment, "GIT_INDEX_FILE", index, TRUE);
    ChildSpec spec = { .argv = (const char *const *)argv,
                       .folder = commit->ws->project->root,
                       .environment = (const char *const *)environment };
    g_autoptr(ChildResult) result = child_run(&spec, NULL, error);
    if (!result)
        return NULL;
    g_autofree char *both = g_strconcat(result->out->str, result->err->str, NULL);
    g_autofree char *said = g_utf8_make_valid(g_strstrip(both), -1);
    if (result->code == 0)
        return g_steal_pointer(&said);
    error_set(error, BELAY_ERROR_FAILED, "git did not commit: %s", said);
    return NULL;
}

static gboolean git_runs(const CommitJob *commit, const char *index, const char *const *args,
                         const GPtrArray *paths, GError **error)
{
    g_autofree char *said = git(commit, index, args, paths, error);

    return said != NULL;
}

/* git keeps no permissions but "executable", so the others must not look like a change. */
static Version as_git_has_it(Version version)
{
    version.mode = version_git_mode(&version);
    return version;
}

static gboolean replay_path(const CommitJob *commit, int tree, const char *path, GError **error)
{
    Workspace *ws = commit->ws;
    MergeResult merged = { .clean = TRUE };
    Version start, real;

    if (!store_capture(&ws->store, tree, path, TRUE, &start, error) ||
        !store_capture(&ws->store, ws->layers[0]->real, path, FALSE, &real, error))
        return FALSE;
    if (version_alike(&start, &real))
        return TRUE; /* The user has committed or staged it already. */
    merged.version = as_git_has_it(start);
    for (guint i = 0; i < commit->edits->len && merged.clean; i++) {
        const LedgerEdit *edit = commit->edits->pdata[i];
        Version sides[] = { as_git_has_it(edit->before.work), merged.version,
                            as_git_has_it(edit->after.work) };
        if (g_str_equal(edit->path, path) &&
            !merge_versions(&ws->store, &sides[0], &sides[1], &sides[2], OVERLAP_MARK, &merged,
                            error))
            return FALSE;
    }
    if (!merged.clean)
        return error_set(error, BELAY_ERROR_CONFLICT,
                         "Nothing was committed: what was accepted in %s builds on your own "
                         "uncommitted work. Commit that file yourself, then the rest here.",
                         path);
    g_autofree char *above = path_parent(path);
    g_auto(Fd) parent =
        version_is_file(&merged.version) ? tree_make_folder(tree, above) : tree_folder(tree, above);
    if (version_is_file(&start) || version_is_file(&merged.version))
        tree_erase(parent, path_name(path));
    return !version_is_file(&merged.version) ||
           sync_extract(ws, path, &merged.version, parent, path_name(path)) ||
           error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot prepare %s for the commit", path);
}

/* Going through files lets git apply its line-end rules and filters in both directions. */
static gboolean replay(const CommitJob *commit, const char *index, GError **error)
{
    g_autofree char *folder = g_build_filename(commit->folder, index ? "head" : "staged", NULL);
    g_autofree char *prefix = g_strdup_printf("--prefix=%s/", folder);
    g_autofree char *work_tree = g_strdup_printf("--work-tree=%s", folder);
    const char *const check_out[] = { "checkout-index", "--quiet", prefix, "--", NULL };
    const char *const update[] = { work_tree,   "update-index", "--add", "--remove",
                                   "--replace", "--",           NULL };

    if (!paths_make_folder(folder, error))
        return FALSE;
    git_runs(commit, index, check_out, commit->paths, NULL); /* New files make it fail. */
    g_auto(Fd) tree = tree_root(folder);
    for (guint i = 0; i < commit->paths->len; i++)
        if (!replay_path(commit, tree, commit->paths->pdata[i], error))
            return FALSE;
    return git_runs(commit, index, update, commit->paths, error);
}

/* Lists the paths to commit, and returns those in submodules. Ignored files are left out. */
static GPtrArray *gather(CommitJob *commit)
{
    Workspace *ws = commit->ws;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *elsewhere = g_ptr_array_new();

    for (guint i = 0; i < commit->edits->len; i++) {
        char *path = ((LedgerEdit *)commit->edits->pdata[i])->path;
        g_autofree char *owner = repository_owner(ws->repository, path);
        if (g_hash_table_add(seen, path) && classify(ws, path, FALSE) == PATH_SOURCE)
            g_ptr_array_add(*owner ? elsewhere : commit->paths, path);
    }
    return elsewhere;
}

static gboolean can_commit(const CommitJob *commit, const char *message, GError **error)
{
    static const char *const under_way[] = { "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD" };
    const char *git_dir = repository_git_dir(commit->ws->repository);

    if (!git_dir)
        return error_set(error, BELAY_ERROR_USAGE, "This project is not a git repository.");
    if (text_is_blank(message))
        return error_set(error, BELAY_ERROR_USAGE, "A commit needs a message.");
    for (gsize i = 0; i < G_N_ELEMENTS(under_way); i++) {
        g_autofree char *file = g_build_filename(git_dir, under_way[i], NULL);
        if (g_file_test(file, G_FILE_TEST_EXISTS))
            return error_set(error, BELAY_ERROR_CONFLICT,
                             "git is in the middle of a merge. Finish that, then commit.");
    }
    return commit->paths->len ||
           error_set(error, BELAY_ERROR_NOT_FOUND,
                     "Nothing accepted is waiting for a commit in this repository.");
}

static char *make_commit(const CommitJob *commit, const char *message, GError **error)
{
    g_autofree char *index = g_build_filename(commit->folder, "index", NULL);
    const char *const verify[] = { "rev-parse", "--verify", "--quiet", "HEAD", NULL };
    gboolean has_head = git_runs(commit, NULL, verify, NULL, NULL);
    const char *const read_head[] = { "read-tree", has_head ? "HEAD" : "--empty", NULL };

    if (!paths_remove_tree(commit->folder, error) || !paths_make_folder(commit->folder, error) ||
        !git_runs(commit, index, read_head, NULL, error) || !replay(commit, index, error))
        return NULL;
    return git(commit, index, (const char *const[]){ "commit", "--message", message, NULL }, NULL,
               error);
}

char *workspace_commit(Workspace *ws, const char *message, GError **error)
{
    if (!sync_refresh(ws, error))
        return NULL;
    g_autoptr(GPtrArray) edits = ledger_edits(ws->ledger, EDITS_OF_KIND, EDIT_ACCEPT);
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    g_autofree char *folder = g_build_filename(ws->folder, "commit", NULL);
    CommitJob commit = { ws, edits, paths, folder };
    g_autoptr(GPtrArray) elsewhere = gather(&commit);
    g_autofree char *said =
        can_commit(&commit, message, error) ? make_commit(&commit, message, error) : NULL;
    if (!said)
        return NULL;

    GString *report = g_string_new(said);
    g_autofree char *left = text_join(elsewhere, ", ");
    if (!replay(&commit, NULL, NULL))
        g_string_append(report, "\nYour index is as it was, without this commit: see git status.");
    if (*left)
        g_string_append_printf(report, "\nLeft for you to commit in their submodules: %s", left);
    for (guint i = 0; i < edits->len; i++) {
        ((LedgerEdit *)edits->pdata[i])->kind = EDIT_COMMITTED;
        ledger_save_edit(ws->ledger, edits->pdata[i]);
    }
    if (!ledger_commit(ws->ledger, NULL))
        sync_abort(ws); /* The next commit finds these edits in HEAD already. */
    paths_remove_tree(folder, NULL);
    return g_string_free(report, FALSE);
}

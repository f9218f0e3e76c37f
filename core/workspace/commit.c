/* Commits what was accepted with the user's own git, so their hooks, name and signing key apply.
 *
 * The accepted edits are replayed on HEAD in an index of our own, which keeps the user's staged
 * and unstaged work out of the commit. Then the user's index gets what was committed, since it
 * would otherwise seem to take the commit back. */
#include "core/base/child.h"
#include "core/base/paths.h"
#include "core/base/string-list.h"
#include "core/base/text.h"
#include "core/workspace/git-index.h"
#include "core/workspace/private.h"

typedef struct {
    Workspace *ws;
    GPtrArray *edits;    /* Oldest first. */
    GPtrArray *paths;    /* Of those, each once. */
    char *folder;        /* Scratch space. */
    char *parent;        /* The commit that HEAD named before, or the empty tree. */
    GPtrArray *mended;   /* Those of `paths` that a hook changed before it refused. */
    GPtrArray *repairs;  /* LedgerEdit: what changed since git refused this commit; or NULL. */
    GPtrArray *partial;  /* Those of `paths` whose real file has more in it; or NULL. */
    gboolean is_pending; /* The real files do not have the edits. */
} CommitJob;

/* git keeps no permissions but "executable", so the others must not look like a change. */
static Version as_git_has_it(Version version)
{
    version.mode = version_git_mode(&version);
    return version;
}

static gboolean merge_edits(Workspace *ws, const GPtrArray *edits, const char *path,
                            MergeResult *merged, GError **error)
{
    for (guint i = 0; edits && i < edits->len && merged->clean; i++) {
        const LedgerEdit *edit = edits->pdata[i];
        Version sides[] = { as_git_has_it(edit->before.work), merged->version,
                            as_git_has_it(edit->after.work) };
        if (g_str_equal(edit->path, path) &&
            !merge_versions(&ws->store, &sides[0], &sides[1], &sides[2], OVERLAP_MARK, merged,
                            error))
            return FALSE;
    }
    return TRUE;
}

static gboolean replay_path(const CommitJob *commit, int tree, const char *path, GError **error)
{
    Workspace *ws = commit->ws;
    MergeResult merged = { .clean = TRUE };
    Version start, real;

    if (!store_capture(&ws->store, tree, path, TRUE, &start, error) ||
        !store_capture(&ws->store, ws->layers[0]->real, path, FALSE, &real, error))
        return FALSE;
    if (!commit->is_pending && version_alike(&start, &real))
        return TRUE; /* The user has committed or staged it already. */
    /* A file that git takes to be unchanged may have other line ends than a checkout gives it. */
    const LedgerEntry *entry = commit->is_pending ? g_hash_table_lookup(ws->entries, path) : NULL;
    gboolean is_clean =
        entry && !entry_is_pinned(entry) && repository_looks_clean(ws->repository, path);
    merged.version = as_git_has_it(is_clean ? entry->real : start);
    if (!merge_edits(ws, commit->edits, path, &merged, error) ||
        !merge_edits(ws, commit->repairs, path, &merged, error))
        return FALSE;
    if (!merged.clean && commit->is_pending)
        return error_set(error, BELAY_ERROR_CONFLICT,
                         "Nothing was committed: the change to %s builds on your own uncommitted "
                         "work. Commit that first, or name the other files.",
                         path);
    if (!merged.clean)
        return error_set(error, BELAY_ERROR_CONFLICT,
                         "Nothing was committed: what was accepted in %s builds on your own "
                         "uncommitted work. Commit that file yourself, then the rest here.",
                         path);
    if (commit->partial && !version_alike(&merged.version, &real))
        string_list_add_once(commit->partial, path);
    g_autofree char *above = path_parent(path);
    g_auto(Fd) parent =
        version_is_file(&merged.version) ? tree_make_folder(tree, above) : tree_folder(tree, above);
    if (version_is_file(&start) || version_is_file(&merged.version))
        paths_remove_at(parent, path_name(path));
    return !version_is_file(&merged.version) ||
           sync_extract(ws, path, &merged.version, parent, path_name(path)) ||
           error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot prepare %s for the commit", path);
}

/* Going through files lets git apply its line-end rules and filters in both directions. */
static gboolean replay(const CommitJob *commit, const GitIndex *index, const GPtrArray *paths,
                       GError **error)
{
    g_autofree char *folder = g_build_filename(commit->folder, "files", NULL);

    if (!paths_remove_tree(folder, error) || !paths_make_folder(folder, error) ||
        !git_index_export(index, paths, folder, error))
        return FALSE;
    g_auto(Fd) tree = tree_root(folder);
    for (guint i = 0; i < paths->len; i++)
        if (!replay_path(commit, tree, paths->pdata[i], error))
            return FALSE;
    return git_index_import(index, paths, folder, error);
}

gboolean commit_stage_edits(Workspace *ws, const GitIndex *index, const char *folder,
                            GPtrArray *edits, GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    CommitJob commit = { .ws = ws, .edits = edits, .folder = (char *)folder, .is_pending = TRUE };

    /* Deletions go first, since a file may take the place of their folder. */
    for (guint i = 0; i < edits->len; i++) {
        const LedgerEdit *edit = edits->pdata[i];
        g_ptr_array_insert(paths, version_is_file(&edit->after.work) ? -1 : 0, edit->path);
    }
    return replay(&commit, index, paths, error);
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

static char *find_parent(const GitIndex *index, GError **error)
{
    g_autoptr(GString) id = git_index_run(
        index, CHILD_ARGV("rev-parse", "--verify", "--quiet", "HEAD"), NULL, NULL, NULL);

    if (!id)
        id = git_index_run(index, CHILD_ARGV("hash-object", "-t", "tree", "--stdin"), NULL, NULL,
                           error);
    return id ? g_strdup(g_strstrip(id->str)) : NULL;
}

/* Hooks that reformat */

/* The real version of each path; NULL if one cannot be stored. */
static Version *capture_real(const CommitJob *commit, GError **error)
{
    g_autofree Version *versions = g_new0(Version, commit->paths->len);

    for (guint i = 0; i < commit->paths->len; i++)
        if (!store_capture(&commit->ws->store, commit->ws->layers[0]->real, commit->paths->pdata[i],
                           TRUE, &versions[i], error))
            return NULL;
    return g_steal_pointer(&versions);
}

/* What the hook did to a real file becomes part of the last accept of that file, so that this try
 * and any later one commit the mended text. */
static gboolean adopt_mending(CommitJob *commit, char *path, const Version *before,
                              const Version *after)
{
    Workspace *ws = commit->ws;

    for (guint i = commit->edits->len; i-- > 0;) {
        LedgerEdit *edit = commit->edits->pdata[i];
        MergeResult merged;
        if (!g_str_equal(edit->path, path))
            continue;
        if (!merge_versions(&ws->store, before, &edit->after.work, after, OVERLAP_OURS, &merged,
                            NULL) ||
            version_equal(&merged.version, &edit->after.work))
            return FALSE;
        edit->after.work = merged.version;
        ledger_save_edit(ws->ledger, edit);
        if (!g_ptr_array_find(commit->mended, path, NULL))
            g_ptr_array_add(commit->mended, path);
        return TRUE;
    }
    return FALSE;
}

/* Returns whether a hook has changed any of the files. `after` is NULL if they cannot be read. */
static gboolean adopt_mendings(CommitJob *commit, const Version *before, const Version *after)
{
    gboolean any = FALSE;

    for (guint i = 0; after && i < commit->paths->len; i++)
        if (version_is_file(&after[i]) && !version_equal(&before[i], &after[i]))
            any |= adopt_mending(commit, commit->paths->pdata[i], &before[i], &after[i]);
    return any && (ledger_commit(commit->ws->ledger, NULL) || sync_abort(commit->ws));
}

/* The user's answer to a hook
 *
 * Whoever edits a file that git has just refused, and commits again, means that edit to be in the
 * commit. What the file held of their own before the refusal still stays out. belay cannot see who
 * writes a file, so it forgets the refusal at any sign that git or an accept may have. */

/* A file that each accept or take-back in the project fills with new random text. */
static char *accept_stamp_path(const Workspace *ws)
{
    return g_build_filename(ws->project->state_dir, "last-accept", NULL);
}

static char *describe_surroundings(const Workspace *ws)
{
    g_autofree char *head = repository_head(ws->repository), *path = accept_stamp_path(ws);
    g_autofree char *stash = checkout_commit_of(repository_checkout(ws->repository), "refs/stash");
    g_autofree char *stamp = NULL;

    g_file_get_contents(path, &stamp, NULL, NULL);
    return g_strdup_printf("%s\n%s\n%s", head, stash ? stash : "", stamp ? stamp : "");
}

static void forget_outdated_refusal(Workspace *ws)
{
    g_autofree char *now = ws->refused_files ? describe_surroundings(ws) : NULL;

    if (g_strcmp0(now, ws->refused_at) != 0)
        g_clear_pointer(&ws->refused_files, g_hash_table_unref);
}

static void note_surroundings(Workspace *ws)
{
    g_free(ws->refused_at);
    ws->refused_at = ws->refused_files ? describe_surroundings(ws) : NULL;
}

/* This session knows which files it writes, so its own refusal still counts for the others. */
gboolean commit_note_apply(Workspace *ws, const GPtrArray *edits, GError **error)
{
    g_autofree char *path = accept_stamp_path(ws), *stamp = g_uuid_string_random();

    forget_outdated_refusal(ws);
    for (guint i = 0; ws->refused_files && i < edits->len; i++)
        g_hash_table_remove(ws->refused_files, ((LedgerEdit *)edits->pdata[i])->path);
    if (!paths_write(path, stamp, error))
        return FALSE;
    note_surroundings(ws);
    return TRUE;
}

/* Keeps each file as `real` (may be NULL) has it, unless a refusal that still counts has. */
static void note_refusal(const CommitJob *commit, const Version *real)
{
    if (!commit->ws->refused_files)
        commit->ws->refused_files = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, edit_free);
    for (guint i = 0; real && i < commit->paths->len; i++) {
        const char *path = commit->paths->pdata[i];
        if (g_hash_table_contains(commit->ws->refused_files, path))
            continue;
        LedgerEdit *edit = edit_new(path);
        edit->before.work = real[i];
        g_hash_table_insert(commit->ws->refused_files, edit->path, edit);
    }
    note_surroundings(commit->ws);
}

static void find_repairs(CommitJob *commit)
{
    Workspace *ws = commit->ws;

    g_ptr_array_set_size(commit->repairs, 0);
    forget_outdated_refusal(ws);
    for (guint i = 0; ws->refused_files && i < commit->paths->len; i++) {
        LedgerEdit *edit = g_hash_table_lookup(ws->refused_files, commit->paths->pdata[i]);
        if (edit &&
            store_capture(&ws->store, ws->layers[0]->real, edit->path, TRUE, &edit->after.work,
                          NULL) &&
            !version_equal(&edit->before.work, &edit->after.work))
            g_ptr_array_add(commit->repairs, edit);
    }
}

static char *name_repairs(const CommitJob *commit)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();

    for (guint i = 0; i < commit->repairs->len; i++)
        g_ptr_array_add(paths, ((LedgerEdit *)commit->repairs->pdata[i])->path);
    g_ptr_array_sort(paths, text_compare);
    return text_join(paths, ", ");
}

/* A hook may complain of a line that the user's file no longer has. */
static void explain_refusal(const CommitJob *commit, GError *refusal)
{
    g_autofree char *partial = text_join(commit->partial, ", ");

    if (!*partial)
        return;
    g_autofree char *said = g_strchomp(refusal->message);
    refusal->message =
        g_strdup_printf("%s\nThis commit leaves out the other changes to %s.", said, partial);
}

/* Committing */

/* Makes `index` HEAD with the edits. */
static gboolean stage(CommitJob *commit, const GitIndex *index, GError **error)
{
    g_clear_pointer(&commit->parent, g_free);
    if (!paths_remove_tree(commit->folder, error) || !paths_make_folder(commit->folder, error) ||
        !(commit->parent = find_parent(index, error)))
        return FALSE;
    find_repairs(commit);
    return git_index_runs(index, CHILD_ARGV("read-tree", commit->parent), NULL, error) &&
           replay(commit, index, commit->paths, error);
}

/* Returns all that git printed. After a failure, `mended` says whether to try again. */
static GString *try_commit(CommitJob *commit, const char *message, gboolean *mended, GError **error)
{
    g_autofree char *file = g_build_filename(commit->folder, "index", NULL);
    GitIndex index = { commit->ws->project->root, file };
    g_autoptr(GString) messages = g_string_new(NULL);

    g_ptr_array_set_size(commit->partial, 0);
    if (!stage(commit, &index, error))
        return NULL;
    g_autofree Version *before = capture_real(commit, error);
    g_autofree char *head = before ? find_parent(&index, error) : NULL;
    if (!head)
        return NULL;
    /* Our index would take back whatever was committed while the filters ran. */
    if (!g_str_equal(head, commit->parent)) {
        error_set(error, BELAY_ERROR_CONFLICT,
                  "Nothing was committed: HEAD moved meanwhile. Try again.");
        return NULL;
    }
    GString *said =
        git_index_run(&index, CHILD_ARGV("commit", "--message", message), NULL, messages, error);
    *mended = FALSE;
    if (said)
        return g_string_append(said, messages->str);
    g_autofree Version *after = capture_real(commit, NULL);
    *mended = adopt_mendings(commit, before, after);
    note_refusal(commit, after);
    if (error && *error)
        explain_refusal(commit, *error);
    return NULL;
}

static char *make_commit(CommitJob *commit, const char *message, GError **error)
{
    gboolean mended = FALSE;
    g_autoptr(GString) said = try_commit(commit, message, &mended, error);

    if (mended) {
        g_clear_error(error);
        said = try_commit(commit, message, &mended, error);
    }
    return said ? g_utf8_make_valid(g_strstrip(said->str), -1) : NULL;
}

/* Each path that the commit changed, by a hook's doing too, gets the committed entry. Where the
 * user had staged work of their own, the accepted edits are merged with that instead. */
static gboolean update_users_index(const CommitJob *commit)
{
    GitIndex index = { .root = commit->ws->project->root };
    g_autoptr(GPtrArray) staged = git_index_list(
        &index, CHILD_ARGV("diff-index", "--cached", "--name-only", "-z", commit->parent, "--"),
        NULL, NULL);
    /* Two parts for each path: ":OLD-MODE MODE OLD-ID ID STATUS", and the path. */
    g_autoptr(GPtrArray) changes = git_index_list(
        &index, CHILD_ARGV("diff-tree", "-r", "-z", commit->parent, "HEAD", "--"), NULL, NULL);
    g_autoptr(GString) entries = g_string_new(NULL);
    g_autoptr(GPtrArray) shared = g_ptr_array_new();

    if (!staged || !changes)
        return FALSE;
    for (guint i = 0; i + 1 < changes->len; i += 2) {
        g_auto(GStrv) fields = g_strsplit(changes->pdata[i], " ", -1);
        char *path = changes->pdata[i + 1];
        if (g_strv_length(fields) < 4)
            return FALSE;
        if (string_list_has(staged, path))
            g_ptr_array_add(shared, path);
        else
            g_string_append_printf(entries, "%s %s\t%s%c", fields[1], fields[3], path, '\0');
    }
    return (!shared->len || replay(commit, &index, shared, NULL)) &&
           git_index_runs(&index, CHILD_ARGV("update-index", "-z", "--index-info"), entries, NULL);
}

gboolean workspace_rehearse_commit(Workspace *ws, GError **error)
{
    g_autoptr(GPtrArray) edits = ledger_edits(ws->ledger, EDITS_OF_KIND, EDIT_ACCEPT);
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    g_autofree char *folder = g_build_filename(ws->folder, "commit", NULL);
    g_autofree char *file = g_build_filename(folder, "index", NULL);
    g_autoptr(GPtrArray) repairs = g_ptr_array_new();
    CommitJob commit = {
        .ws = ws, .edits = edits, .paths = paths, .folder = folder, .repairs = repairs
    };

    g_ptr_array_unref(gather(&commit));
    gboolean ok = !paths->len || (can_commit(&commit, "any", error) &&
                                  stage(&commit, &(GitIndex){ ws->project->root, file }, error));
    g_free(commit.parent);
    paths_remove_tree(folder, NULL);
    return ok;
}

char *workspace_commit(Workspace *ws, const char *message, GError **error)
{
    if (!sync_refresh(ws, error))
        return NULL;
    g_autoptr(GPtrArray) edits = ledger_edits(ws->ledger, EDITS_OF_KIND, EDIT_ACCEPT);
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    g_autofree char *folder = g_build_filename(ws->folder, "commit", NULL);
    g_autoptr(GPtrArray) mended = g_ptr_array_new();
    g_autoptr(GPtrArray) repairs = g_ptr_array_new();
    g_autoptr(GPtrArray) partial = g_ptr_array_new_with_free_func(g_free);
    CommitJob commit = { .ws = ws,
                         .edits = edits,
                         .paths = paths,
                         .folder = folder,
                         .mended = mended,
                         .repairs = repairs,
                         .partial = partial };
    g_autoptr(GPtrArray) elsewhere = gather(&commit);
    g_autofree char *said =
        can_commit(&commit, message, error) ? make_commit(&commit, message, error) : NULL;
    gboolean index_follows = said && update_users_index(&commit);
    g_free(commit.parent);
    paths_remove_tree(folder, NULL);
    if (!said)
        return NULL;

    GString *report = g_string_new(said);
    g_autofree char *left = text_join(elsewhere, ", ");
    g_autofree char *reformatted = text_join(mended, ", ");
    g_autofree char *repaired = name_repairs(&commit);
    if (*repaired)
        g_string_append_printf(report, "\nIt also holds what changed since git refused it: %s",
                               repaired);
    if (*reformatted)
        g_string_append_printf(
            report, "\nA hook changed these, and they were committed with its changes: %s",
            reformatted);
    if (!index_follows)
        g_string_append(report, "\nYour index is as it was, without this commit: see git status.");
    if (*left)
        g_string_append_printf(report, "\nLeft for you to commit in their submodules: %s", left);
    for (guint i = 0; i < edits->len; i++) {
        ((LedgerEdit *)edits->pdata[i])->kind = EDIT_COMMITTED;
        ledger_save_edit(ws->ledger, edits->pdata[i]);
    }
    if (!ledger_commit(ws->ledger, NULL))
        sync_abort(ws); /* The next commit finds these edits in HEAD already. */
    return g_string_free(report, FALSE);
}

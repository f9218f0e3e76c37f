/* Commits the pending change on a branch that is not checked out, through the user's own git.
 *
 * `git commit` works only on HEAD, so this does what it would with git's plumbing: the user's name,
 * filters, signing and commit-msg hook apply. Their pre-commit hook does not, as it would check,
 * and perhaps rewrite, the files of another branch. Moving the reference decides it. After a kill
 * before the ledger is written, the branch has the commit, and the change is merged with it like
 * any other.
 */
#include "core/base/child.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/workspace/branch-private.h"
#include "core/workspace/select.h"

typedef struct {
    Workspace *ws;
    const char *name, *folder;
    GitIndex index;
    char *ref, *parent; /* `parent` is NULL before the first commit. */
    gboolean is_new;
} BranchJob;

void branch_commit_clear(BranchCommit *made)
{
    g_clear_pointer(&made->outcome, outcome_free);
    g_clear_pointer(&made->commit, g_free);
    g_clear_pointer(&made->left_out, g_free);
}

static char *ask(const GitIndex *index, const char *const *args, GError **error)
{
    GString *line = git_index_run(index, args, NULL, NULL, error);

    return line ? g_strchomp(g_string_free(line, FALSE)) : NULL;
}

/* Which branch */

static gboolean is_being_rebased(const char *git_dir, const char *ref)
{
    for (const char *const *way = CHILD_ARGV("rebase-merge", "rebase-apply"); *way; way++) {
        g_autofree char *file = g_build_filename(git_dir, *way, "head-name", NULL);
        g_autofree char *text = text_load(file, NULL);
        if (text && g_str_equal(g_strchomp(text), ref))
            return TRUE;
    }
    return FALSE;
}

gboolean branch_is_being_rebased(const Workspace *ws, const char *ref)
{
    const char *common = repository_common_dir(ws->repository);
    g_autofree char *folder = g_build_filename(common, "worktrees", NULL);
    g_autoptr(GDir) worktrees = g_dir_open(folder, 0, NULL);

    for (const char *name; worktrees && (name = g_dir_read_name(worktrees));) {
        g_autofree char *git_dir = g_build_filename(folder, name, NULL);
        if (is_being_rebased(git_dir, ref))
            return TRUE;
    }
    return is_being_rebased(common, ref);
}

/* Moving a branch under a worktree would make its files look like a change back. */
static gboolean check_unused(const Workspace *ws, const char *ref, GError **error)
{
    const char *name = ref + strlen(BRANCH_PREFIX);
    g_autofree char *place =
        ask(&(GitIndex){ .root = ws->project->root },
            CHILD_ARGV("for-each-ref", "--format=%(worktreepath)", ref), error);

    if (place && *place)
        return error_set(
            error, BELAY_ERROR_CONFLICT,
            "Nothing was done: %s is checked out in %s. Switch that to another branch.", name,
            place);
    return place && (!branch_is_being_rebased(ws, ref) ||
                     error_set(error, BELAY_ERROR_CONFLICT,
                               "Nothing was done: %s is being rebased. Finish that first.", name));
}

static gboolean choose_branch(BranchJob *job, GError **error)
{
    Workspace *ws = job->ws;
    const Checkout *checkout = repository_checkout(ws->repository);
    g_auto(CheckoutHead) head = checkout_head(checkout);

    job->ref = g_strconcat(BRANCH_PREFIX, job->name, NULL);
    g_autofree char *valid =
        ask(&job->index, CHILD_ARGV("check-ref-format", "--branch", job->name), NULL);
    if (g_strcmp0(valid, job->name) != 0 || g_str_equal(job->name, "@"))
        return error_set(error, BELAY_ERROR_USAGE, "git allows no branch named \"%s\".", job->name);
    if (g_strcmp0(head.ref, job->ref) == 0)
        return error_set(error, BELAY_ERROR_USAGE,
                         "Nothing was done: you are on %s, so a commit there needs your files to "
                         "change. Accept and commit without naming a branch, or name a new one.",
                         job->name);
    g_autofree char *present = checkout_commit_of(checkout, job->ref);
    job->parent = g_strdup(ws->branch->away ? ws->branch->tip : head.commit);
    job->is_new = !present;
    if (present && !g_str_equal(job->ref, ws->branch->ref))
        return error_set(
            error, BELAY_ERROR_USAGE,
            "Nothing was done: the branch %s exists, and is not this session's. Name a "
            "new one.",
            job->name);
    return job->is_new || check_unused(ws, job->ref, error);
}

/* The commit */

static gboolean has_hook(const BranchJob *job, const char *name)
{
    g_autofree char *wanted = g_strconcat("hooks/", name, NULL);
    g_autofree char *path = ask(&job->index, CHILD_ARGV("rev-parse", "--git-path", wanted), NULL);
    g_autofree char *file = path ? g_canonicalize_filename(path, job->index.root) : NULL;

    return file && g_file_test(file, G_FILE_TEST_IS_EXECUTABLE);
}

static char *write_commit(const BranchJob *job, const char *message, GError **error)
{
    const GitIndex *index = &job->index;
    g_autofree char *file = g_build_filename(job->folder, "COMMIT_EDITMSG", NULL);
    g_autoptr(GString) typed = g_string_new(message);
    g_autoptr(GString) tidy = git_index_run(index, CHILD_ARGV("stripspace"), typed, NULL, error);
    g_autofree char *tree = tidy ? ask(index, CHILD_ARGV("write-tree"), error) : NULL;
    g_autofree char *signs = ask(index, CHILD_ARGV("config", "--bool", "commit.gpgSign"), NULL);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    if (!tree || !paths_write(file, tidy->str, error) ||
        (has_hook(job, "commit-msg") &&
         !git_index_runs(index, CHILD_ARGV("hook", "run", "commit-msg", "--", file), NULL, error)))
        return NULL;
    g_strv_builder_add_many(builder, "commit-tree", tree, "-F", file, NULL);
    if (job->parent)
        g_strv_builder_add_many(builder, "-p", job->parent, NULL);
    if (g_strcmp0(signs, "true") == 0)
        g_strv_builder_add(builder, "-S");
    g_auto(GStrv) args = g_strv_builder_end(builder);
    return ask(index, (const char *const *)args, error);
}

static gboolean check_edits(Workspace *ws, GPtrArray *edits, const Outcome *outcome, GError **error)
{
    if (outcome->conflicts->len)
        return error_set(error, BELAY_ERROR_CONFLICT,
                         "Nothing was committed: %s is in conflict. Reject that change, ask the "
                         "agent to redo it, or name the other files.",
                         (char *)outcome->conflicts->pdata[0]);
    for (guint i = 0; i < edits->len; i++) {
        LedgerEdit *edit = edits->pdata[i];
        const LedgerEntry *entry = g_hash_table_lookup(ws->entries, edit->path);
        g_autofree char *owner = repository_owner(ws->repository, edit->path);
        if (*owner)
            return error_set(error, BELAY_ERROR_USAGE,
                             "Nothing was committed: %s is in the submodule %s. Name the other "
                             "files.",
                             edit->path, owner);
        edit->before.work = version_if_file(&entry->real);
    }
    return TRUE;
}

/* A file of the user's that shows in the view, and is not as it is in their commit. */
static char *find_left_out(Workspace *ws, const GPtrArray *edits)
{
    g_autoptr(GPtrArray) rows = git_index_list(
        &(GitIndex){ .root = ws->project->root },
        CHILD_ARGV("--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", "-uall"),
        NULL, NULL);
    const gsize status_columns = 3;

    for (guint i = 0; rows && i < rows->len; i++) {
        const char *path = (char *)rows->pdata[i] + status_columns;
        const LedgerEntry *entry = g_hash_table_lookup(ws->entries, path);
        if ((entry && entry_is_pinned(entry)) || classify(ws, path, FALSE) != PATH_SOURCE)
            continue;
        for (guint e = 0; e < edits->len; e++)
            if (g_str_equal(((LedgerEdit *)edits->pdata[e])->path, path))
                pins_note_uncommitted(ws, path);
        return g_strdup(path);
    }
    return rows ? pins_uncommitted(ws) : g_strdup("what `git status` could not list");
}

/* Remembering it */

static char *fact_of(gint64 batch)
{
    return g_strdup_printf("branch-commit-1:%" G_GINT64_FORMAT, batch);
}

gboolean branch_move_base(Workspace *ws, const char *path, const Version *to, GError **error)
{
    LedgerEntry *entry = g_hash_table_lookup(ws->entries, path);

    if (version_equal(&entry->base, &entry->real))
        entry->base = *to;
    entry->real = *to;
    entry->real_stamp = STAMP_PINNED;
    entry->due = DUE_WRITE; /* It may have to change layers. */
    return dormant_follow_accept(ws, entry, error) && sync_settle(ws, entry, error);
}

static gboolean remember(const BranchJob *job, GPtrArray *edits, const char *commit, GError **error)
{
    Workspace *ws = job->ws;
    gint64 batch = ledger_new_batch(ws->ledger);
    g_autofree char *key = fact_of(batch);
    g_autofree char *fact =
        g_strjoin(" ", job->ref, commit, ws->branch->ref, ws->branch->tip, NULL);

    ledger_set(ws->ledger, key, fact);
    for (guint i = 0; i < edits->len; i++) {
        LedgerEdit *edit = edits->pdata[i];
        edit->kind = EDIT_COMMITTED;
        edit->batch = batch;
        ledger_save_edit(ws->ledger, edit);
        if (!branch_move_base(ws, edit->path, &edit->after.work, error))
            return FALSE;
    }
    branch_set(ws, job->ref, commit, TRUE);
    pins_renew_git_state(ws);
    return TRUE;
}

static gboolean commit_edits(BranchJob *job, GPtrArray *edits, const char *message,
                             BranchCommit *made, GError **error)
{
    Workspace *ws = job->ws;

    if (!paths_remove_tree(job->folder, error) || !paths_make_folder(job->folder, error) ||
        !git_index_runs(&job->index, CHILD_ARGV("read-tree", job->parent ? job->parent : "--empty"),
                        NULL, error) ||
        !commit_stage_edits(ws, &job->index, job->folder, edits, error))
        return FALSE;
    g_autofree char *commit = write_commit(job, message, error);
    g_autofree char *subject = text_headline(message, 72);
    g_autofree char *reason = g_strconcat("commit (belay): ", subject, NULL);
    made->unhooked = has_hook(job, "pre-commit");
    made->left_out = find_left_out(ws, edits);
    /* With the old value given, git refuses if the branch has moved, or been made, meanwhile. */
    if (!commit || (!job->is_new && !check_unused(ws, job->ref, error)) ||
        !remember(job, edits, commit, error) ||
        !git_index_runs(&job->index,
                        CHILD_ARGV("update-ref", "-m", reason, job->ref, commit,
                                   job->is_new ? "" : job->parent),
                        NULL, error))
        return FALSE;
    made->commit = g_steal_pointer(&commit);
    return TRUE;
}

gboolean workspace_commit_on_branch(Workspace *ws, const Selection *selection, const char *name,
                                    const char *message, BranchCommit *made, GError **error)
{
    g_autofree char *folder = g_build_filename(ws->folder, "commit", NULL);
    g_autofree char *file = g_build_filename(folder, "index", NULL);
    BranchJob job = {
        .ws = ws, .name = name, .folder = folder, .index = { ws->project->root, file }
    };

    if (!repository_git_dir(ws->repository))
        return error_set(error, BELAY_ERROR_USAGE, "This project is not a git repository.");
    if (text_is_blank(message))
        return error_set(error, BELAY_ERROR_USAGE, "A commit needs a message.");
    if (!workspace_keep_to_branch(ws, error) || !sync_begin(ws, error))
        return FALSE;
    made->outcome = outcome_new();
    g_autoptr(GPtrArray) edits =
        choose_branch(&job, error) ? select_edits(ws, selection, TRUE, made->outcome, error) : NULL;
    gboolean ok = edits && check_edits(ws, edits, made->outcome, error) &&
                  (!edits->len || commit_edits(&job, edits, message, made, error));
    g_free(job.ref);
    g_free(job.parent);
    paths_remove_tree(folder, NULL);
    if (!ok)
        return sync_abort(ws);
    /* The commit stands, even if the view cannot follow it until later. */
    if (sync_end(ws, TRUE, NULL))
        sync_begin(ws, NULL);
    return TRUE;
}

/* Taking it back */

enum {
    MADE_REF,
    MADE_COMMIT,
    EARLIER_REF,
    EARLIER_TIP,
    FIELD_COUNT,
};

static GStrv recall(Workspace *ws, const GPtrArray *edits)
{
    g_autofree char *key = fact_of(((LedgerEdit *)edits->pdata[0])->batch);
    g_autofree char *fact = ledger_get(ws->ledger, key);

    return g_strsplit(fact ? fact : "", " ", FIELD_COUNT);
}

gboolean branch_commit_made(Workspace *ws, const GPtrArray *edits)
{
    g_auto(GStrv) fields = recall(ws, edits);

    return g_strv_length(fields) == FIELD_COUNT;
}

static gboolean make_pending_again(Workspace *ws, const GPtrArray *edits, GError **error)
{
    for (guint i = 0; i < edits->len; i++) {
        const LedgerEdit *edit = edits->pdata[i];
        const LedgerEntry *entry = sync_entry(ws, edit->path, error);
        MergeResult merged;
        if (!entry ||
            !merge_versions(&ws->store, &edit->after.work, &entry->real, &edit->before.work,
                            OVERLAP_THEIRS, &merged, error) ||
            !branch_move_base(ws, edit->path, &merged.version, error))
            return FALSE;
    }
    ledger_delete_edits(ws->ledger, edits);
    return TRUE;
}

gboolean branch_commit_take_back(Workspace *ws, const GPtrArray *edits, GError **error)
{
    g_auto(GStrv) fields = recall(ws, edits);
    const char *ref = fields[MADE_REF], *commit = fields[MADE_COMMIT];
    const char *name = ref + strlen(BRANCH_PREFIX);
    gboolean was_new = !g_str_equal(ref, fields[EARLIER_REF]);

    if (!g_str_equal(ws->branch->ref, ref) || !g_str_equal(ws->branch->tip, commit))
        return error_set(error, BELAY_ERROR_CONFLICT,
                         "That cannot be taken back: %s has moved on, or this session has left it.",
                         name);
    if (!check_unused(ws, ref, error) || !make_pending_again(ws, edits, error))
        return sync_abort(ws);
    branch_set(ws, fields[EARLIER_REF], fields[EARLIER_TIP], TRUE);
    pins_renew_git_state(ws);
    gboolean ok = git_index_runs(&(GitIndex){ .root = ws->project->root },
                                 was_new ? CHILD_ARGV("update-ref", "-d", ref, commit)
                                         : CHILD_ARGV("update-ref", "-m", "belay: take back", ref,
                                                      fields[EARLIER_TIP], commit),
                                 NULL, error);
    if (!sync_end(ws, ok, error))
        return FALSE;
    ws_notice(ws, TELL_USER, "%s %s %.12s.", name,
              was_new ? "is removed. Its commit was" : "no longer has the commit", commit);
    sync_begin(ws, NULL);
    return TRUE;
}

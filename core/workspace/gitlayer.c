/* What commands did to .git. Its files are never accepted, and they are set aside once the user's
 * HEAD moves, or a branch that the agent has moved too. commits.h is how its commits get out. */
#include "core/base/paths.h"
#include "core/workspace/ref-moves.h"

const char *gitlayer_within(const char *path)
{
    if (g_str_has_prefix(path, OUTER_GIT "/"))
        return path + strlen(OUTER_GIT "/");
    return g_str_has_prefix(path, ".git/") ? path + strlen(".git/") : NULL;
}

static gboolean is_loose_ref(const char *inner)
{
    return g_str_has_prefix(inner, "refs/heads/") || g_str_has_prefix(inner, "refs/tags/");
}

gboolean gitlayer_stores_refs(const char *inner)
{
    const char *in_worktree =
        g_str_has_prefix(inner, "worktrees/") ? strchr(inner + strlen("worktrees/"), '/') : NULL;
    const char *own = in_worktree ? in_worktree + 1 : inner;

    return is_loose_ref(inner) || g_str_equal(inner, "packed-refs") || g_str_equal(own, "HEAD") ||
           g_str_has_prefix(own, "reftable/");
}

gboolean gitlayer_is_of_operation(const char *inner)
{
    return g_regex_match_simple(
        "^(worktrees/[^/]+/)?(rebase-merge|rebase-apply|sequencer|refs/bisect|refs/rewritten|"
        "(MERGE|BISECT)_[A-Z_]+|(REBASE|CHERRY_PICK|REVERT)_HEAD|AUTO_MERGE|SQUASH_MSG)($|/)",
        inner, G_REGEX_RAW, 0);
}

/* Stashes and commits both leave a reference, or a line in a log of one. */
static gboolean holds_history(gpointer path, gpointer data, gpointer unused G_GNUC_UNUSED)
{
    const LedgerEntry *entry = data;
    const char *inner = gitlayer_within(path);

    return inner && version_is_file(&entry->work) && !version_equal(&entry->work, &entry->base) &&
           (g_str_has_prefix(inner, "refs/") || g_str_equal(path_name(inner), "HEAD")) &&
           !strstr(inner, "logs/");
}

static gboolean has_moved_head(gpointer path, gpointer entry, gpointer unused)
{
    return holds_history(path, entry, unused) && !g_str_has_suffix(path, "/stash");
}

void gitlayer_merge(Workspace *ws, LedgerEntry *entry)
{
    /* `git status` copies the index up, and the user's next `git add` must still show. But an
     * index belongs with its HEAD, and the agent's stashes are not the user's to replace. */
    gboolean stays = g_str_equal(path_name(entry->path), "index")
                         ? g_hash_table_find(ws->entries, has_moved_head, NULL) != NULL
                         : g_str_equal(path_name(entry->path), "stash");
    const char *inner = gitlayer_within(entry->path);

    /* The user's git has packed the ref, as it does when it collects garbage. */
    stays |= inner && is_loose_ref(inner) && !entry->real.mode;
    if (stays && !version_equal(&entry->work, &entry->base))
        entry->base = entry->real;
}

/* Leaves out settings and hooks, which would run on the host when the user looks inside. */
static gboolean is_history(const char *inner)
{
    return (g_str_has_prefix(inner, "objects/") && !g_str_has_prefix(inner, "objects/info/")) ||
           g_str_has_prefix(inner, "refs/") || g_str_has_prefix(inner, "logs/") ||
           g_str_equal(inner, "packed-refs") || g_str_equal(inner, "HEAD");
}

static gboolean write_text(int root, const char *folder, const char *name, const char *text)
{
    g_auto(Fd) parent = tree_make_folder(root, folder);
    g_auto(Fd) file = openat(parent, name, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);

    return file >= 0 && tree_write(file, text, strlen(text));
}

static gboolean copy_history(Workspace *ws, const GPtrArray *entries, int root)
{
    const char *common = repository_common_dir(ws->repository);
    g_autofree char *objects = g_strdup_printf("%s/objects\n", common ? common : "");
    g_auto(Fd) references = tree_make_folder(root, "refs");
    struct stat st;

    for (guint i = 0; i < entries->len; i++) {
        const LedgerEntry *entry = entries->pdata[i];
        const char *inner = gitlayer_within(entry->path);
        if (!inner || !is_history(inner) || !S_ISREG(entry->work.mode) ||
            !sync_has(ws, entry->path, &entry->work))
            continue;
        g_autofree char *above = path_parent(inner);
        g_auto(Fd) parent = tree_make_folder(root, above);
        if (!sync_extract(ws, entry->path, &entry->work, parent, path_name(inner)))
            return FALSE;
    }
    return write_text(root, "objects/info", "alternates", objects) &&
           (tree_stat(root, "HEAD", &st) || write_text(root, "", "HEAD", "ref: refs/heads/none\n"));
}

/* Makes a bare repository of the agent's stashes and commits, which borrows the user's objects. */
static gboolean set_aside(Workspace *ws, const GPtrArray *entries, GError **error)
{
    g_autofree char *parent = g_build_filename(ws->project->state_dir, "set-aside", NULL);
    g_autofree char *folder = g_build_filename(parent, "XXXXXX.git", NULL);

    if (!fault_allows("a repository", error) || !paths_make_folder(parent, error))
        return FALSE;
    g_auto(Fd) root = g_mkdtemp(folder) ? tree_root(folder) : -1;
    if (root < 0 || !copy_history(ws, entries, root))
        return error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot write %s", folder);
    ws_notice(ws, TELL_USER,
              "Your HEAD moved, or a branch did, so the stashes and commits that the agent made in "
              "the view were set aside. Its commits can still be reviewed. To see them: "
              "git --git-dir='%s' log --all",
              folder);
    return TRUE;
}

/* The agent's new objects do no harm, and with them it can make its commits again. */
static gboolean holds_new_objects(const LedgerEntry *entry, const char *inner)
{
    return entry->work.mode && !version_is_file(&entry->real) &&
           g_regex_match_simple("^(modules/.+/|lfs/)?objects($|/(?!info))", inner, G_REGEX_RAW, 0);
}

static gboolean clear_git_layer(Workspace *ws, gboolean had_history, GError **error)
{
    g_autoptr(GPtrArray) entries = ws_sorted_entries(ws);
    gboolean mattered = FALSE;

    if (had_history && !set_aside(ws, entries, error))
        return FALSE;
    g_autofree char *tips = ref_moves_set_aside(ws);
    for (guint i = 0; i < entries->len; i++) {
        LedgerEntry *entry = entries->pdata[i];
        const char *inner = gitlayer_within(entry->path);
        if (inner ? holds_new_objects(entry, inner) : g_strcmp0(entry->path, ".git") != 0)
            continue;
        mattered |= version_is_file(&entry->work);
        sync_drop(ws, entry);
    }
    ledger_forget_steps(ws->ledger, ".git");
    ledger_forget_steps(ws->ledger, OUTER_GIT);
    if (mattered)
        ws_notice(
            ws, TELL_MODEL,
            "The user's HEAD moved, or a branch did, so .git in the view is the user's again: what "
            "you staged, stashed or committed there was set aside. Your changes to files "
            "remain.%s%s",
            *tips ? " You had these, which git can still reach by id: " : "", tips);
    return TRUE;
}

/* Whether the user's git has written a file of refs that the agent's has written too. */
static gboolean refs_collide(gpointer path, gpointer data, gpointer ws)
{
    const LedgerEntry *entry = data;
    const char *inner = gitlayer_within(path), *in_layer = path;
    struct stat st;
    Version now;

    if (!inner || !entry_is_pending(entry) || entry_is_pinned(entry) ||
        !gitlayer_stores_refs(inner))
        return FALSE;
    int real = ws_layer(ws, &in_layer)->real;
    return tree_stat(real, in_layer, &st) && !stamp_matches(&entry->real_stamp, &st) &&
           store_capture(&((Workspace *)ws)->store, real, in_layer, FALSE, &now, NULL) &&
           !version_is_unread(&entry->real) && !version_alike(&now, &entry->real) &&
           !version_alike(&now, &entry->work);
}

void gitlayer_expect_head(Workspace *ws)
{
    g_free(ws->head);
    ws->head = repository_head(ws->repository);
    ledger_set(ws->ledger, "head", ws->head);
}

gboolean gitlayer_follow_head(Workspace *ws, GError **error)
{
    g_autofree char *known = ledger_get(ws->ledger, "head");

    ref_moves_follow_view(ws);
    g_free(ws->head);
    ws->head = repository_head(ws->repository);
    if (g_strcmp0(known, ws->head) == 0 && !g_hash_table_find(ws->entries, refs_collide, ws))
        return TRUE;
    ledger_set(ws->ledger, "head", ws->head);
    return !known ||
           clear_git_layer(ws, g_hash_table_find(ws->entries, holds_history, NULL) != NULL, error);
}

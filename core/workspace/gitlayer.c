/* What commands did to .git. It is never accepted, and means nothing once the user's HEAD moves. */
#include "core/base/paths.h"
#include "core/workspace/private.h"

/* The path within the git folder, or NULL for an entry that is elsewhere. */
static const char *within_git(const char *path)
{
    if (g_str_has_prefix(path, OUTER_GIT "/"))
        return path + strlen(OUTER_GIT "/");
    return g_str_has_prefix(path, ".git/") ? path + strlen(".git/") : NULL;
}

/* Stashes and commits both leave a reference, or a line in a log of one. */
static gboolean holds_history(gpointer path, gpointer data, gpointer unused G_GNUC_UNUSED)
{
    const LedgerEntry *entry = data;
    const char *inner = within_git(path);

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
        const char *inner = within_git(entry->path);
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
    ws_notice(
        ws, TELL_USER,
        "Your HEAD moved, so the stashes and commits that the agent made in the view were set "
        "aside. To see them: git --git-dir='%s' log --all",
        folder);
    return TRUE;
}

static gboolean clear_git_layer(Workspace *ws, gboolean had_history, GError **error)
{
    g_autoptr(GPtrArray) entries = ws_sorted_entries(ws);
    gboolean mattered = FALSE;

    if (had_history && !set_aside(ws, entries, error))
        return FALSE;
    for (guint i = 0; i < entries->len; i++) {
        LedgerEntry *entry = entries->pdata[i];
        if (within_git(entry->path) || g_strcmp0(entry->path, ".git") == 0) {
            mattered = TRUE;
            sync_drop(ws, entry);
        }
    }
    ledger_forget_steps(ws->ledger, ".git");
    ledger_forget_steps(ws->ledger, OUTER_GIT);
    if (mattered)
        ws_notice(
            ws, TELL_MODEL,
            "The user's HEAD moved, so .git in the view is the user's again: what you staged, "
            "stashed or committed there was set aside. Your changes to files remain.");
    return TRUE;
}

gboolean gitlayer_follow_head(Workspace *ws, GError **error)
{
    g_autofree char *known = ledger_get(ws->ledger, "head");

    g_free(ws->head);
    ws->head = repository_head(ws->repository);
    if (g_strcmp0(known, ws->head) == 0)
        return TRUE;
    ledger_set(ws->ledger, "head", ws->head);
    return !known ||
           clear_git_layer(ws, g_hash_table_find(ws->entries, holds_history, NULL) != NULL, error);
}

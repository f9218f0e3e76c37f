/* Copies a workspace into a new folder, for a child session. */
#include <sys/xattr.h>

#include "core/base/glob.h"
#include "core/base/paths.h"
#include "core/workspace/private.h"

typedef struct {
    int to;
    int failure; /* The errno of the first node that could not be copied, or 0. */
} WorkspaceFork;

static gboolean copy_node(const TreeNode *node, int to)
{
    g_autofree char *above = path_parent(node->path);
    g_auto(Fd) parent = tree_make_folder(to, above);

    if (parent < 0)
        return FALSE;
    /* Blobs never change, so two sessions can share them. */
    if (!S_ISDIR(node->st.st_mode))
        return (g_str_equal(above, "store") &&
                linkat(node->parent, node->name, parent, node->name, 0) == 0) ||
               tree_copy_file(node->parent, node->name, parent, node->name);
    g_auto(Fd) source = tree_folder(node->parent, node->name);
    g_auto(Fd) folder = tree_make_folder(parent, node->name);
    return folder >= 0 && (fgetxattr(source, LAYER_OPAQUE, NULL, 0) <= 0 ||
                           fsetxattr(folder, LAYER_OPAQUE, "y", 1, 0) == 0);
}

static gboolean fork_node(TreeNode *node, gpointer data)
{
    WorkspaceFork *fork = data;

    if (fork->failure || glob_matches_path("overlay/*/work", node->path))
        return FALSE;
    if (!copy_node(node, fork->to))
        fork->failure = errno ? errno : EIO;
    return !fork->failure;
}

gboolean workspace_copy(Workspace *ws, const char *folder, GError **error)
{
    if (!sync_begin(ws, error) || !fault_allows("a fork", error) ||
        !paths_make_folder(folder, error))
        return FALSE;
    g_auto(Fd) to = tree_root(folder);
    /* Every stamp is wrong for the new files, which must not pass for the work of commands. */
    g_auto(Fd) busy = openat(to, FILE_BUSY, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (busy < 0)
        return error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot write in %s", folder);
    WorkspaceFork fork = { .to = to };
    tree_walk(ws->home, "store", fork_node, &fork);
    tree_walk(ws->home, FOLDER_QUARANTINE, fork_node, &fork);
    tree_walk(ws->home, ws->layers[0]->ops->name, fork_node, &fork);
    errno = fork.failure;
    if (fork.failure)
        return error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot copy the changes to %s", folder);
    return ledger_copy(ws->ledger, folder, error) && sandbox_bequeath(ws->sandbox, folder, error);
}

#include "core/workspace/tree-watch.h"

#include "core/workspace/private.h"

struct TreeWatch {
    Workspace *ws;
    int fd;
    gboolean has_moved;
};

TreeWatch *tree_watch_new(const Project *project, const char *folder, const Settings *settings)
{
    Workspace *ws = ws_open_to_peek(project, folder, settings);

    return ws ? g_memdup2(&(TreeWatch){ ws, workspace_watch_fd(ws), FALSE }, sizeof(TreeWatch))
              : NULL;
}

void tree_watch_free(TreeWatch *watch)
{
    workspace_free(watch->ws);
    g_free(watch);
}

int tree_watch_fd(const TreeWatch *watch)
{
    return watch->fd;
}

static void note_path(const char *path, gboolean whole, gpointer data)
{
    TreeWatch *watch = data;

    watch->has_moved = watch->has_moved || classify_is_git(path) ||
                       classify(watch->ws, path, whole) == PATH_SOURCE;
}

gboolean tree_watch_take(TreeWatch *watch)
{
    watch->has_moved = FALSE;
    watch_take(watch->ws->watch, note_path, watch);
    return watch->has_moved;
}

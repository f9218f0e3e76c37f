#include "core/remote/view-watch.h"

typedef struct {
    char *path;
    int fd; /* Keeps another folder from getting its inode. -1 if it was not there. */
    Watch *watch;
} WatchedRoot;

struct ViewWatch {
    Watcher *watcher;
    GArray *roots;
};

static void root_clear(gpointer data)
{
    WatchedRoot *root = data;
    g_auto(Fd) fd = root->fd;

    watch_free(root->watch);
    g_free(root->path);
}

ViewWatch *view_watch_new(const SandboxLayer *layer, TreeVisit wanted, gpointer data)
{
    const char *paths[] = { layer->upper, layer->below, layer->lowest,
                            layer->work ? layer->target : NULL };
    ViewWatch *watch = g_new(ViewWatch, 1);

    watch->watcher = watcher_new(watcher_allowance() / 8);
    watch->roots = g_array_new(FALSE, FALSE, sizeof(WatchedRoot));
    g_array_set_clear_func(watch->roots, root_clear);
    for (gsize i = 0; i < G_N_ELEMENTS(paths); i++) {
        if (!paths[i])
            continue;
        WatchedRoot root = { .path = g_strdup(paths[i]), .fd = tree_root(paths[i]) };
        root.watch = watch_new(watch->watcher, paths[i], wanted, data);
        g_array_append_val(watch->roots, root);
    }
    return watch;
}

void view_watch_free(ViewWatch *watch)
{
    g_array_unref(watch->roots);
    watcher_free(watch->watcher);
    g_free(watch);
}

static gboolean is_in_place(const WatchedRoot *root)
{
    struct stat then = { 0 }, now = { 0 };

    return (fstat(root->fd, &then) == 0) == (stat(root->path, &now) == 0) &&
           then.st_ino == now.st_ino && then.st_dev == now.st_dev;
}

gboolean view_watch_take(ViewWatch *watch, WatchVisit visit, gpointer data)
{
    for (guint i = 0; i < watch->roots->len; i++)
        if (!is_in_place(&g_array_index(watch->roots, WatchedRoot, i)))
            return FALSE;
    for (guint i = 0; i < watch->roots->len; i++)
        watch_take(g_array_index(watch->roots, WatchedRoot, i).watch, visit, data);
    return TRUE;
}

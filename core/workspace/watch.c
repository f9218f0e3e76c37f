#include "core/workspace/watch.h"

#include <errno.h>
#include <sys/inotify.h>

enum {
    MAX_FOLDERS = 8192, /* The user's editor draws on the same allowance. */
    EVENTS = IN_MODIFY | IN_ATTRIB | IN_CREATE | IN_DELETE | IN_MOVE | IN_ONLYDIR | IN_DONT_FOLLOW,
};

struct Watch {
    int fd;
    char *root;
    TreeVisit wanted;
    gpointer data;
    guint epoch, folders;
    gboolean complete;
};

static gboolean add_folder(TreeNode *node, gpointer data)
{
    Watch *watch = data;

    if (!S_ISDIR(node->st.st_mode) || !watch->complete || !watch->wanted(node, watch->data))
        return FALSE;
    g_autofree char *path = g_build_filename(watch->root, node->path, NULL);
    if (++watch->folders > MAX_FOLDERS ||
        (inotify_add_watch(watch->fd, path, EVENTS) < 0 && errno == ENOSPC))
        watch->complete = FALSE;
    return watch->complete;
}

/* Watching a folder again costs nothing more. */
static void add_folders(Watch *watch)
{
    g_auto(Fd) root = tree_root(watch->root);

    watch->folders = 0;
    watch->complete = inotify_add_watch(watch->fd, watch->root, EVENTS) >= 0;
    tree_walk(root, "", add_folder, watch);
}

Watch *watch_new(const char *root, const char *git_dir, TreeVisit wanted, gpointer data)
{
    int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);

    if (fd < 0)
        return NULL;
    Watch *watch = g_new(Watch, 1);
    *watch =
        (Watch){ .fd = fd, .root = g_strdup(root), .wanted = wanted, .data = data, .epoch = 1 };
    if (git_dir)
        inotify_add_watch(fd, git_dir, IN_MOVED_TO);
    add_folders(watch);
    return watch;
}

void watch_free(Watch *watch)
{
    close(watch->fd);
    g_free(watch->root);
    g_free(watch);
}

int watch_fd(const Watch *watch)
{
    return watch->fd;
}

static gboolean may_add_folders(const struct inotify_event *event)
{
    return (event->mask & IN_Q_OVERFLOW) ||
           ((event->mask & IN_ISDIR) && (event->mask & (IN_CREATE | IN_MOVED_TO))) ||
           (event->len && g_str_equal(event->name, ".gitignore"));
}

guint watch_epoch(Watch *watch)
{
    _Alignas(struct inotify_event) char events[16384];
    gboolean again = FALSE;

    if (!watch)
        return 0;
    for (gssize size; (size = read(watch->fd, events, sizeof events)) > 0; watch->epoch++) {
        for (const char *at = events; at < events + size;) {
            const struct inotify_event *event = (gconstpointer)at;
            again = again || may_add_folders(event);
            at += sizeof *event + event->len;
        }
    }
    if (again && watch->complete)
        add_folders(watch);
    return watch->complete ? watch->epoch : 0;
}

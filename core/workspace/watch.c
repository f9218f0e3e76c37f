#include "core/workspace/watch.h"

#include <errno.h>
#include <linux/magic.h>
#include <sys/epoll.h>
#include <sys/inotify.h>
#include <sys/statfs.h>
#include <sys/timerfd.h>

enum {
    /* Closing a file is the only sign of writes through a mapping. */
    EVENTS = IN_MODIFY | IN_CLOSE_WRITE | IN_ATTRIB | IN_CREATE | IN_DELETE | IN_MOVE | IN_ONLYDIR |
             IN_DONT_FOLLOW | IN_EXCL_UNLINK,
    SMALLEST_ALLOWANCE = 8192,
    MAX_CHANGED = 100000, /* Past this, walking the tree is as cheap as remembering them. */
    POLL_SECONDS = 3,
};

/* inotify hears only of the changes that this kernel makes. */
static const guint32 shared_file_systems[] = {
    NFS_SUPER_MAGIC,  CIFS_SUPER_MAGIC, SMB2_SUPER_MAGIC, V9FS_MAGIC,
    FUSE_SUPER_MAGIC, CEPH_SUPER_MAGIC, AFS_FS_MAGIC,
};

struct Watcher {
    int inotify;       /* -1 if the user has no instance left. */
    int ready, timer;  /* Made by watcher_fd(). */
    GHashTable *taken; /* The watch descriptors in use. */
    guint max_folders;
    GPtrArray *watches;
};

struct Watch {
    Watcher *watcher;
    char *root;
    TreeVisit wanted;
    gpointer data;
    GHashTable *folders;   /* Paths, by watch descriptor. */
    GHashTable *changed;   /* Whether the whole tree below did, by path. */
    GHashTable *arrived;   /* Folders that may be new, or hold some that are newly wanted. */
    GHashTable *unwatched; /* The outermost of the wanted folders that cannot be watched. */
    guint epoch;
};

static GHashTable *path_table_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

guint watcher_allowance(void)
{
    g_autofree char *text = NULL;

    return g_file_get_contents("/proc/sys/fs/inotify/max_user_watches", &text, NULL, NULL)
               ? (guint)g_ascii_strtoull(text, NULL, 10)
               : SMALLEST_ALLOWANCE;
}

Watcher *watcher_new(guint max_folders)
{
    Watcher *watcher = g_new(Watcher, 1);

    *watcher = (Watcher){ .inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC),
                          .ready = -1,
                          .timer = -1,
                          .taken = g_hash_table_new(NULL, NULL),
                          .max_folders = max_folders,
                          .watches = g_ptr_array_new() };
    return watcher;
}

void watcher_free(Watcher *watcher)
{
    g_auto(Fd) inotify = watcher->inotify;
    g_auto(Fd) ready = watcher->ready;
    g_auto(Fd) timer = watcher->timer;

    g_hash_table_unref(watcher->taken);
    g_ptr_array_unref(watcher->watches);
    g_free(watcher);
}

static void restart_timer(const Watcher *watcher)
{
    struct itimerspec next = { 0 };

    for (guint i = 0; i < watcher->watches->len; i++)
        if (g_hash_table_size(((const Watch *)watcher->watches->pdata[i])->unwatched))
            next.it_value.tv_sec = POLL_SECONDS;
    if (watcher->timer >= 0)
        timerfd_settime(watcher->timer, 0, &next, NULL);
}

int watcher_fd(Watcher *watcher)
{
    struct epoll_event readable = { .events = EPOLLIN };

    if (watcher->ready < 0) {
        watcher->ready = epoll_create1(EPOLL_CLOEXEC);
        watcher->timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
        epoll_ctl(watcher->ready, EPOLL_CTL_ADD, watcher->inotify, &readable);
        epoll_ctl(watcher->ready, EPOLL_CTL_ADD, watcher->timer, &readable);
        restart_timer(watcher);
    }
    return watcher->ready;
}

/* Adding folders */

static gboolean is_shared(const char *path)
{
    struct statfs system;

    if (statfs(path, &system) < 0)
        return FALSE;
    for (gsize i = 0; i < G_N_ELEMENTS(shared_file_systems); i++)
        if ((guint32)system.f_type == shared_file_systems[i])
            return TRUE;
    return FALSE;
}

/* Watching a folder again gives the same descriptor, so a folder that moved gets its new path. */
static gboolean add(Watch *watch, const char *absolute, const char *path, guint32 events)
{
    Watcher *watcher = watch->watcher;
    int descriptor = inotify_add_watch(watcher->inotify, absolute, events);

    if (descriptor < 0)
        return errno == ENOENT || errno == ENOTDIR; /* It went, and its parent says so. */
    if (g_hash_table_add(watcher->taken, GINT_TO_POINTER(descriptor)) &&
        g_hash_table_size(watcher->taken) > watcher->max_folders) {
        g_hash_table_remove(watcher->taken, GINT_TO_POINTER(descriptor));
        inotify_rm_watch(watcher->inotify, descriptor);
        return FALSE;
    }
    g_hash_table_insert(watch->folders, GINT_TO_POINTER(descriptor), g_strdup(path));
    return TRUE;
}

gboolean watch_add(Watch *watch, const char *folder)
{
    g_autofree char *absolute = g_build_filename(watch->root, *folder ? folder : ".", NULL);

    return !is_shared(absolute) && add(watch, absolute, folder, EVENTS);
}

void watch_add_git(Watch *watch, const char *git_dir)
{
    add(watch, git_dir, ".git", IN_MOVED_TO);
}

static gboolean add_if_wanted(TreeNode *node, gpointer data)
{
    Watch *watch = data;

    if (!S_ISDIR(node->st.st_mode) || (*node->path && !watch->wanted(node, watch->data)))
        return FALSE;
    if (watch_add(watch, node->path))
        return TRUE;
    g_hash_table_add(watch->unwatched, g_strdup(node->path));
    return FALSE;
}

static gboolean is_within(gpointer path, gpointer unused G_GNUC_UNUSED, gpointer folder)
{
    return path_within(path, folder);
}

static gboolean add_arrived(gpointer folder, gpointer unused G_GNUC_UNUSED, gpointer data)
{
    Watch *watch = data;
    g_auto(Fd) root = tree_root(watch->root);
    g_auto(Fd) parent = tree_parent(root, folder);
    TreeNode node = { .path = folder, .name = path_name(folder), .parent = parent };

    g_hash_table_foreach_remove(watch->unwatched, is_within, folder);
    tree_stat(root, folder, &node.st);
    if (add_if_wanted(&node, watch))
        tree_walk_folders(root, folder, add_if_wanted, watch);
    return TRUE;
}

Watch *watch_new(Watcher *watcher, const char *root, TreeVisit wanted, gpointer data)
{
    Watch *watch = g_new(Watch, 1);

    *watch = (Watch){ .watcher = watcher,
                      .root = g_strdup(root),
                      .wanted = wanted,
                      .data = data,
                      .folders = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                      .changed = path_table_new(),
                      .arrived = path_table_new(),
                      .unwatched = path_table_new(),
                      .epoch = 1 };
    g_ptr_array_add(watcher->watches, watch);
    if (wanted)
        add_arrived("", NULL, watch);
    restart_timer(watcher);
    return watch;
}

void watch_free(Watch *watch)
{
    g_ptr_array_remove(watch->watcher->watches, watch);
    g_hash_table_unref(watch->folders);
    g_hash_table_unref(watch->changed);
    g_hash_table_unref(watch->arrived);
    g_hash_table_unref(watch->unwatched);
    g_free(watch->root);
    g_free(watch);
}

/* Reading events */

static void note_change(Watch *watch, const char *path, gboolean whole)
{
    watch->epoch++;
    if (g_hash_table_size(watch->changed) >= MAX_CHANGED) {
        g_hash_table_remove_all(watch->changed);
        note_change(watch, "", TRUE);
    }
    if (whole || !g_hash_table_contains(watch->changed, path))
        g_hash_table_insert(watch->changed, g_strdup(path), GINT_TO_POINTER(whole));
    if (whole && watch->wanted)
        g_hash_table_add(watch->arrived, g_strdup(path));
}

static void note_event(Watch *watch, const struct inotify_event *event)
{
    const char *folder = g_hash_table_lookup(watch->folders, GINT_TO_POINTER(event->wd));

    if (event->mask & IN_Q_OVERFLOW) {
        note_change(watch, "", TRUE);
    } else if (event->mask & IN_IGNORED) {
        g_hash_table_remove(watch->folders, GINT_TO_POINTER(event->wd));
    } else if (folder && event->len) {
        g_autofree char *path = path_join(folder, event->name);
        note_change(watch, path, (event->mask & IN_ISDIR) != 0);
        if (watch->wanted && g_str_equal(event->name, ".gitignore"))
            g_hash_table_add(watch->arrived, g_strdup(folder));
    }
}

static void read_events(Watcher *watcher)
{
    _Alignas(struct inotify_event) char events[16384];
    const GPtrArray *watches = watcher->watches;

    for (gssize size; (size = read(watcher->inotify, events, sizeof events)) > 0;) {
        for (const char *at = events; at < events + size;) {
            const struct inotify_event *event = (gconstpointer)at;
            for (guint i = 0; i < watches->len; i++)
                note_event(watches->pdata[i], event);
            if (event->mask & IN_IGNORED)
                g_hash_table_remove(watcher->taken, GINT_TO_POINTER(event->wd));
            at += sizeof *event + event->len;
        }
    }
    for (guint i = 0; i < watches->len; i++)
        g_hash_table_foreach_remove(((Watch *)watches->pdata[i])->arrived, add_arrived,
                                    watches->pdata[i]);
    restart_timer(watcher);
}

guint watch_epoch(Watch *watch)
{
    if (!watch)
        return 0;
    read_events(watch->watcher);
    return g_hash_table_size(watch->unwatched) ? 0 : watch->epoch;
}

void watch_take(Watch *watch, WatchVisit visit, gpointer data)
{
    GHashTableIter iter;
    gpointer path, whole;

    read_events(watch->watcher);
    g_autoptr(GHashTable) changed = watch->changed;
    watch->changed = path_table_new();
    g_hash_table_iter_init(&iter, watch->unwatched);
    while (g_hash_table_iter_next(&iter, &path, NULL))
        g_hash_table_insert(changed, g_strdup(path), GINT_TO_POINTER(TRUE));
    g_hash_table_iter_init(&iter, changed);
    while (g_hash_table_iter_next(&iter, &path, &whole))
        visit(path, GPOINTER_TO_INT(whole), data);
}

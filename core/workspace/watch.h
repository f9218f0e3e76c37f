/* Learns from inotify which paths changed in a tree, so that nobody has to walk it. A folder that
 * cannot be watched counts as changed each time: one past the allowance, and one on a file system
 * that other machines write to. One thread at a time. */
#pragma once
#include "core/workspace/tree.h"

/* One inotify instance, which several trees can share. A user has only so many. */
typedef struct Watcher Watcher;

/* How many folders the system lets one user watch, in all programs together. */
guint watcher_allowance(void);
Watcher *watcher_new(guint max_folders);
void watcher_free(Watcher *watcher); /* After its watches. */
/* Readable after a change, until the next watch_epoch() or watch_take(). While a tree has folders
 * that cannot be watched, it also becomes readable every few seconds. */
int watcher_fd(Watcher *watcher);

typedef struct Watch Watch;

/* Watches `root` and the folders under it for which `wanted` says so, new ones too. With `wanted`
 * NULL it watches only those that watch_add() names. */
Watch *watch_new(Watcher *watcher, const char *root, TreeVisit wanted, gpointer data);
void watch_free(Watch *watch);

/* Call it before listing the folder. FALSE if changes in it will not be reported. */
gboolean watch_add(Watch *watch, const char *folder);
/* Reports the files that git replaces in `git_dir`, such as the index, as being in ".git". */
void watch_add_git(Watch *watch, const char *git_dir);

/* A number from 1 that stays the same for as long as nothing changes. 0 when that cannot be known,
 * because some folder cannot be watched or `watch` is NULL. */
guint watch_epoch(Watch *watch);

/* `whole` means that anything below the path may have changed too. */
typedef void (*WatchVisit)(const char *path, gboolean whole, gpointer data);

/* Visits each path that changed since the last call, in no order. */
void watch_take(Watch *watch, WatchVisit visit, gpointer data);

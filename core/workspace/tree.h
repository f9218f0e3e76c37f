/* Files under a root descriptor. No function here follows a link at any level of a path, since
 * commands choose what is in a layer. The root's own path is "". Failures leave errno set. */
#pragma once
#include <fcntl.h>
#include <glib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/fd.h"
#include "core/base/path-text.h"

/* Time */

/* Enough of a stat to notice any change. All zero for a missing file. */
typedef struct {
    guint64 inode, mode;
    gint64 size, ctime_ns;
} FileStamp;

#define STAMP_UNKNOWN ((FileStamp){ .ctime_ns = -1 })

gint64 time_ns(struct timespec time);
FileStamp stamp_exact(const struct stat *st);
/* Matches nothing if the file changed so lately that another change could share its ctime. */
FileStamp stamp_settled(const struct stat *st);
gboolean stamp_matches(const FileStamp *stamp, const struct stat *st);

/* Returns a time that all earlier changes to files are before, and no later change is; or -1. It
 * stays as the mtime of the file `name`. */
gint64 tree_fence(int folder, const char *name);
gboolean tree_changed_since(const struct stat *st, gint64 fence_ns);

/* Files */

int tree_root(const char *absolute);
int tree_folder(int root, const char *path);
int tree_parent(int root, const char *path);
int tree_make_folder(int root, const char *path); /* With its parents. */
/* FALSE, and `st` zeroed, when nothing is there. */
gboolean tree_stat(int root, const char *path, struct stat *st);
int tree_open(int root, const char *path); /* For reading. Never waits on a pipe. */
char *tree_read_link(int root, const char *path);
GBytes *tree_read(int fd, gsize max_bytes); /* EFBIG past the limit. */
gboolean tree_write(int fd, const void *data, gsize size);
gboolean tree_copy_data(int from, int to);
gboolean tree_same_data(int root, int other_root, const char *path);
/* Copies what is no folder, with its mode and mtime, to a name that is free. */
gboolean tree_copy_file(int root, const char *path, int folder, const char *name);
/* A new name under which belay writes a file before it renames it into place. */
char *tree_temporary_name(void);
gboolean tree_name_is_temporary(const char *name);
/* Removes the empty folders from `path` up to, but not including, `stop`. */
void tree_prune(int root, const char *path, const char *stop);

/* Walking */

typedef struct {
    const char *path, *name;
    int parent;
    struct stat st;
} TreeNode;

/* Returns whether to enter the node, if it is a folder. */
typedef gboolean (*TreeVisit)(TreeNode *node, gpointer data);

/* Visits what is under `folder`, parents first. What cannot be read is passed over. */
void tree_walk(int root, const char *folder, TreeVisit visit, gpointer data);
/* The same, but passes over what the listing already shows to be no folder, which saves its stat.
 */
void tree_walk_folders(int root, const char *folder, TreeVisit visit, gpointer data);
/* The sorted names that are in either of two open folders; -1 stands for an empty one. */
GPtrArray *tree_list(int folder, int other);
/* Gives the owner back the rights that reading a node of ours takes. */
void tree_unlock(TreeNode *node);

/* A table from paths to rows of one size, kept in a file. One that is missing, or of another
 * format, loads as empty. */
GHashTable *tree_table_load(const char *file, gsize row_size);
gboolean tree_table_save(GHashTable *table, const char *file, gsize row_size, GError **error);

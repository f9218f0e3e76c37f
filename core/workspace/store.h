/* Versions of files, and their raw bytes by content. It shares nothing with the user's repository,
 * whose garbage collection and line-end filters would spoil a base. */
#pragma once
#include "core/workspace/tree.h"

/* What is at one path. All zero for nothing. Folders have no permissions, size or id here. */
typedef struct {
    guint32 mode;
    gint64 size;
    /* SHA-256 of the content; or "~SIZE-MTIME" for a file that was not read. A copy of such a file
     * in the store adds "#" and a hash of its path, which comparisons pass over. */
    char id[65];
} Version;

/* A base that was overwritten before it could be stored. It equals no file. */
#define VERSION_UNKNOWN ((Version){ .mode = S_IFREG, .id = "?" })

/* The most that is read into memory, to compare or merge. */
#define VERSION_MAX_BYTES ((gint64)32 << 20)

Version version_unread(const struct stat *st);
gboolean version_is_unread(const Version *version);
gboolean version_is_file(const Version *version); /* Links count. */
guint version_git_mode(const Version *version);   /* 0 for what is no file. */
Version version_if_file(const Version *version);  /* Nothing, in place of a folder. */
gboolean version_equal(const Version *a, const Version *b);
gboolean version_same_content(const Version *a, const Version *b);
/* Equal as git sees it: folders are nothing, and of the permissions only "executable" counts. */
gboolean version_alike(const Version *a, const Version *b);

typedef struct {
    int folder;
    gint64 max_file_bytes; /* Larger files are never read. */
} Store;

/* Reads the version at `path`, and keeps its bytes if `keep`. Only keeping can fail. */
gboolean store_capture(const Store *store, int root, const char *path, gboolean keep,
                       Version *version, GError **error);
gboolean store_add(const Store *store, GBytes *content, guint32 mode, Version *version,
                   GError **error);
/* Copies the file at `path`, which is `version` and too large to read, and renames `version`. */
gboolean store_keep_unread(const Store *store, int root, const char *path, Version *version,
                           GError **error);
gboolean store_has(const Store *store, const Version *version);
/* NULL for what is no file, was not kept, or is over VERSION_MAX_BYTES. */
GBytes *store_load(const Store *store, const Version *version);
char *store_load_text(const Store *store, const Version *version); /* The same, as a string. */
/* Makes the file or link under a name that is free, with a new mtime unless its id holds one.
 * Sets errno. */
gboolean store_extract(const Store *store, const Version *version, int folder, const char *name);

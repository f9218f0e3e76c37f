/* Reads and writes an index of the user's repository through their own git, so that its filters and
 * line-end rules apply as they would for the user. Paths are from the repository's root. */
#pragma once
#include <glib.h>

typedef struct {
    const char *root;
    const char *file; /* NULL for the user's own index. */
} GitIndex;

/* Runs git at the root, with `input` (or NULL) as its stdin, and returns its stdout. Its stderr is
 * added to `messages`, unless that is NULL. An error holds all that git printed. */
GString *git_index_run(const GitIndex *index, const char *const *args, const GString *input,
                       GString *messages, GError **error);
gboolean git_index_runs(const GitIndex *index, const char *const *args, const GString *input,
                        GError **error);
/* The same for output whose parts end in NUL. */
GPtrArray *git_index_list(const GitIndex *index, const char *const *args, const GString *input,
                          GError **error);

/* Writes those of `paths` that the index has into the empty `folder`, as a checkout would. */
gboolean git_index_export(const GitIndex *index, const GPtrArray *paths, const char *folder,
                          GError **error);
/* Stages `paths` as they are in `folder`, by the attributes of the user's working tree. A path that
 * is no file there is removed. Refuses to store a file that a filter was to encrypt and did not. */
gboolean git_index_import(const GitIndex *index, const GPtrArray *paths, const char *folder,
                          GError **error);

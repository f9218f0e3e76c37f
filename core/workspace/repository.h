/* The user's repository and its submodules, for reading only. A project without git has no HEAD
 * and tracks nothing. Paths are from the project's root.
 *
 * libgit2 answers where it can, and git's own program where it cannot: with SHA-256, reftable, a
 * split or sparse index, feature.manyFiles or a partial clone. If both fail, each function gives
 * the answer that protects the user's files. */
#pragma once
#include "core/workspace/gitquery.h"

typedef struct Repository Repository;

Repository *repository_new(const char *root); /* Reads two small files at most. */
void repository_free(Repository *repository);
/* HEAD may have moved, and what failed may be tried again. */
void repository_forget(Repository *repository);
/* Why git could not answer, for the first such failure only; else NULL. */
char *repository_take_problem(Repository *repository);

const char *repository_git_dir(const Repository *repository); /* Absolute; NULL without git. */
/* Where a worktree's objects are. */
const char *repository_common_dir(const Repository *repository);
const Checkout *repository_checkout(const Repository *repository); /* NULL without git. */
/* Has what follows take HEAD to be the branch `ref` at `commit`; with no commit, the real HEAD. */
void repository_stand_at(Repository *repository, const char *ref, const char *commit);
/* Text that changes when HEAD names another branch or commit. Does not start libgit2. */
char *repository_head(const Repository *repository);
char *repository_excludes_file(Repository *repository); /* core.excludesFile, or its default. */

/* The folder of the innermost repository around `path`: "" for the project's own. */
char *repository_owner(const Repository *repository, const char *path);
/* Whether the index has this file, or anything below this folder. TRUE if nobody can tell. */
gboolean repository_tracks(Repository *repository, const char *path);

typedef enum {
    HEAD_READ,
    HEAD_MISSING, /* There is no git here, or no commit yet. */
    HEAD_UNREADABLE,
} HeadState;

HeadState repository_committed(Repository *repository, const char *path, CommittedFile *file);
/* The content of a file that HEAD has at `path`; NULL if it cannot be read. `likely` (or NULL) is
 * returned if it has the file's id, which saves reading. */
GBytes *repository_load(Repository *repository, const char *path, const CommittedFile *file,
                        GBytes *likely);
/* Whether a program, such as Git LFS, stands between the file and what is committed of it. */
gboolean repository_filters(Repository *repository, const char *path);
/* Whether the real file is the one in HEAD, going by the size and time that the index has. */
gboolean repository_looks_clean(Repository *repository, const char *path);

/* The empty folders that belay makes for a fresh view: its /tmp, and some twenty in its HOME.
 * Freeing a folder's block can wait for the disk, so they stay from one command to the next. */
#pragma once
#include "core/sandbox/trash.h"

typedef struct Skeleton Skeleton;

/* Notes the folders at and below each of `names` in `root`. Call it before a command has run. */
Skeleton *skeleton_new(const char *root, const char *const *names);
void skeleton_free(Skeleton *skeleton);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Skeleton, skeleton_free)

/* Takes all out of the root but the folders that were noted and are as they were. Nothing may be
 * running there. On FALSE, anything may be left. */
gboolean skeleton_strip(const Skeleton *skeleton, Trash *trash);

/* Which of the user's files a command would remove. */
#pragma once
#include "core/policy/catalog.h"
#include "core/workspace/workspace.h"

typedef struct {
    const Project *project;
    Workspace *workspace;
    gboolean on_host;           /* Files outside the project can be reached. */
    gboolean over_ssh;          /* Likewise, but on a machine where they cannot be looked up. */
    GPtrArray *files;           /* Out: added to. From the project's root; absolute outside it. */
    gboolean has_unnamed_files; /* Out: set when it may remove files that its text does not name. */
} Removal;

void removal_find_files(Removal *removal, const SimpleCommand *simple, RemovalKind files);

/* Whether a build or an install makes the file at `path` (from the root) again. */
gboolean is_build_product(Workspace *workspace, const char *path);
/* Whether a SimpleCommand's folder is the project's root or a folder in it. */
gboolean is_in_project(const Project *project, const char *folder);

/* The source files of the real tree that the project map reads. Any thread. */
#pragma once
#include "core/base/cancel.h"
#include "core/base/project.h"

#define SOURCES_MAX 5000

/* Paths from the root, the project's own code first and shallow paths before deep ones. Ignored
 * files are left out. */
GPtrArray *sources_list(const Project *project, Cancel *cancel);
/* Tests, examples and others' code, which say little of how the project is built. */
gboolean sources_is_secondary(const char *path);

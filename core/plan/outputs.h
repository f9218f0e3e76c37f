/* Whether the files that a task promises are in the view. */
#pragma once
#include "core/base/json.h"
#include "core/base/project.h"
#include "core/workspace/workspace.h"

/* Sets or removes the task's "missing". Returns those outputs as one line; or NULL. An output that
 * does not look like a path, such as "a summary", is never missing. */
char *outputs_find_missing(cJSON *task, const Project *project, Workspace *ws);

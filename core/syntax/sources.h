/* The source files of the real tree that the project map reads. Any thread. */
#pragma once
#include "core/base/cancel.h"
#include "core/base/project.h"
#include "core/syntax/task-words.h"

#define SOURCES_MAX 5000

/* Paths from the root: first the files whose names hold a word of the task, whatever they are; then
 * the project's guides and own code, shallow paths before deep ones. Ignored files are left out. */
GPtrArray *sources_list(const Project *project, const TaskWords *task, Cancel *cancel);
/* Any file with an extension is, unless that is known for prose, settings, data or media. */
gboolean sources_is_code(const char *path);
/* A file at the root that says how the project is built or tested, such as a Makefile. */
gboolean sources_is_guide(const char *path);
/* Tests, examples and others' code, which say little of how the project is built. */
gboolean sources_is_secondary(const char *path);

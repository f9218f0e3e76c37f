/* Tells one who only peeks at sessions that the user's files have changed. One thread at a time. */
#pragma once
#include "core/workspace/workspace.h"

typedef struct TreeWatch TreeWatch;

/* `folder` is the workspace of any of the project's sessions. NULL if that cannot be read. The
 * other two must outlive it. */
TreeWatch *tree_watch_new(const Project *project, const char *folder, const Settings *settings);
void tree_watch_free(TreeWatch *watch);

int tree_watch_fd(const TreeWatch *watch); /* Readable after a change, until the next take. */
/* Whether a source file or git's state is among what has changed since the last call. */
gboolean tree_watch_take(TreeWatch *watch);

/* The part of a pending change that came with a rebase or a merge, and is not the agent's work. */
#pragma once
#include "core/workspace/commits.h"

/* What other people's commits changed, where the agent's branch has them and the session's does
 * not. NULL if there are none, or if git cannot tell. `commits` may be NULL. */
Change *upstream_change(const Commits *commits);
/* Its file at that path; or NULL. `upstream` may be NULL. */
const ChangeFile *upstream_file(const Change *upstream, const char *path);
/* Whether those commits make the whole of this pending file's change. */
gboolean upstream_explains(const Change *upstream, const ChangeFile *file);

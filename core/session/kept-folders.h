/* The folders that --add-dir has given a session, which it keeps as it does its checks. */
#pragma once
#include "core/agent/agent.h"

/* Returns the agent's settings with the folders of `session` added to [sandbox] read_only. A folder
 * that is no longer there is left out, and named in `warnings`. */
Settings *kept_folders_apply(const Agent *agent, const char *session, GPtrArray *warnings,
                             GError **error);
/* Gives the session `to` the folders of `from`, which may be the same, and `given` (or NULL). */
gboolean kept_folders_save(const Agent *agent, const char *from, const char *to, char *const *given,
                           GError **error);

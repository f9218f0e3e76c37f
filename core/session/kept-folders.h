/* The folders that --add-dir has given a session, and those that are hidden from it although its
 * own card does not name them. It keeps both as it does its checks. */
#pragma once
#include "core/agent/agent.h"

/* Returns the agent's settings with the folders of `session` added to [sandbox] read_only and
 * hidden. An added folder that is no longer there is left out, and named in `warnings`. */
Settings *kept_folders_apply(const Agent *agent, const char *session, GPtrArray *warnings,
                             GError **error);
/* Gives the session `to` the folders of `from`, which may be the same, and `given` (or NULL). */
gboolean kept_folders_save(const Agent *agent, const char *from, const char *to, char *const *given,
                           GError **error);
/* Hides from the session `task` what the agent's card hides, for as long as that session lasts. */
gboolean kept_folders_hide(const Agent *agent, const char *task, GError **error);

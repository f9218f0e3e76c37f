/* The install that the real tree needs after an accept. All need the view. */
#pragma once
#include "core/agent/actor.h"
#include "core/workspace/install.h"

/* Each Install whose manifests are all accepted. */
GPtrArray *install_list_due(Agent *agent, GError **error);
/* As a client gets it: {"command", "packages"}. The command is shell text, from the project's root.
 */
cJSON *install_describe(const Install *install);
/* Names the installs that are due now that `accepted` (paths) are applied: in sentences, and as
 * the "installs" of `done`. With no `done` there is no client to offer them, so the sentences say
 * how to run them. Returns whether there are any. */
gboolean install_offer(Agent *agent, const GPtrArray *accepted, GString *said, cJSON *done);

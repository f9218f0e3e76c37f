/* The install that the real tree needs after an accept. */
#pragma once
#include "core/agent/actor.h"

/* The shell text, from the project's root, of each install whose manifests are all accepted. */
GPtrArray *install_list_due(Agent *agent, GError **error);
/* Names the installs that are due now that `accepted` (paths) are applied: in a sentence, and as
 * the "installs" of `done` unless that is NULL. Returns whether there are any. Needs the view. */
gboolean install_offer(Agent *agent, const GPtrArray *accepted, GString *said, cJSON *done);

/* Where a session's conversation stood just after one of its steps. */
#pragma once
#include "core/agent/agent.h"

/* The "undo" event that takes the files, the conversation or both back there. If the first thing
 * that the conversation then loses is a message of the user's, `message` gets its text. */
cJSON *rewind_event(Agent *agent, gint64 step, gboolean files, gboolean conversation,
                    char **message, GError **error);

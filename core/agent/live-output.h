/* Runs a command for an actor. Its output goes to the screens as it comes, and to a file in case
 * belay is killed. Only the holder of the view runs commands, so a session has one of these. */
#pragma once
#include "core/agent/actor.h"

LiveOutput *live_output_new(const char *session_folder);
void live_output_free(LiveOutput *output);

/* Around a call of the workspace that runs `command`. The first fills in its `on_output`, and lets
 * go of the session's lock until the second. `id` names the output in events, and must last. */
void live_output_begin(Actor *actor, const char *id, Command *command);
void live_output_end(Actor *actor);

/* What the last command had printed, since the last live_output_forget(), when belay was killed. */
char *live_output_partial(const LiveOutput *output);
void live_output_forget(LiveOutput *output);

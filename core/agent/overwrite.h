/* What a call that writes a whole file would replace, so that an editor can show it. */
#pragma once
#include "core/agent/agent.h"

/* Sets "overwrites" and "old_text" of a "call" event, for the file that `args` name as "path". The
 * text is left out where it is large or binary, or reading it would need a gate. Needs the view. */
void overwrite_describe(Agent *agent, const cJSON *args, cJSON *event);

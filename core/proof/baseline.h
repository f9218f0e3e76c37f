/* Whether a check that fails now failed without the pending change too. */
#pragma once
#include "core/agent/actor.h"

/* Journals a "baseline" for each of the user's commands that fails on the view as it is, and tells
 * of it in `feedback`. They are run on the real tree's content once, until that changes. FALSE
 * only if the session may not go on. */
gboolean baseline_take(Agent *agent, GString *feedback, GError **error);
/* Whether `feedback` tells the model that it may leave a failure alone. */
gboolean baseline_excuses(const char *feedback);

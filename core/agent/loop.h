/* The loop: ask the model, run its calls, and again. */
#pragma once
#include "core/agent/actor.h"

/* Called when the calls of a step have their results. FALSE stops the loop. */
typedef gboolean (*BetweenSteps)(gpointer data, GError **error);

/* Goes on until the model has no more to do, or the attempt's rounds are used up. FALSE when it was
 * stopped: by a gate, a budget, the user or the server. `between` may be NULL. Needs the view. */
gboolean actor_run(Actor *actor, BetweenSteps between, gpointer data, GError **error);

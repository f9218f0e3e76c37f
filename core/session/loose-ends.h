/* What a passing check does not show: that nothing changed, that a conflict is left, or that the
 * plan is not carried out. */
#pragma once
#include "core/agent/actor.h"

/* Adds them to the `reason` (may hold NULL) of a turn that ends `verified`, `finished` or
 * `needs_review`, and returns the status that it then deserves. Needs the view. In a conversation,
 * where a message may be only a question, a turn with no check is not held to a change. `by_plan`
 * gets whether they call for review, whatever the checks say. */
const char *loose_ends_weigh(Agent *agent, const char *status, gboolean converses, char **reason,
                             gboolean *by_plan);

/* The side of a session that works on one task of its parent's plan. Its terms are in
 * State.assignment: the "task", the "checks" that must pass, and its "outputs". */
#pragma once
#include "core/agent/actor.h"

/* Runs the checks that have not passed on this content. What stands in the way of joining goes to
 * `feedback` for the model, and to `reason` in a few words. Does nothing in any other session. */
gboolean assignment_judge(Agent *agent, GString *feedback, char **reason, GError **error);

/* Merges in what the parent's view has gained, and tells the model of conflicts. Sets the fields
 * that the request "catch_up" returns. */
gboolean assignment_catch_up(Agent *agent, cJSON *done, GError **error);

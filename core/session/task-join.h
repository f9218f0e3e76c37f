/* What becomes of a task once its agent's turn is over, in the parent's view, plan and journal.
 * `task` is the id of one of the plan's, and `child` that of its session. All need the view. */
#pragma once
#include "core/agent/actor.h"

/* Takes the child's work as a step of this session's, with the evidence for the checks of `terms`.
 * BELAY_ERROR_CONFLICT if the child must catch up first. After a kill it is simply done again. */
gboolean task_join(Agent *agent, const char *task, const char *child, const cJSON *terms,
                   GError **error);

/* Marks the task as one that needs a person. `child` is NULL if none has worked on it. */
void task_block(Agent *agent, const char *task, const char *child, const char *why);

/* Takes a child that is not open out of State.family. It stays a session, for its trace. If its
 * work has joined, its layer is removed. */
void task_release(Agent *agent, const char *child);

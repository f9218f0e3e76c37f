/* What a task's agent is given: a session of its own, a brief, and the terms that it must meet.
 * `task` is one of the plan's. */
#pragma once
#include "core/agent/actor.h"

/* Forks a session with a fresh context for the task, and returns its id. Needs the view. */
char *task_fork(Agent *agent, const cJSON *task, GError **error);

/* The request "assign". Its checks are the task's, and those of the tasks that have joined after
 * `since_seq`: work that was done beside it, which it must not break. */
cJSON *task_terms(const Agent *agent, const cJSON *task, gint64 since_seq);

/* What the user has written after the event `seq`; NULL for nothing. */
char *task_messages_since(const State *state, gint64 seq);
/* Once tasks have joined: tells the user and the lead what stayed behind in the tasks' images. */
void task_warn_of_installs(Agent *agent);

/* A child's gate as its parent's, and the answers that the parent then has for its children. `gate`
 * is always the "approval" or "question" in the child's own journal. Needs the session's lock. */
#pragma once
#include "core/agent/actor.h"

/* Journals it as the gate that waits. With `shares` its answer also covers the other children. */
void child_gates_put(Agent *agent, const char *child, const cJSON *gate, gboolean shares);
/* Whether it is the one that waits in the parent. */
gboolean child_gates_is_put(const Agent *agent, const char *child, const cJSON *gate);
/* Closes the gate that waits, since its child no longer stands there. `answer` is the last that the
 * child was given, which may be for that gate; or NULL. */
void child_gates_withdraw(Agent *agent, const cJSON *answer);

/* The "answer" request for the child, if the person has given one that covers this; else NULL. */
cJSON *child_gates_use_answer(Agent *agent, const char *child, const cJSON *gate);

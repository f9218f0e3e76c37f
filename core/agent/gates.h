/* Puts a call's gate or question to a person, and takes the answer. One gate waits at a time. */
#pragma once
#include "core/agent/actor.h"

typedef enum {
    ON_GATE_ASK,  /* Wait for an answer. */
    ON_GATE_STOP, /* End the turn as "waiting". */
    ON_GATE_DENY, /* Refuse, and go on. */
} OnGate;

Gates *gates_new(OnGate on_gate);
void gates_free(Gates *gates);
/* The session is about to close: a gate of the lead's that is now interrupted stays unanswered, for
 * a later belay. */
void gates_leave_open(Gates *gates);
/* Whether a gate of the actor's ends the turn unanswered. */
gboolean gates_stop_turn(const Actor *actor);
/* The actor who waits for an answer; or NULL. */
const Actor *gates_asker(const Gates *gates);

/* Whether the lead's gate is left for a later turn when this one ends. */
gboolean gates_stay_open(const Agent *agent);
gboolean gates_fail_as_waiting(GError **error); /* Returns FALSE, with BELAY_ERROR_WAITING. */
/* Says whether a child's gate now waits as the lead's. The lead does its own waiting. */
void gates_wait_for_child(Agent *agent, gboolean waits);

cJSON *gates_event(Agent *agent, const Gate *gate);

/* Journals an "approval" or a "question" for the actor's running call, and returns its "answer",
 * which lasts until the call has a result. One that the call was given before is returned at once.
 * It gives up the view while it waits. NULL with BELAY_ERROR_WAITING or BELAY_ERROR_CANCELLED. */
const cJSON *gates_put(Actor *actor, const cJSON *asked, GError **error);
/* What the model is told after a no, or with no answer (NULL). */
char *gates_refusal(const cJSON *approval, const cJSON *answer);

/* Answers the gate whose event has that `seq`, with "yes", "always" or "no". Fails with
 * BELAY_ERROR_CONFLICT if that gate no longer waits. Needs no view. */
gboolean gates_answer(Agent *agent, gint64 seq, const char *decision, const char *text,
                      GError **error);
/* Allows the gate's `registries` for the project. Its command then runs with no more than that. */
gboolean gates_answer_with_registries(Agent *agent, gint64 seq, GError **error);

/* Carries out an actor's tool calls. Every call ends with exactly one result. */
#pragma once
#include "core/agent/actor.h"

/* Runs the open calls in order. FALSE when one waits at a gate, or the turn is interrupted. */
gboolean calls_run(Actor *actor, GError **error);
/* Gives each open call the result that it was not run, and `why`. A call that waits to be kept
 * or undone is undone. */
void calls_abandon(Actor *actor, const char *why);
/* After a kill: closes the call that was running, with the output that it had. */
void calls_recover(Actor *actor);
/* Keeps or undoes the call that waits for that, if there is an answer. */
void calls_settle(Actor *actor);

/* policy_run_hooks(), without the session's lock. */
gboolean calls_run_hooks(Agent *agent, HookPoint point, const cJSON *payload, GError **error);
/* Journals a result with `text`, masked, and cut openly where it is more than the model may see. */
void calls_log_result_take(Actor *actor, cJSON *result, const char *text);
void calls_describe_command(cJSON *result, const CommandResult *ran);
cJSON *calls_event(const char *type, gint64 step, const char *id, const char *name);

/* belay runs the checks, on a layer that is thrown away, and journals each result as evidence. */
#pragma once
#include "core/agent/actor.h"
#include "core/plan/evidence.h"

/* Runs the user's checks on what an accept would give, and those of tasks that have gone stale.
 * What failed, and any doubt about a pass that the model could lift, is added to `feedback`. */
gboolean checks_verify(Agent *agent, Verdict *verdict, char **why, GString *feedback,
                       GError **error);

/* Runs again each check that the user wrote for a task which has failed it, since they may have
 * mended the cause by hand. A pass meets the task, and a failure uses up none of its tries. */
gboolean checks_retry_tasks(Agent *agent, GError **error);

/* Runs the hooks for before finishing, and adds what any objects to `feedback`. */
gboolean checks_run_hooks(Agent *agent, GString *feedback, GError **error);

/* A check that the model wrote passes the same rules and gates as its commands. */
gboolean checks_permit(Call *call, const char *command, GError **error);
/* Whether the task is still to be done, and its check would meet a gate that it has not passed. */
gboolean checks_task_needs_permit(Agent *agent, const cJSON *task);
/* Where a session works by task, no call is open when a task's check runs. So each check in `graph`
 * that needs it is permitted beforehand, and marked so. */
gboolean checks_permit_tasks(Call *call, cJSON *graph, GError **error);
/* Runs one command for a task, which may be NULL. Returns its evidence, which the state owns. */
const cJSON *checks_run(Actor *actor, const char *command, const char *task, GString *feedback,
                        GError **error);
/* The same, for a command that was permitted before the model's edits. If those now make it ask, it
 * does not run, and `feedback` says why. */
const cJSON *checks_run_later(Actor *actor, const char *command, const char *task,
                              GString *feedback, GError **error);

/* Signs the card's sentences for the revision as it is, and closes the user's tasks that are due.
 */
gboolean checks_sign_off(Agent *agent, GError **error);

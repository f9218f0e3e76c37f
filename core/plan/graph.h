/* The task graph and its rules. A graph is the "tasks" array of a "plan" event: objects with id,
 * title, status, depends_on, check, inputs, outputs and owner, and belay's own tries, steps,
 * passed_step, revision, replaced (the checks and outputs that the model took back) and missing
 * (the outputs that were not there when belay last looked).
 *
 * Working by task adds session (that works or worked on it), why (that stopped), joined and heard
 * (the seqs at which its work joined, and up to which it has the user's messages), permitted (the
 * check that the user has approved) and asked (the lead was told to seek that). */
#pragma once
#include "core/base/json.h"

enum {
    GRAPH_MAX_TASKS = 500,
    GRAPH_MAX_TRIES = 3,
};

#define GRAPH_FAILED_REMARK ", which failed" /* Ends such an entry of "replaced". */

/* A copy of `graph` with `updates` merged in by id, all but their status. A task whose check
 * changed loses what it had proven. Refuses unknown dependencies and cycles. */
cJSON *graph_merge(const cJSON *graph, const cJSON *updates, GError **error);

cJSON *graph_find(const cJSON *graph, const char *id);
/* The id of a task or an update, which small models often give as a number. */
char *task_id(const cJSON *task);
/* Done, or passed at some time: a task that has gone stale still counts. */
gboolean task_is_met(const cJSON *task);
/* Its owner is the person, who alone can call it done. */
gboolean task_is_the_users(const cJSON *task);
const char *graph_unmet_dependency(const cJSON *graph, const cJSON *task);
/* The task under way, else the first that could be begun; or NULL. */
const cJSON *graph_next(const cJSON *graph);

/* Sets a status that needs no evidence, and forgets any earlier pass. */
void task_set_status(cJSON *task, const char *status, gint64 step);
/* Records the result of the task's check. The last of the tries leaves it blocked. */
void task_set_result(cJSON *task, gboolean ok, const char *revision, gint64 step);
gboolean task_is_out_of_tries(const cJSON *task);

/* Marks as done the user's tasks that wait for no other. Returns their titles; or NULL. */
char *graph_close_users_tasks(cJSON *graph, gint64 step);
/* Notes in `graph` each check and output that its tasks had in `before`, and have no longer. */
void graph_note_replaced(cJSON *graph, const cJSON *before);

/* Each returns whether it changed anything. */
gboolean graph_age(cJSON *graph, const char *revision); /* Marks verified and stale. */
gboolean graph_renew_tries(cJSON *graph);               /* A person has spoken. */
gboolean graph_has_proof(const cJSON *graph);

/* A line for each task, as Markdown. */
void graph_describe(const cJSON *graph, GString *out);
/* The graph as a key file for a person to edit. */
char *graph_to_source(const cJSON *graph);
/* A copy of `graph` as their edit of that file has it. Tasks that they left out go, the others keep
 * what they have proven, and a check that they wrote is marked as theirs. */
cJSON *graph_edit(const cJSON *graph, const char *source, GError **error);

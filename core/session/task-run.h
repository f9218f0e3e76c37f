/* The moves that task-walk.c can make with one task and its session. Pass copies of `task` and
 * `child`, since the plan and the family change under every wait. For the lead's thread, with the
 * view. */
#pragma once
#include "core/session/children.h"

/* What this turn knows of a task's session, beyond the journal. */
typedef struct {
    gboolean is_open, works, has_worked;
    gboolean told_its_end; /* Its process was there to the end of its turn. */
    gint64 heard;          /* It has been sent the user's messages up to this seq. */
    guint restarts;
    guint idle_rounds; /* How often in a row it has caught up, and got nothing new. */
    GError *stop;      /* Why it does no more in this turn; or NULL. */
} TaskRun;

typedef struct {
    Agent *agent;
    Children *children;
    GHashTable *runs; /* TaskRun, by the id of the session. */
    /* It is being checked on the merged content. A join meanwhile would make that be in vain. */
    TaskRun *next_to_join;
    gboolean has_news, has_joined;
    gint64 plan_seq; /* Of the plan that was last acted on. */
    Mode mode;       /* That the children know. */
} TaskWalk;

TaskRun *task_run_of(TaskWalk *walk, const cJSON *child); /* Adds it to `runs` if need be. */
void task_run_free(gpointer data);

/* Journals that in the plan, unless the task is met. `why` may be NULL. */
void task_run_set_status(TaskWalk *walk, const cJSON *child, const char *status, const char *why);
/* Forks a session for it, and sets that to work. */
gboolean task_run_begin(TaskWalk *walk, const cJSON *task, GError **error);
void task_run_set_to_work(TaskWalk *walk, const cJSON *task, const cJSON *child);
/* After a turn that ended well. It joins, or goes back to be checked or mended on the merged
 * content. Fails only with what ends the lead's turn. */
gboolean task_run_try_to_join(TaskWalk *walk, const cJSON *task, const cJSON *child,
                              GError **error);
/* After a turn that did not: blocks it, starts it again or stops it. */
void task_run_follow_setback(TaskWalk *walk, const cJSON *task, const cJSON *child);
void task_run_close(TaskWalk *walk, const cJSON *child);

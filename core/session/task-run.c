#include "core/session/task-run.h"

#include "core/agent/view.h"
#include "core/base/text.h"
#include "core/model/pause.h"
#include "core/plan/graph.h"
#include "core/proof/checks.h"
#include "core/session/sessions.h"
#include "core/session/task-fork.h"
#include "core/session/task-join.h"
#include "core/session/task-standing.h"

enum {
    MAX_RESTARTS = 2, /* Of a session whose process was lost. */
    /* Checks that only the user's edits call for. After them a task joins, and is stale. */
    MAX_CHECKS_FOR_EDITS = 2,
    MAX_IDLE_ROUNDS = 8,
    LETTING_GO_MS = 5000,
    LOOK_AGAIN_MS = 50,
    NAMED_CHARACTERS = 120,
};

void task_run_free(gpointer data)
{
    g_clear_error(&((TaskRun *)data)->stop);
    g_free(data);
}

TaskRun *task_run_of(TaskWalk *walk, const cJSON *child)
{
    const char *id = json_string(child, "child", "");

    if (!g_hash_table_contains(walk->runs, id))
        g_hash_table_insert(walk->runs, g_strdup(id), g_new0(TaskRun, 1));
    return g_hash_table_lookup(walk->runs, id);
}

void task_run_set_status(TaskWalk *walk, const cJSON *child, const char *status, const char *why)
{
    Agent *agent = walk->agent;
    g_autoptr(cJSON) graph = cJSON_Duplicate(agent->state->graph, TRUE);
    cJSON *task = graph_find(graph, json_string(child, "task", ""));

    if (!task || task_is_met(task))
        return;
    task_set_status(task, status, 0);
    json_set_number(task, "tries", 0);
    json_set_copy(task, "session", json_get(child, "child"));
    json_set_string(task, "why", why);
    if (task_run_of(walk, child)->heard)
        json_set_number(task, "heard", (double)task_run_of(walk, child)->heard);
    if (!cJSON_Compare(graph, agent->state->graph, TRUE))
        agent_log_plan_take(agent, g_steal_pointer(&graph));
}

void task_run_close(TaskWalk *walk, const cJSON *child)
{
    TaskRun *run = task_run_of(walk, child);

    run->is_open = run->works = FALSE;
    if (walk->next_to_join == run)
        walk->next_to_join = NULL;
    children_close(walk->children, json_string(child, "child", ""));
}

static void stop_run(TaskWalk *walk, const cJSON *child, int code, const char *why)
{
    error_set(&task_run_of(walk, child)->stop, code, "Task %s: %s", json_string(child, "task", ""),
              why);
    task_run_set_status(walk, child, "todo", why);
    task_run_close(walk, child);
}

/* Also passes on what the user has written, to a session that works too. */
static void run_turn(TaskWalk *walk, const cJSON *task, const cJSON *child)
{
    const State *state = walk->agent->state;
    const char *id = json_string(child, "child", "");
    TaskRun *run = task_run_of(walk, child);
    g_autofree char *news =
        task_messages_since(state, MAX(run->heard, task_last_heard(task, child)));

    task_run_set_status(walk, child, "doing", NULL);
    children_run(walk->children, id, news);
    run->heard = news ? state->seq : run->heard;
    run->is_open = run->works = run->has_worked = TRUE;
    run->told_its_end = FALSE;
}

/* It may lack the work of other tasks, so it answers for its own check alone. */
void task_run_set_to_work(TaskWalk *walk, const cJSON *task, const cJSON *child)
{
    if (!task_run_of(walk, child)->works)
        children_send_take(walk->children, json_string(child, "child", ""),
                           task_terms(walk->agent, task, G_MAXINT64));
    run_turn(walk, task, child);
}

gboolean task_run_begin(TaskWalk *walk, const cJSON *task, GError **error)
{
    Agent *agent = walk->agent;

    if (checks_task_needs_permit(agent, task)) {
        task_block(agent, json_string(task, "id", ""), NULL,
                   "its check needs your approval, and the agent did not ask for it");
        return TRUE;
    }
    g_autofree char *id = task_fork(agent, task, error);
    g_autoptr(cJSON) child =
        id ? cJSON_Duplicate(family_child(&agent->state->family, id), TRUE) : NULL;
    if (child)
        task_run_set_to_work(walk, task, child);
    return child != NULL;
}

/* The server that a killed belay left may still be on its way out. */
static void wait_until_let_go(Agent *agent, const char *session)
{
    locks_begin_wait(agent->locks, WAIT_FOR_COMMAND);
    for (int waited_ms = 0; waited_ms < LETTING_GO_MS; waited_ms += LOOK_AGAIN_MS)
        if (!sessions_is_open(agent->project, session) ||
            !pause_for(LOOK_AGAIN_MS, NULL, agent->cancel, NULL))
            break;
    locks_end_wait(agent->locks, WAIT_FOR_COMMAND);
}

static void restart_or_stop(TaskWalk *walk, const cJSON *task, const cJSON *child, const char *why)
{
    if (task_run_of(walk, child)->restarts++ == MAX_RESTARTS) {
        stop_run(walk, child, BELAY_ERROR_FAILED, why);
        return;
    }
    task_run_close(walk, child);
    wait_until_let_go(walk->agent, json_string(child, "child", ""));
    task_run_set_to_work(walk, task, child);
}

static void say_conflicts(Agent *agent, const cJSON *task, const cJSON *standing)
{
    g_auto(GStrv) paths = json_strv(standing, "conflicts");
    g_autofree char *all = g_strjoinv(", ", paths), *names = text_headline(all, NAMED_CHARACTERS);

    if (*paths)
        agent_notice(
            agent, "info",
            "Task %s is in conflict with work done beside it, in %s, and goes back to its agent.",
            json_string(task, "id", ""), names);
}

static gboolean may_join(const TaskRun *run, const cJSON *standing)
{
    return !json_true(standing, "has_work") &&
           (json_true(standing, "holds") ||
            (json_true(standing, "held") && run->idle_rounds > MAX_CHECKS_FOR_EDITS));
}

gboolean task_run_try_to_join(TaskWalk *walk, const cJSON *task, const cJSON *child, GError **error)
{
    Agent *agent = walk->agent;
    const char *id = json_string(child, "child", "");
    TaskRun *run = task_run_of(walk, child);
    gint64 plan_seq = agent->state->last_plan;
    g_autoptr(cJSON) terms = task_terms(agent, task, json_int(child, "seq", 0));
    g_autoptr(GError) failure = NULL;

    if (!agent_view_refresh(agent, error))
        return FALSE;
    run->is_open = TRUE;
    children_send_take(walk->children, id, cJSON_Duplicate(terms, TRUE));
    g_autoptr(Event) standing =
        children_await(walk->children, id,
                       children_send_take(walk->children, id, json_typed("catch_up")), &failure);
    if (!agent_may_go_on(agent, error))
        return FALSE;
    if (plan_seq != agent->state->last_plan)
        return TRUE; /* The user has edited it, so the terms may be others. */
    if (!standing) {
        restart_or_stop(walk, task, child, failure->message);
        return TRUE;
    }
    run->idle_rounds = json_true(standing->json, "moved") ? 0 : run->idle_rounds + 1;
    if (run->idle_rounds > MAX_IDLE_ROUNDS) {
        stop_run(walk, child, BELAY_ERROR_FAILED, "It keeps ending without being fit to join.");
    } else if (!may_join(run, standing->json)) {
        say_conflicts(agent, task, standing->json);
        walk->next_to_join = json_true(standing->json, "has_work") ? NULL : run;
        run_turn(walk, task, child);
    } else if (task_join(agent, json_string(task, "id", ""), id, terms, &failure)) {
        walk->has_joined = TRUE;
    } else if (!error_is(failure, BELAY_ERROR_CONFLICT)) {
        stop_run(walk, child, BELAY_ERROR_FAILED, failure->message);
    }
    return TRUE;
}

void task_run_follow_setback(TaskWalk *walk, const cJSON *task, const cJSON *child)
{
    TaskRun *run = task_run_of(walk, child);
    const char *why = json_string(child, "reason", "It was stopped.");

    if (json_is(child, "status", "failed")) {
        task_block(walk->agent, json_string(task, "id", ""), json_string(child, "child", ""), why);
        task_run_close(walk, child);
    } else if (!run->told_its_end) {
        restart_or_stop(walk, task, child, why);
    } else {
        stop_run(walk, child,
                 json_is(child, "status", "budget")        ? BELAY_ERROR_BUDGET
                 : json_is(child, "status", "interrupted") ? BELAY_ERROR_CANCELLED
                                                           : BELAY_ERROR_FAILED,
                 why);
    }
}

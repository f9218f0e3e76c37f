#include "core/session/task-walk.h"

#include "core/base/text.h"
#include "core/plan/graph.h"
#include "core/proof/checks.h"
#include "core/session/ending.h"
#include "core/session/messages.h"
#include "core/session/task-fork.h"
#include "core/session/task-join.h"
#include "core/session/task-run.h"
#include "core/session/task-standing.h"

enum {
    USUAL_TASKS = 8,
    MOST_TASKS = 32,
    STATUS_CHARACTERS = 120,
};

/* The choice */

void task_walk_choose(Agent *agent, gboolean on)
{
    if (on == agent->state->by_task)
        return;
    cJSON *event = json_typed("by_task");

    json_set_bool(event, "on", on);
    agent_log_take(agent, event);
    actor_outdate_prompt(agent->lead);
}

void task_walk_settle(Agent *agent)
{
    const State *state = agent->state;

    if (settings_switch(agent->settings, "agent", "by_task", FALSE) &&
        !json_get(state->family.forked, "task") &&
        (!state->requests->len ||
         settings_origin(agent->settings, "agent", "by_task") == ORIGIN_OPTION))
        task_walk_choose(agent, TRUE);
}

/* Whether to walk */

static gboolean is_on(const Agent *agent)
{
    return agent->state->by_task && policy_mode(agent->policy) != MODE_PLAN;
}

gboolean task_walk_has_work(const Agent *agent)
{
    const State *state = agent->state;
    const cJSON *item;

    if (!is_on(agent))
        return FALSE;
    cJSON_ArrayForEach (item, state->graph)
        if (task_is_ready(state, item))
            return TRUE;
    cJSON_ArrayForEach (item, state->family.children)
        if (task_child_is_moot(state, item))
            return TRUE;
    return FALSE;
}

gboolean task_walk_is_stuck(const State *state)
{
    const cJSON *task;

    cJSON_ArrayForEach (task, state->graph)
        if (state->by_task &&
            (json_is(task, "status", "blocked") || (task_is_the_users(task) && !task_is_met(task))))
            return TRUE;
    return FALSE;
}

/* The walk */

static gboolean has_room(const TaskWalk *walk)
{
    gint64 most = settings_count(walk->agent->settings, "agent", "max_tasks", USUAL_TASKS);
    GHashTableIter iter;
    TaskRun *run;
    gint64 open = 0;

    g_hash_table_iter_init(&iter, walk->runs);
    while (g_hash_table_iter_next(&iter, NULL, (gpointer *)&run))
        open += run->is_open;
    return open < (most ? MIN(most, MOST_TASKS) : MOST_TASKS);
}

/* In the order in which they are made, so that a new task starts from all that can have joined. */
typedef enum {
    MOVE_CLOSE,
    MOVE_FOLLOW_SETBACK,
    MOVE_JOIN,
    MOVE_SET_TO_WORK,
    MOVE_BEGIN,
    MOVE_NONE,
} TaskMove;

static TaskMove find_move(TaskWalk *walk, const cJSON *task, const cJSON *child)
{
    const State *state = walk->agent->state;
    TaskRun *run = child ? task_run_of(walk, child) : NULL;

    if (!task_is_ready(state, task))
        return run && run->is_open ? MOVE_CLOSE : MOVE_NONE;
    if (!run)
        return has_room(walk) ? MOVE_BEGIN : MOVE_NONE;
    if (run->stop || !(run->is_open || has_room(walk)))
        return MOVE_NONE;
    if (task_user_wrote_after(state, MAX(run->heard, task_last_heard(task, child))))
        return MOVE_SET_TO_WORK;
    if (run->works)
        return MOVE_NONE;
    if (ending_went_well(child))
        return walk->next_to_join ? MOVE_NONE : MOVE_JOIN;
    /* One that failed just before a kill has had its attempts. */
    gboolean is_judged = json_is(child, "status", "failed") && json_is(task, "status", "doing");
    return json_get(child, "status") && (is_judged || (run->has_worked && run->is_open))
               ? MOVE_FOLLOW_SETBACK
               : MOVE_SET_TO_WORK;
}

static gboolean release_one(TaskWalk *walk)
{
    const cJSON *row;

    cJSON_ArrayForEach (row, walk->agent->state->family.children) {
        if (!task_child_is_moot(walk->agent->state, row))
            continue;
        g_autoptr(cJSON) child = cJSON_Duplicate(row, TRUE);

        task_run_close(walk, child);
        task_release(walk->agent, json_string(child, "child", ""));
        return TRUE;
    }
    return FALSE;
}

/* Sets `moved` to whether there was a move to make. */
static gboolean make_move(TaskWalk *walk, gboolean *moved, GError **error)
{
    const State *state = walk->agent->state;
    const cJSON *each, *chosen = NULL;
    TaskMove move = MOVE_NONE;

    cJSON_ArrayForEach (each, state->graph) {
        TaskMove its = find_move(walk, each, task_child(state, each));

        chosen = its < move ? each : chosen;
        move = MIN(its, move);
    }
    g_autoptr(cJSON) task = cJSON_Duplicate(chosen, TRUE);
    g_autoptr(cJSON) child = chosen ? cJSON_Duplicate(task_child(state, chosen), TRUE) : NULL;

    *moved = move != MOVE_NONE;
    switch (move) {
    case MOVE_CLOSE:
        task_run_set_status(walk, child, json_is(task, "status", "blocked") ? "blocked" : "todo",
                            NULL);
        task_run_close(walk, child);
        break;
    case MOVE_FOLLOW_SETBACK:
        task_run_follow_setback(walk, task, child);
        break;
    case MOVE_JOIN:
        return task_run_try_to_join(walk, task, child, error);
    case MOVE_SET_TO_WORK:
        task_run_set_to_work(walk, task, child);
        break;
    case MOVE_BEGIN:
        return task_run_begin(walk, task, error);
    case MOVE_NONE:
        break;
    }
    return TRUE;
}

static void on_child_event(gpointer data, const char *child, const cJSON *event)
{
    TaskWalk *walk = data;
    TaskRun *run = g_hash_table_lookup(walk->runs, child);

    if (!run)
        return;
    run->told_its_end |= json_is(event, "type", "end");
    /* Its check has failed or its model is at work, which the others need not wait for. */
    if (walk->next_to_join == run &&
        (json_is(event, "type", "attempt") || json_is(event, "type", "reply"))) {
        walk->next_to_join = NULL;
        walk->has_news = TRUE;
    }
}

static gboolean has_news(gpointer data)
{
    const TaskWalk *walk = data;
    const Agent *agent = walk->agent;

    return walk->has_news || !agent->state->by_task || walk->plan_seq != agent->state->last_plan ||
           walk->mode != policy_mode(agent->policy);
}

/* Tells the screens who works, and the children of a new mode. */
static void announce_state(TaskWalk *walk)
{
    Agent *agent = walk->agent;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    const cJSON *child;

    cJSON_ArrayForEach (child, agent->state->family.children) {
        if (!task_run_of(walk, child)->is_open)
            continue;
        g_ptr_array_add(names, (char *)json_string(child, "name", ""));
        if (walk->mode == policy_mode(agent->policy))
            continue;
        cJSON *request = json_typed("set_mode");
        json_set_string(request, "mode", mode_name(policy_mode(agent->policy)));
        children_send_take(walk->children, json_string(child, "child", ""), request);
    }
    g_autofree char *all = text_join(names, ", "), *list = text_headline(all, STATUS_CHARACTERS);
    if (names->len && !agent->state->gate)
        actor_status(agent->lead, "running", list);
    walk->has_news = FALSE;
    walk->plan_seq = agent->state->last_plan;
    walk->mode = policy_mode(agent->policy);
}

static void note_end(TaskWalk *walk, const char *child)
{
    TaskRun *run = g_hash_table_lookup(walk->runs, child);

    run->works = FALSE;
    if (walk->next_to_join == run)
        walk->next_to_join = NULL;
}

static gboolean go_through(TaskWalk *walk, void (*take_messages)(Agent *agent), GError **error)
{
    Agent *agent = walk->agent;

    while (is_on(agent)) {
        gboolean moved = TRUE;
        const char *ended;

        if (!agent_may_go_on(agent, error))
            return FALSE;
        if (agent->state->inbox->child)
            take_messages(agent);
        if (!release_one(walk) && !make_move(walk, &moved, error))
            return FALSE;
        if (moved)
            continue;
        announce_state(walk);
        ChildrenNews news = children_wait(walk->children, &ended, error);
        if (news == CHILDREN_ONE_ENDED)
            note_end(walk, ended);
        else if (news != CHILDREN_MESSAGE)
            return news == CHILDREN_IDLE;
    }
    return TRUE;
}

/* Nobody is on a task between turns, unless it stands at a gate. Returns the first stop. */
static const GError *release_tasks(TaskWalk *walk)
{
    const State *state = walk->agent->state;
    g_autoptr(cJSON) children = cJSON_Duplicate(state->family.children, TRUE);
    const GError *stop = NULL;
    const cJSON *child;

    cJSON_ArrayForEach (child, children) {
        const TaskRun *run = task_run_of(walk, child);

        stop = stop ? stop : run->stop;
        if (run->is_open && !json_is(child, "status", "failed"))
            task_run_set_status(walk, child, state->gate ? "doing" : "todo", NULL);
    }
    return stop;
}

/* A plan that was made before the session came to work by task has had no check put to the user.
 * Only a call can ask, so the lead is told to make one. Returns whether it was. */
static gboolean ask_for_permits(Agent *agent)
{
    g_autoptr(cJSON) graph = cJSON_Duplicate(agent->state->graph, TRUE);
    cJSON *task;

    cJSON_ArrayForEach (task, graph)
        if (checks_task_needs_permit(agent, task))
            json_set_bool(task, "asked", TRUE);
    if (cJSON_Compare(graph, agent->state->graph, TRUE))
        return FALSE;
    agent_log_plan_take(agent, g_steal_pointer(&graph));
    actor_note(agent->lead, "plan",
               "Some checks of the plan need the user's approval before belay can hand out their "
               "tasks. Call plan with the same tasks, so that they are asked, and then stop.");
    return TRUE;
}

/* Tasks leave only files, so what the user wants of git is the lead's to do. */
static void hand_back_git(Agent *agent)
{
    g_autofree char *goal = state_whole_goal(agent->state);

    if (goal && messages_speak_of_git(goal) && !graph_next(agent->state->graph))
        actor_note(agent->lead, "plan",
                   "All tasks are done, and none has made a commit. If the user asked for commits "
                   "or branches, make them now. Otherwise sum up briefly.");
}

gboolean task_walk(Agent *agent, const SessionOptions *options, void (*take_messages)(Agent *agent),
                   GError **error)
{
    if (ask_for_permits(agent))
        return TRUE;
    g_autoptr(GHashTable) runs =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, task_run_free);
    TaskWalk walk = { .agent = agent, .runs = runs, .mode = policy_mode(agent->policy) };

    walk.children = children_new(
        agent, options,
        &(ChildrenSpec){ .on_event = on_child_event, .has_news = has_news, .data = &walk });
    gboolean ok = go_through(&walk, take_messages, error);
    children_free(walk.children);
    const GError *stop = release_tasks(&walk);
    if (walk.has_joined)
        task_warn_of_installs(agent);
    if (ok && stop) {
        g_propagate_error(error, g_error_copy(stop));
        return FALSE;
    }
    if (ok && walk.has_joined)
        hand_back_git(agent);
    return ok;
}

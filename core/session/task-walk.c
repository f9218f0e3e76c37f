#include "core/session/task-walk.h"

#include "core/agent/view.h"
#include "core/base/text.h"
#include "core/model/pause.h"
#include "core/plan/graph.h"
#include "core/proof/checks.h"
#include "core/session/children.h"
#include "core/session/ending.h"
#include "core/session/messages.h"
#include "core/session/sessions.h"
#include "core/session/task-fork.h"
#include "core/session/task-join.h"

enum {
    USUAL_TASKS = 8,
    MOST_TASKS = 32,
    MAX_RESTARTS = 2, /* Of a session whose process was lost. */
    /* Checks that only the user's edits call for. After them a task joins, and is stale. */
    MAX_CHECKS_FOR_EDITS = 2,
    MAX_IDLE_ROUNDS = 8,
    LETTING_GO_MS = 5000,
    LOOK_AGAIN_MS = 50,
    STATUS_CHARACTERS = 120,
};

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
    /* It is being checked on the merged content. Nobody joins meanwhile, or that would be in vain.
     */
    TaskRun *next_to_join;
    gboolean has_news, has_joined;
    gint64 plan_seq; /* Of the plan that was last acted on. */
    Mode mode;       /* That the children know. */
} Walk;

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

/* Reading the plan */

static const cJSON *child_of(const State *state, const cJSON *task)
{
    const cJSON *child;

    cJSON_ArrayForEach (child, state->family.children)
        if (json_is(child, "task", json_string(task, "id", "")))
            return child;
    return NULL;
}

static gint64 last_heard(const cJSON *task, const cJSON *child)
{
    return MAX(json_int(task, "heard", 0), json_int(child, "seq", 0));
}

static gboolean user_wrote_after(const State *state, gint64 seq)
{
    const GPtrArray *requests = state->requests;

    return requests->len && ((const UserRequest *)requests->pdata[requests->len - 1])->seq > seq;
}

static gboolean is_ready(const State *state, const cJSON *task)
{
    if (task_is_met(task) || task_is_the_users(task) || graph_unmet_dependency(state->graph, task))
        return FALSE;
    const cJSON *child = child_of(state, task);
    return !json_is(task, "status", "blocked") ||
           (child && user_wrote_after(state, last_heard(task, child)));
}

static gboolean is_moot(const State *state, const cJSON *child)
{
    const cJSON *task = graph_find(state->graph, json_string(child, "task", ""));

    return json_get(child, "task") && (!task || task_is_met(task) || task_is_the_users(task));
}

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
        if (is_ready(state, item))
            return TRUE;
    cJSON_ArrayForEach (item, state->family.children)
        if (is_moot(state, item))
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

/* One task. Each function takes copies, since the plan and the family change under every wait. */

static void run_free(gpointer data)
{
    g_clear_error(&((TaskRun *)data)->stop);
    g_free(data);
}

static TaskRun *run_of(Walk *walk, const cJSON *child)
{
    const char *id = json_string(child, "child", "");

    if (!g_hash_table_contains(walk->runs, id))
        g_hash_table_insert(walk->runs, g_strdup(id), g_new0(TaskRun, 1));
    return g_hash_table_lookup(walk->runs, id);
}

static void set_task(Walk *walk, const cJSON *child, const char *status, const char *why)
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
    if (run_of(walk, child)->heard)
        json_set_number(task, "heard", (double)run_of(walk, child)->heard);
    if (!cJSON_Compare(graph, agent->state->graph, TRUE))
        agent_log_plan_take(agent, g_steal_pointer(&graph));
}

static void close_run(Walk *walk, const cJSON *child)
{
    TaskRun *run = run_of(walk, child);

    run->is_open = run->works = FALSE;
    if (walk->next_to_join == run)
        walk->next_to_join = NULL;
    children_close(walk->children, json_string(child, "child", ""));
}

static void stop_run(Walk *walk, const cJSON *child, int code, const char *why)
{
    error_set(&run_of(walk, child)->stop, code, "Task %s: %s", json_string(child, "task", ""), why);
    set_task(walk, child, "todo", why);
    close_run(walk, child);
}

/* Also passes on what the user has written, to a session that works too. */
static void run_turn(Walk *walk, const cJSON *task, const cJSON *child)
{
    const State *state = walk->agent->state;
    const char *id = json_string(child, "child", "");
    TaskRun *run = run_of(walk, child);
    g_autofree char *news = task_messages_since(state, MAX(run->heard, last_heard(task, child)));

    set_task(walk, child, "doing", NULL);
    children_run(walk->children, id, news);
    run->heard = news ? state->seq : run->heard;
    run->is_open = run->works = run->has_worked = TRUE;
    run->told_its_end = FALSE;
}

/* It may lack the work of other tasks, so it answers for its own check alone. */
static void set_to_work(Walk *walk, const cJSON *task, const cJSON *child)
{
    if (!run_of(walk, child)->works)
        children_send_take(walk->children, json_string(child, "child", ""),
                           task_terms(walk->agent, task, G_MAXINT64));
    run_turn(walk, task, child);
}

static gboolean begin_task(Walk *walk, const cJSON *task, GError **error)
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
        set_to_work(walk, task, child);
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

static void restart_or_stop(Walk *walk, const cJSON *task, const cJSON *child, const char *why)
{
    if (run_of(walk, child)->restarts++ == MAX_RESTARTS) {
        stop_run(walk, child, BELAY_ERROR_FAILED, why);
        return;
    }
    close_run(walk, child);
    wait_until_let_go(walk->agent, json_string(child, "child", ""));
    set_to_work(walk, task, child);
}

static void say_conflicts(Agent *agent, const cJSON *task, const cJSON *standing)
{
    g_auto(GStrv) paths = json_strv(standing, "conflicts");
    g_autofree char *all = g_strjoinv(", ", paths), *names = text_headline(all, STATUS_CHARACTERS);

    if (*paths)
        agent_notice(agent, "info",
                     "Task %s is in conflict with the view in %s, and goes back to its agent.",
                     json_string(task, "id", ""), names);
}

static gboolean may_join(const TaskRun *run, const cJSON *standing)
{
    return !json_true(standing, "has_work") &&
           (json_true(standing, "holds") ||
            (json_true(standing, "held") && run->idle_rounds > MAX_CHECKS_FOR_EDITS));
}

static gboolean try_to_join(Walk *walk, const cJSON *task, const cJSON *child, GError **error)
{
    Agent *agent = walk->agent;
    const char *id = json_string(child, "child", "");
    TaskRun *run = run_of(walk, child);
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

/* Its turn has ended, and not well. */
static void follow_setback(Walk *walk, const cJSON *task, const cJSON *child)
{
    TaskRun *run = run_of(walk, child);
    const char *why = json_string(child, "reason", "It was stopped.");

    if (json_is(child, "status", "failed")) {
        task_block(walk->agent, json_string(task, "id", ""), json_string(child, "child", ""), why);
        close_run(walk, child);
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

/* The walk */

static gboolean has_room(const Walk *walk)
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

static TaskMove find_move(Walk *walk, const cJSON *task, const cJSON *child)
{
    const State *state = walk->agent->state;
    TaskRun *run = child ? run_of(walk, child) : NULL;

    if (!is_ready(state, task))
        return run && run->is_open ? MOVE_CLOSE : MOVE_NONE;
    if (!run)
        return has_room(walk) ? MOVE_BEGIN : MOVE_NONE;
    if (run->stop || !(run->is_open || has_room(walk)))
        return MOVE_NONE;
    if (user_wrote_after(state, MAX(run->heard, last_heard(task, child))))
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

static gboolean release_one(Walk *walk)
{
    const cJSON *row;

    cJSON_ArrayForEach (row, walk->agent->state->family.children) {
        if (!is_moot(walk->agent->state, row))
            continue;
        g_autoptr(cJSON) child = cJSON_Duplicate(row, TRUE);

        close_run(walk, child);
        task_release(walk->agent, json_string(child, "child", ""));
        return TRUE;
    }
    return FALSE;
}

/* Sets `moved` to whether there was a move to make. */
static gboolean make_move(Walk *walk, gboolean *moved, GError **error)
{
    const State *state = walk->agent->state;
    const cJSON *each, *chosen = NULL;
    TaskMove move = MOVE_NONE;

    cJSON_ArrayForEach (each, state->graph) {
        TaskMove its = find_move(walk, each, child_of(state, each));

        chosen = its < move ? each : chosen;
        move = MIN(its, move);
    }
    g_autoptr(cJSON) task = cJSON_Duplicate(chosen, TRUE);
    g_autoptr(cJSON) child = chosen ? cJSON_Duplicate(child_of(state, chosen), TRUE) : NULL;

    *moved = move != MOVE_NONE;
    switch (move) {
    case MOVE_CLOSE:
        set_task(walk, child, json_is(task, "status", "blocked") ? "blocked" : "todo", NULL);
        close_run(walk, child);
        break;
    case MOVE_FOLLOW_SETBACK:
        follow_setback(walk, task, child);
        break;
    case MOVE_JOIN:
        return try_to_join(walk, task, child, error);
    case MOVE_SET_TO_WORK:
        set_to_work(walk, task, child);
        break;
    case MOVE_BEGIN:
        return begin_task(walk, task, error);
    case MOVE_NONE:
        break;
    }
    return TRUE;
}

static void on_child_event(gpointer data, const char *child, const cJSON *event)
{
    Walk *walk = data;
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
    const Walk *walk = data;
    const Agent *agent = walk->agent;

    return walk->has_news || !agent->state->by_task || walk->plan_seq != agent->state->last_plan ||
           walk->mode != policy_mode(agent->policy);
}

/* Tells the screens who works, and the children of a new mode. */
static void spread_word(Walk *walk)
{
    Agent *agent = walk->agent;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    const cJSON *child;

    cJSON_ArrayForEach (child, agent->state->family.children) {
        if (!run_of(walk, child)->is_open)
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

static void note_end(Walk *walk, const char *child)
{
    TaskRun *run = g_hash_table_lookup(walk->runs, child);

    run->works = FALSE;
    if (walk->next_to_join == run)
        walk->next_to_join = NULL;
}

static gboolean go_through(Walk *walk, void (*take_messages)(Agent *agent), GError **error)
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
        spread_word(walk);
        ChildrenNews news = children_wait(walk->children, &ended, error);
        if (news == CHILDREN_ONE_ENDED)
            note_end(walk, ended);
        else if (news != CHILDREN_MESSAGE)
            return news == CHILDREN_IDLE;
    }
    return TRUE;
}

/* Nobody is on a task between turns, unless it stands at a gate. Returns the first stop. */
static const GError *wind_up(Walk *walk)
{
    const State *state = walk->agent->state;
    g_autoptr(cJSON) children = cJSON_Duplicate(state->family.children, TRUE);
    const GError *stop = NULL;
    const cJSON *child;

    cJSON_ArrayForEach (child, children) {
        const TaskRun *run = run_of(walk, child);

        stop = stop ? stop : run->stop;
        if (run->is_open && !json_is(child, "status", "failed"))
            set_task(walk, child, state->gate ? "doing" : "todo", NULL);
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
    g_autoptr(GHashTable) runs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, run_free);
    Walk walk = { .agent = agent, .runs = runs, .mode = policy_mode(agent->policy) };

    walk.children = children_new(
        agent, options,
        &(ChildrenSpec){ .on_event = on_child_event, .has_news = has_news, .data = &walk });
    gboolean ok = go_through(&walk, take_messages, error);
    children_free(walk.children);
    const GError *stop = wind_up(&walk);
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

#include "core/session/task-join.h"

#include <unistd.h>

#include "core/agent/budget.h"
#include "core/agent/calls.h"
#include "core/agent/view.h"
#include "core/base/clock.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/plan/graph.h"
#include "core/session/beacon.h"
#include "core/session/kept-place.h"
#include "core/session/sessions.h"
#include "core/workspace/join.h"

enum {
    WORDS_CHARACTERS = 400,
};

/* A task's session as its journal has it. */
typedef struct {
    State *state;
    cJSON *checks; /* The newest "check" event of each command, with its output. */
} TaskRecord;

static void record_clear(TaskRecord *record)
{
    g_clear_pointer(&record->state, state_free);
    cJSON_Delete(record->checks);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TaskRecord, record_clear)

static void keep_check(const cJSON *event, gpointer checks)
{
    if (json_is(event, "type", "check"))
        json_set_copy(checks, json_string(event, "command", ""), event);
}

static gboolean record_load(TaskRecord *record, Agent *agent, const char *child, GError **error)
{
    record->checks = cJSON_CreateObject();
    record->state = state_load(agent->db, child, keep_check, record->checks, error);
    return record->state != NULL;
}

/* In an image or on a remote, a check also sees what its own session installed there. */
static gboolean passes_carry_over(const Agent *agent)
{
    return workspace_place(agent->ws)->kind == PLACE_HERE;
}

/* A revision names content, so what a check showed there holds wherever that content is. */
static const cJSON *adopt_evidence(Agent *agent, const TaskRecord *record, const cJSON *task)
{
    const cJSON *result = json_get(record->checks, json_string(task, "check", ""));

    if (!result || (json_true(result, "ok") && !passes_carry_over(agent)))
        return result;
    cJSON *event = cJSON_Duplicate(result, TRUE);
    cJSON_DeleteItemFromObjectCaseSensitive(event, "ref");
    json_set_copy(event, "task", json_get(task, "id"));
    json_set_number(event, "step", (double)agent->state->step);
    json_set_string(event, "by",
                    card_has_check(agent->state->card, CHECK_RUN, json_string(task, "check", ""))
                        ? "user"
                        : json_string(task, "check_by", "model"));
    agent_log_take(agent, event);
    return result;
}

static gboolean take_as_step(Agent *agent, const cJSON *task, const char *child, const char *words,
                             GError **error)
{
    g_autofree char *layer = sessions_layer(agent->project, child);
    gint64 step = agent->state->step + 1, started_ms = clock_steady_ms();
    g_autofree char *id = g_strdup_printf("join%" G_GINT64_FORMAT, step);
    g_autoptr(cJSON) result = calls_event("result", step, id, "join");

    locks_begin_wait(agent->locks, WAIT_FOR_DISK);
    gboolean ok = workspace_join(agent->ws, layer, error);
    locks_end_wait(agent->locks, WAIT_FOR_DISK);
    g_autoptr(Effect) effect = ok ? agent_view_record(agent, step, result, error) : NULL;
    if (!effect)
        return FALSE;
    cJSON *call = calls_event("call", step, id, "join");
    json_set_printf(call, "subject", "task %s: %s", json_string(task, "id", ""),
                    json_string(task, "title", ""));
    json_set_string(call, "by", "belay");
    agent_log_take(agent, call);
    json_set_bool(result, "ok", TRUE);
    json_set_number(result, "ms", (double)(clock_steady_ms() - started_ms));
    json_set_printf(result, "summary", "%s session %s",
                    effect->changed->len ? "from" : "no change in", child);
    calls_log_result_take(agent->lead, g_steal_pointer(&result), words);
    return TRUE;
}

static void tell_lead_of_join(Agent *agent, const cJSON *task, const State *worked)
{
    g_autofree char *all = text_join(worked->changed, ", ");
    g_autofree char *changed = text_headline(all, WORDS_CHARACTERS);
    g_autofree char *words = text_headline(worked->answer ? worked->answer : "", WORDS_CHARACTERS);
    g_autofree char *text = g_strdup_printf(
        "Another agent has done task %s, %s. Its work is in your files: %s. It said: %s",
        json_string(task, "id", ""), json_get(task, "check") ? "whose check passed" : "unchecked",
        *changed ? changed : "no change", words);

    actor_aside(agent->lead, "plan", text);
}

gboolean task_join(Agent *agent, const char *task, const char *child, const cJSON *terms,
                   GError **error)
{
    const State *state = agent->state;
    g_auto(TaskRecord) record = { 0 };
    /* The plan is edited only with the view, which is held throughout. */
    g_autoptr(cJSON) graph = cJSON_Duplicate(state->graph, TRUE);
    cJSON *joined = graph_find(graph, task);
    const cJSON *checks = json_get(terms, "checks"), *check;

    if (!record_load(&record, agent, child, error) ||
        !take_as_step(agent, joined, child, record.state->answer ? record.state->answer : "",
                      error))
        return FALSE;
    task_set_status(joined, "done", state->step);
    cJSON_ArrayForEach (check, checks) {
        cJSON *proven = graph_find(graph, json_string(check, "task", ""));
        const cJSON *result = adopt_evidence(agent, &record, proven);

        /* With no revision it is stale, and so is checked again at the end of the turn. */
        if (json_true(result, "ok"))
            task_set_result(proven, TRUE,
                            passes_carry_over(agent) ? json_string(result, "revision", "") : "",
                            state->step);
    }
    const char *revision = agent_view_revision(agent, NULL);
    if (revision)
        graph_age(graph, revision);
    json_set_string(joined, "session", child);
    json_set_number(joined, "joined", (double)state->seq);
    tell_lead_of_join(agent, joined, record.state);
    agent_log_plan_take(agent, g_steal_pointer(&graph));
    agent_view_publish(agent, TRUE);
    return agent_may_go_on(agent, error);
}

void task_block(Agent *agent, const char *task, const char *child, const char *why)
{
    cJSON *graph = cJSON_Duplicate(agent->state->graph, TRUE), *blocked = graph_find(graph, task);
    g_auto(TaskRecord) record = { 0 };
    g_autofree char *text =
        g_strdup_printf("Task %s is blocked, and none of its work is in your files: %s", task, why);

    if (child && record_load(&record, agent, child, NULL)) {
        adopt_evidence(agent, &record, blocked);
        json_set_number(blocked, "tries", (double)budget_limits(agent).attempts);
        json_set_number(blocked, "heard", (double)agent->state->seq);
    }
    task_set_status(blocked, "blocked", 0);
    json_set_string(blocked, "why", why);
    actor_aside(agent->lead, "plan", text);
    agent_log_plan_take(agent, graph);
    if (child)
        agent_notice(agent, "warning",
                     "Task %s is blocked: %s. Its work is kept in session %s, and your next "
                     "message gives it new attempts.",
                     task, why, child);
    else
        agent_notice(agent, "warning", "Task %s is blocked: %s.", task, why);
}

void task_release(Agent *agent, const char *child)
{
    const cJSON *row = family_child(&agent->state->family, child);
    const cJSON *task = graph_find(agent->state->graph, json_string(row, "task", ""));
    gboolean has_joined =
        json_is(task, "session", child) && json_int(task, "joined", 0) > json_int(row, "seq", 0);
    cJSON *event = json_typed("child");

    json_set_string(event, "child", child);
    json_set_copy(event, "name", json_get(row, "name"));
    json_set_string(event, "action", "release");
    if (has_joined) {
        g_autofree char *layer = sessions_layer(agent->project, child);

        sessions_set_joined(agent->db, child);
        locks_begin_wait(agent->locks, WAIT_FOR_DISK);
        int lock = sessions_lock(agent->project, child, NULL); /* A person may have it open. */
        locks_end_wait(agent->locks, WAIT_FOR_DISK);

        if (lock >= 0) {
            kept_place_vacate(agent, child);
            locks_begin_wait(agent->locks, WAIT_FOR_DISK);
            paths_remove_tree(layer, NULL);
            beacon_flash(agent->project, child);
            close(lock);
            locks_end_wait(agent->locks, WAIT_FOR_DISK);
        }
    } else {
        agent_notice(agent, "info", "The plan no longer needs %s. Its work is kept in session %s.",
                     json_string(row, "name", ""), child);
    }
    agent_log_take(agent, event);
}

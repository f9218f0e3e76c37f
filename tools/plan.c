/* plan: the model proposes changes to the task graph, and belay holds it to the graph's rules. */
#include "core/plan/graph.h"
#include "core/plan/outputs.h"
#include "core/proof/checks.h"

static gboolean is_status(const char *status)
{
    static const char *const statuses[] = { "todo", "doing", "blocked", "done", NULL };

    return g_strv_contains(statuses, status);
}

/* The id of a dependency that the update drops, and that failed or waits for the user. */
static const char *dropped_failure(const cJSON *graph, const cJSON *task, const cJSON *update)
{
    const cJSON *dependencies =
                    json_get(update, "depends_on") ? json_get(task, "depends_on") : NULL,
                *id;
    g_auto(GStrv) kept = json_strv(update, "depends_on");

    cJSON_ArrayForEach (id, dependencies) {
        const cJSON *needed = graph_find(graph, id->valuestring);
        if ((json_is(needed, "status", "failed") || json_is(needed, "status", "blocked") ||
             (task_is_the_users(needed) && !task_is_met(needed))) &&
            !g_strv_contains((const char *const *)kept, id->valuestring))
            return id->valuestring;
    }
    return NULL;
}

static gboolean takes_over(const cJSON *task, const cJSON *update)
{
    const char *title = json_string(update, "title", NULL);
    const char *check = json_string(update, "check", NULL);

    return task_is_the_users(task) &&
           ((json_string(update, "owner", NULL) && !task_is_the_users(update)) ||
            (title && !json_is(task, "title", title)) ||
            (check && !g_str_equal(check, json_string(task, "check", ""))));
}

/* A check that the user wrote into the plan is theirs to change, and so is a task of theirs. */
static gboolean check_updates(const cJSON *graph, const cJSON *updates, GError **error)
{
    const cJSON *update;

    cJSON_ArrayForEach (update, updates) {
        g_autofree char *id = task_id(update);
        const cJSON *task = graph_find(graph, id);
        const char *check = json_string(update, "check", NULL);
        const char *status = json_string(update, "status", "todo");

        if (!is_status(status) && !json_is(task, "status", status))
            return error_set(error, BELAY_ERROR_ARGUMENT,
                             "A status is todo, doing, blocked or done; only belay sets any other. "
                             "The plan is unchanged.");
        if (check && json_is(task, "check_by", "user") && !json_is(task, "check", check))
            return error_set(error, BELAY_ERROR_REFUSED,
                             "The user set the check of \"%s\". The plan is unchanged.", id);
        if (takes_over(task, update))
            return error_set(
                error, BELAY_ERROR_REFUSED,
                "\"%s\" is the user's task, so its owner, title and check are theirs to "
                "change. The plan is unchanged.",
                id);
        if (dropped_failure(graph, task, update))
            return error_set(error, BELAY_ERROR_REFUSED,
                             "\"%s\" depends on \"%s\", which has not passed. Mend that, or tell "
                             "the user. The plan is unchanged.",
                             id, dropped_failure(graph, task, update));
    }
    return TRUE;
}

static const char *obstacle(const Call *call, const cJSON *task, const char *status)
{
    if (task_is_out_of_tries(task))
        return "its check failed three times, so it now needs the user. Stop, and tell them";
    /* The user's own check may speak for them. */
    if (task_is_the_users(task) && !json_is(task, "check_by", "user") &&
        (g_str_equal(status, "done") || task_is_met(task)))
        return "it is the user's task. Tell them what it needs; they close it with /sign-off, or "
               "`belay verify --sign-off`";
    if (g_str_equal(status, "done") && policy_mode(call->env->policy) == MODE_PLAN)
        return "the plan is not approved yet";
    return NULL;
}

static gboolean finish(Call *call, cJSON *task, GError **error)
{
    const State *state = call_state(call);
    const char *check = json_string(task, "check", NULL);
    g_autofree char *missing = outputs_find_missing(task, call->env->project, call->env->workspace);

    if (missing) {
        g_string_append_printf(call->text,
                               "Refused: \"%s\" cannot be done while its outputs lack %s. Make "
                               "that, or correct the outputs.\n",
                               json_string(task, "id", ""), missing);
        call->failed = TRUE;
        return TRUE;
    }
    if (!check) {
        task_set_status(task, "done", state->step);
        return TRUE;
    }
    if (!json_is(task, "check_by", "user") && !checks_permit(call, check, error))
        return FALSE;
    const cJSON *evidence =
        checks_run(call->actor, check, json_string(task, "id", ""), call->text, error);
    if (!evidence)
        return FALSE;
    task_set_result(task, json_true(evidence, "ok"), json_string(evidence, "revision", ""),
                    state->step);
    call->failed |= !json_true(evidence, "ok");
    if (task_is_out_of_tries(task))
        g_string_append(call->text, "That was the last try. Stop, and tell the user.\n");
    return TRUE;
}

static gboolean set_status(Call *call, cJSON *graph, cJSON *task, const char *status,
                           GError **error)
{

    gboolean is_done = g_str_equal(status, "done"), works = is_done || g_str_equal(status, "doing");
    const char *unmet = works ? graph_unmet_dependency(graph, task) : NULL;
    g_autofree char *waiting = unmet ? g_strdup_printf("finish \"%s\" first", unmet) : NULL;
    const char *why = waiting ? waiting : obstacle(call, task, status);

    if (why) {
        g_string_append_printf(call->text, "Refused: \"%s\" cannot be %s: %s.\n",
                               json_string(task, "id", ""), status, why);
        call->failed = TRUE;
        return TRUE;
    }
    if (is_done)
        return finish(call, task, error);
    task_set_status(task, status, works ? call_state(call)->step : 0);
    return TRUE;
}

/* Models send the whole plan again and again; only a new status is acted on. */
static gboolean is_news(const cJSON *task, const char *status)
{
    if (!is_status(status) || json_is(task, "status", status))
        return FALSE;
    return !g_str_equal(status, "done") || !json_is(task, "status", "verified");
}

/* Otherwise a task that the model closed and then gave away would read as closed by the user. */
static void reopen_handed_over(cJSON *graph, const cJSON *before)
{
    cJSON *task;

    cJSON_ArrayForEach (task, graph)
        if (task_is_the_users(task) && task_is_met(task) &&
            !task_is_the_users(graph_find(before, json_string(task, "id", ""))))
            task_set_status(task, "todo", 0);
}

static gboolean plan_run(Call *call, GError **error)
{
    gint64 plan_before = call_state(call)->last_plan;
    const cJSON *updates = json_get(call->args, "tasks"), *update;
    g_autoptr(cJSON) graph = check_updates(call_state(call)->graph, updates, error)
                                 ? graph_merge(call_state(call)->graph, updates, error)
                                 : NULL;
    gboolean ok = TRUE;

    if (!graph || !checks_permit_tasks(call, graph, error))
        return FALSE;
    graph_note_replaced(graph, call_state(call)->graph);
    reopen_handed_over(graph, call_state(call)->graph);
    cJSON_ArrayForEach (update, updates) {
        g_autofree char *id = task_id(update);
        cJSON *task = graph_find(graph, id);
        const char *status = json_string(update, "status", "");

        if (ok && is_news(task, status))
            ok = set_status(call, graph, task, status, error);
    }
    /* A task's check can wait at a gate, where the user may edit the plan. Their edit stands. */
    if (call_state(call)->last_plan != plan_before)
        return ok && error_set(error, BELAY_ERROR_CONFLICT,
                               "The plan was changed while this call waited, so your update was "
                               "not applied. Send it again if it still holds.");
    if (!call->failed)
        json_set_printf(call->result, "summary", "%d task%s", cJSON_GetArraySize(graph),
                        cJSON_GetArraySize(graph) == 1 ? "" : "s");
    g_string_append(call->text, "The plan:\n");
    graph_describe(graph, call->text);
    call_set_plan_take(call, g_steal_pointer(&graph));
    return ok;
}

#define TEXT "{\"type\":\"string\"}"
#define LIST "{\"type\":\"array\",\"items\":" TEXT "}"

const Tool tool_plan = {
    .name = "plan",
    .description = "Add or update tasks, merged by id. check is a shell command that exits 0 when "
                   "the task is done; marking it done runs it.",
    .schema = "{\"type\":\"object\",\"required\":[\"tasks\"],\"properties\":{\"tasks\":{"
              "\"type\":\"array\",\"items\":{\"type\":\"object\",\"required\":[\"id\"],"
              "\"properties\":{\"id\":" TEXT ",\"title\":" TEXT ",\"depends_on\":" LIST
              ",\"check\":" TEXT ",\"inputs\":" LIST ",\"outputs\":" LIST ",\"owner\":" TEXT
              ",\"status\":{\"type\":\"string\","
              "\"enum\":[\"todo\",\"doing\",\"blocked\",\"done\"]}}}}}}",
    .effect = TOOL_READS,
    .rank = TOOL_FOR_PLANS,
    .lead_only = TRUE,
    .run = plan_run,
};

#include "core/session/loose-ends.h"

#include "core/agent/view.h"
#include "core/base/text.h"
#include "core/plan/graph.h"
#include "core/plan/outputs.h"
#include "core/workspace/commits.h"

enum {
    NAMED_TASKS = 3,
    NAME_CHARACTERS = 80,
};

static void add_clause(char **reason, const char *clause)
{
    g_autofree char *earlier = *reason;

    *reason = earlier ? g_strconcat(earlier, "; ", clause, NULL) : g_strdup(clause);
}

static const char *describe_idleness(Agent *agent)
{
    const State *state = agent->state;
    gboolean has_pending = workspace_has_pending(agent->ws);

    if (!has_pending && workspace_has_commits(agent->ws))
        return "no file differs from yours, and commits wait";
    if (!has_pending && g_hash_table_size(state->accepted) == 0)
        return state->last_change ? "no change is pending" : "no file changed";
    return state->last_change < state_goal_seq(state) ? "no file changed since your request" : NULL;
}

static gboolean is_open(const cJSON *task)
{
    return !task_is_met(task) && !task_is_the_users(task);
}

static gboolean waits_for_user(const cJSON *task)
{
    return !task_is_met(task) && task_is_the_users(task);
}

static gboolean lost_a_failed_check(const cJSON *task)
{
    g_auto(GStrv) replaced = json_strv(task, "replaced");

    for (char **entry = replaced; *entry; entry++)
        if (g_str_has_suffix(*entry, GRAPH_FAILED_REMARK))
            return TRUE;
    return FALSE;
}

/* Adds a clause such as "tasks a, b are open". Returns whether there were any. */
static gboolean name_tasks(const cJSON *graph, gboolean (*applies)(const cJSON *task),
                           const char *of_one, const char *of_many, char **reason)
{
    g_autoptr(GString) ids = g_string_new(NULL);
    const cJSON *task;
    guint count = 0;

    cJSON_ArrayForEach (task, graph)
        if (applies(task) && ++count <= NAMED_TASKS)
            g_string_append_printf(ids, "%s%s", count > 1 ? ", " : "", json_string(task, "id", ""));
    if (count == 0)
        return FALSE;
    if (count > NAMED_TASKS)
        g_string_append_printf(ids, " and %u more", count - NAMED_TASKS);
    g_autofree char *names = text_headline(ids->str, NAME_CHARACTERS);
    g_autofree char *clause =
        g_strdup_printf("task%s %s %s", count > 1 ? "s" : "", names, count > 1 ? of_many : of_one);
    add_clause(reason, clause);
    return TRUE;
}

/* Also brings each task's "missing" up to date. */
static gboolean name_missing_outputs(Agent *agent, char **reason)
{
    g_autoptr(cJSON) graph = cJSON_Duplicate(agent->state->graph, TRUE);
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(g_free);
    cJSON *task;

    cJSON_ArrayForEach (task, graph) {
        char *missing = outputs_find_missing(task, agent->project, agent->ws);

        if (missing)
            g_ptr_array_add(all, missing);
    }
    if (!cJSON_Compare(graph, agent->state->graph, TRUE))
        agent_log_plan_take(agent, g_steal_pointer(&graph));
    if (all->len == 0)
        return FALSE;
    g_autofree char *list = text_join(all, ", "), *names = text_headline(list, NAME_CHARACTERS);
    g_autofree char *clause = g_strconcat("of the plan's outputs, missing: ", names, NULL);
    add_clause(reason, clause);
    return TRUE;
}

/* Markers in a file that no check reads pass every check. */
static void name_conflicts(Agent *agent, char **reason)
{
    g_autoptr(Change) change = agent_view_change(agent, NULL);
    g_autofree char *paths = change ? change_name_conflicts(change) : NULL;
    g_autofree char *clause =
        paths ? g_strconcat("a conflict with your edits is left in ", paths, NULL) : NULL;

    if (clause)
        add_clause(reason, clause);
}

const char *loose_ends_weigh(Agent *agent, const char *status, gboolean converses, char **reason,
                             gboolean *by_plan)
{
    const State *state = agent->state;
    gboolean is_unchecked = g_str_equal(status, "finished");

    *by_plan = FALSE;
    if (g_str_equal(status, "failed") || policy_mode(agent->policy) == MODE_PLAN)
        return status;
    const char *idleness = describe_idleness(agent);
    if (idleness)
        add_clause(reason, idleness);
    name_conflicts(agent, reason);
    if (converses && is_unchecked && idleness && state->last_plan < state_goal_seq(state))
        return status;

    gboolean lacks_output = name_missing_outputs(agent, reason);
    gboolean has_open = name_tasks(state->graph, is_open, "is open", "are open", reason);
    gboolean waits =
        name_tasks(state->graph, waits_for_user, "waits for you", "wait for you", reason);
    name_tasks(state->graph, lost_a_failed_check, "had a failed check replaced",
               "had failed checks replaced", reason);
    /* belay was to see each task through, so checks that pass without one do not end the work. */
    *by_plan = lacks_output || (state->by_task && has_open) || (idleness && (has_open || waits)) ||
               (waits && is_unchecked);
    return *by_plan ? "needs_review" : status;
}

/* The requests about working by task: the person's, and those that a parent sends to a task's
 * session. */

#include "core/session/assignment.h"
#include "core/session/request.h"
#include "core/session/task-walk.h"

gboolean serve_by_task(Request *request, GError **error)
{
    Agent *agent = request->agent;
    Turn *turn = session_turn(request->session);
    gboolean on = json_true(request->args, "on");

    if (json_get(agent->state->family.forked, "task"))
        return error_set(error, BELAY_ERROR_USAGE,
                         "This session works on one task of another's plan, and cannot split it.");
    task_walk_choose(agent, on);
    gboolean starts = task_walk_has_work(agent);
    if (starts && !turn_is_running(turn))
        turn_set_wanted(turn, TRUE);
    json_set_string(request->done, "text",
                    !on      ? "The agent works through its plan by itself."
                    : starts ? "By task: each ready task goes to an agent of its own."
                             : "By task: once there is a plan to carry out, each task goes to an "
                               "agent of its own.");
    return TRUE;
}

gboolean serve_assign(Request *request, GError **error)
{
    Agent *agent = request->agent;
    g_auto(GStrv) rules = json_strv(request->args, "rules");
    g_autoptr(cJSON) event = json_typed("assignment");

    if (!json_get(agent->state->family.forked, "task"))
        return error_set(error, BELAY_ERROR_USAGE, "This session has no task of another's plan.");
    for (char **rule = rules; *rule; rule++)
        policy_allow(agent->policy, *rule, FALSE, NULL);
    json_set_copy(event, "task", json_get(agent->state->family.forked, "task"));
    json_set_copy(event, "checks", json_get(request->args, "checks"));
    json_set_copy(event, "outputs", json_get(request->args, "outputs"));
    if (!cJSON_Compare(json_get(event, "checks"), json_get(agent->state->assignment, "checks"),
                       TRUE) ||
        !cJSON_Compare(json_get(event, "outputs"), json_get(agent->state->assignment, "outputs"),
                       TRUE))
        agent_log_take(agent, g_steal_pointer(&event));
    return TRUE;
}

gboolean serve_catch_up(Request *request, GError **error)
{
    request->moved_view = TRUE;
    return assignment_catch_up(request->agent, request->done, error);
}

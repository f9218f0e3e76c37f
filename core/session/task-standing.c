#include "core/session/task-standing.h"

#include "core/plan/graph.h"

const cJSON *task_child(const State *state, const cJSON *task)
{
    const cJSON *child;

    cJSON_ArrayForEach (child, state->family.children)
        if (json_is(child, "task", json_string(task, "id", "")))
            return child;
    return NULL;
}

gint64 task_last_heard(const cJSON *task, const cJSON *child)
{
    return MAX(json_int(task, "heard", 0), json_int(child, "seq", 0));
}

gboolean task_user_wrote_after(const State *state, gint64 seq)
{
    const GPtrArray *requests = state->requests;

    return requests->len && ((const UserRequest *)requests->pdata[requests->len - 1])->seq > seq;
}

gboolean task_is_ready(const State *state, const cJSON *task)
{
    if (task_is_met(task) || task_is_the_users(task) || graph_unmet_dependency(state->graph, task))
        return FALSE;
    const cJSON *child = task_child(state, task);
    return !json_is(task, "status", "blocked") ||
           (child && task_user_wrote_after(state, task_last_heard(task, child)));
}

gboolean task_child_is_moot(const State *state, const cJSON *child)
{
    const cJSON *task = graph_find(state->graph, json_string(child, "task", ""));

    return json_get(child, "task") && (!task || task_is_met(task) || task_is_the_users(task));
}

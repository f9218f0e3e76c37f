#include "core/agent/tool-list.h"

enum {
    ROOMY_WINDOW = 12000, /* From here on, all of belay's own tools take under a tenth. */
};

ToolRank tool_list_choose(const Actor *actor, gint64 window)
{
    const Agent *agent = actor->agent;
    gboolean is_weak = actor->model && model_info(actor->model)->is_weak;

    if (!is_weak && window >= ROOMY_WINDOW)
        return TOOL_EXTRA;
    return policy_mode(agent->policy) == MODE_PLAN || agent->state->by_task ||
                   cJSON_GetArraySize(agent->state->graph)
               ? TOOL_FOR_PLANS
               : TOOL_ESSENTIAL;
}

GArray *tool_list_specs(const Actor *actor)
{
    GArray *specs = g_array_sized_new(FALSE, FALSE, sizeof(ToolSpec), actor->specs->len);

    for (guint i = 0; i < actor->specs->len; i++)
        if (((const Tool *)actor->tools->pdata[i])->rank <= actor->listed_tools)
            g_array_append_val(specs, g_array_index(actor->specs, ToolSpec, i));
    return specs;
}

gboolean tool_list_is_outdated(const Actor *actor, gint64 window)
{
    return (actor->listed_tools == TOOL_EXTRA) != (tool_list_choose(actor, window) == TOOL_EXTRA);
}

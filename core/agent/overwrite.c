#include "core/agent/overwrite.h"

#include "core/agent/view.h"

enum {
    MAX_OLD_BYTES = 256 * 1024,
};

void overwrite_describe(Agent *agent, const cJSON *args, cJSON *event)
{
    const char *path = json_string(args, "path", "");
    g_autofree char *resolved =
        agent_view_refresh(agent, NULL) ? workspace_resolve(agent->ws, path, NULL) : NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) content =
        resolved ? workspace_read(agent->ws, path, MAX_OLD_BYTES, &error) : NULL;
    g_autoptr(Gate) gate = NULL;

    if (!resolved || error_is(error, BELAY_ERROR_NOT_FOUND))
        return;
    json_set_bool(event, "overwrites", TRUE);
    if (!content || change_is_binary(content) ||
        !policy_judge_tool(agent->policy, "read_file", TOOL_READS, resolved, &gate, NULL) || gate)
        return;
    gsize size;
    const char *bytes = g_bytes_get_data(content, &size);
    g_autofree char *text = g_utf8_make_valid(size ? bytes : "", (gssize)size);
    g_autofree char *masked = policy_mask(agent->policy, text);
    json_set_string(event, "old_text", masked);
}

/* The requests that list the installs that are due, and run them on the real tree. */
#include "core/agent/live-output.h"
#include "core/agent/view.h"
#include "core/base/text.h"
#include "core/session/install.h"
#include "core/session/request.h"

#define INSTALL_MS (G_TIME_SPAN_HOUR / 1000)

enum {
    SHOWN_BYTES = 4000,
};

static gboolean run_install(Agent *agent, const char *text, GString *said, GError **error)
{
    Command command = { .text = text,
                        .access = ACCESS_HOST,
                        .folder = agent->project->root,
                        .timeout_ms = INSTALL_MS };

    agent_notice(agent, "info", "Running `%s` on your files, outside the sandbox.", text);
    actor_status(agent->lead, "running", text);
    live_output_begin(agent->lead, "install", &command);
    g_autoptr(CommandResult) result = workspace_run(agent->ws, &command, agent->cancel, error);
    live_output_end(agent->lead);
    agent_notice(agent, "info", "`%s` %s.", text,
                 result && command_result_passed(result) ? "succeeded" : "did not succeed");
    if (!result)
        return FALSE;
    g_autofree char *output = command_result_text(result);
    g_autofree char *masked = policy_mask(agent->policy, output);
    g_autofree char *shown = text_clip(g_strchomp(masked), SHOWN_BYTES, "");
    if (!command_result_passed(result))
        return error_set(error, BELAY_ERROR_FAILED,
                         "`%s` failed. What you accepted stays in your files.\n%s", text, shown);
    g_string_append_printf(said, "%sRan `%s`.\n%s", said->len ? "\n" : "", text, shown);
    return TRUE;
}

gboolean serve_installs(Request *request, GError **error)
{
    g_autoptr(GPtrArray) due = install_list_due(request->agent, error);
    cJSON *list = due ? cJSON_AddArrayToObject(request->done, "installs") : NULL;

    for (guint i = 0; due && i < due->len; i++)
        cJSON_AddItemToArray(list, install_describe(due->pdata[i]));
    return due != NULL;
}

static const Install *find_shown(const GPtrArray *due, const cJSON *shown, GError **error)
{
    for (guint i = 0; i < due->len; i++) {
        g_autoptr(cJSON) now = install_describe(due->pdata[i]);
        if (cJSON_Compare(now, shown, TRUE))
            return due->pdata[i];
    }
    error_set(error, BELAY_ERROR_CONFLICT,
              "`%s` is no longer due with the packages that were shown, so nothing was run.",
              json_string(shown, "command", ""));
    return NULL;
}

/* It runs outside the sandbox, so it must be a command that belay named, for packages that the
 * person saw. */
gboolean serve_install(Request *request, GError **error)
{
    Agent *agent = request->agent;
    const cJSON *shown, *all = json_get(request->args, "installs");
    g_autoptr(GPtrArray) due = install_list_due(agent, error);
    g_autoptr(GString) said = g_string_new(NULL);
    gboolean ok = due != NULL;

    request->moved_view = TRUE;
    cJSON_ArrayForEach (shown, all)
        ok = ok && find_shown(due, shown, error);
    cJSON_ArrayForEach (shown, all)
        ok = ok && run_install(agent, json_string(shown, "command", ""), said, error) &&
             workspace_note_installed(agent->ws, find_shown(due, shown, NULL), error);
    turn_send_status(session_turn(request->session));
    if (said->len)
        json_set_string(request->done, "text", said->str);
    return ok && agent_view_refresh(agent, error);
}

#include "core/session/user-command.h"

#include "core/agent/calls.h"
#include "core/agent/context.h"
#include "core/agent/live-output.h"
#include "core/agent/view.h"
#include "core/base/text.h"

#define USER_COMMAND_MS (G_TIME_SPAN_DAY / 1000)

static CommandResult *run_in_view(Agent *agent, const char *id, const char *text, GError **error)
{
    Command command = { .text = text, .timeout_ms = USER_COMMAND_MS };

    if (!agent_view_refresh(agent, error) || !agent_may_go_on(agent, error))
        return NULL;
    live_output_begin(agent->lead, id, &command);
    CommandResult *result = workspace_run(agent->ws, &command, agent->cancel, error);
    live_output_end(agent->lead);
    return result;
}

gboolean user_command_run(Agent *agent, const char *text, gboolean *passed, char **output,
                          GError **error)
{
    Actor *lead = agent->lead;
    gint64 step = agent->state->step + 1;
    g_autofree char *id = g_strdup_printf("user%" G_GINT64_FORMAT, step);
    cJSON *call = calls_event("call", step, id, "run_command");
    g_autoptr(GError) failure = NULL;

    json_set_string(call, "subject", text);
    json_set_string(call, "by", "user");
    agent_log_take(agent, call);
    actor_status(lead, "running", "run_command");
    g_autoptr(CommandResult) ran = run_in_view(agent, id, text, &failure);
    g_autofree char *whole = ran ? command_result_text(ran) : g_strdup(failure->message);
    cJSON *result = calls_event("result", step, id, "run_command");
    g_autoptr(Effect) effect = agent_view_record(agent, step, result, error);

    *passed = ran && command_result_passed(ran);
    *output = text_clip(whole, context_room(lead), "recall finds them.");
    json_set_bool(result, "ok", *passed);
    if (ran)
        calls_describe_command(result, ran);
    calls_log_result_take(lead, result, whole);
    return effect != NULL;
}

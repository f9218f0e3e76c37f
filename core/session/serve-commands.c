/* The requests by which a person works in the view themselves. */

#include "core/agent/calls.h"
#include "core/agent/context.h"
#include "core/agent/live-output.h"
#include "core/agent/view.h"
#include "core/base/text.h"
#include "core/session/kept-place.h"
#include "core/session/request.h"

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

/* The user's command is a step of its own, so that undo covers it. */
gboolean serve_run(Request *request, GError **error)
{
    Agent *agent = request->agent;
    Actor *lead = agent->lead;
    const char *text = json_string(request->args, "command", "");
    gint64 step = agent->state->step + 1;
    g_autofree char *id = g_strdup_printf("user%" G_GINT64_FORMAT, step);

    cJSON *call = calls_event("call", step, id, "run_command");
    g_autoptr(GError) failure = NULL;

    json_set_string(call, "subject", text);
    json_set_string(call, "by", "user");
    agent_log_take(agent, call);
    actor_status(lead, "running", "run_command");
    g_autoptr(CommandResult) ran = run_in_view(agent, id, text, &failure);
    g_autofree char *output = ran ? command_result_text(ran) : g_strdup(failure->message);
    g_autofree char *shown = text_clip(output, context_room(lead), "recall finds them.");
    cJSON *result = calls_event("result", step, id, "run_command");
    g_autoptr(Effect) effect = agent_view_record(agent, step, result, error);

    json_set_bool(result, "ok", ran && command_result_passed(ran));
    if (ran)
        calls_describe_command(result, ran);
    calls_log_result_take(lead, result, output);
    actor_note(lead, "shell", "The user ran this in the view: %s\n%s", text, shown);
    actor_status(lead, "idle", NULL);
    request->moved_view = TRUE;
    return effect && agent_may_go_on(agent, error);
}

static gboolean run_shell(Request *request, GError **error)
{
    Agent *agent = request->agent;

    actor_status(agent->lead, "waiting", "shell");
    locks_begin_wait(agent->locks, WAIT_FOR_COMMAND);
    gboolean ok = workspace_shell(agent->ws, request->terminal,
                                  json_string(request->args, "term", ""), request->cancel, error);
    locks_end_wait(agent->locks, WAIT_FOR_COMMAND);
    turn_send_status(session_turn(request->session));
    return ok;
}

gboolean serve_shell(Request *request, GError **error)
{
    Agent *agent = request->agent;

    if (request->terminal < 0)
        return error_set(error, BELAY_ERROR_USAGE, "A shell needs a terminal. Run belay in one.");
    if (!request->has_view)
        return error_set(error, BELAY_ERROR_BUSY,
                         "A command is running in the view. Wait for it, or interrupt it.");
    gboolean ok = agent_view_refresh(agent, error) && run_shell(request, error);
    g_autoptr(Effect) effect =
        ok ? agent_view_record(agent, MAX(agent->state->step, 1), NULL, error) : NULL;

    request->moved_view = TRUE;
    if (effect && effect->changed->len) {
        g_autofree char *all = text_join(effect->changed, ", ");
        g_autofree char *list = text_headline(all, 400);
        actor_note(agent->lead, "shell", "The user changed these in the view: %s", list);
        json_set_printf(request->done, "text", "Changed in the view: %s", list);
    }
    return effect != NULL;
}

gboolean serve_job(Request *request, GError **error)
{
    Agent *agent = request->agent;
    Jobs *jobs = workspace_jobs(agent->ws);
    int id = (int)json_int(request->args, "job", 0);

    if (!json_true(request->args, "stop")) {
        g_autofree char *output = jobs_output(jobs, id, error);
        json_set_string(request->done, "text", output);
        return output != NULL;
    }
    if (!jobs_stop(jobs, id, error))
        return FALSE;
    actor_note(agent->lead, "workspace", "The user stopped job %d.", id);
    json_set_printf(request->done, "text", "Job %d is stopped.", id);

    return TRUE;
}

gboolean serve_start_place(Request *request, GError **error)
{
    return kept_place_start(request->agent, error);
}

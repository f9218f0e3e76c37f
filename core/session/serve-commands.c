/* The requests by which a person works in the view themselves. */

#include "core/agent/calls.h"
#include "core/agent/context.h"
#include "core/agent/live-output.h"
#include "core/agent/view.h"
#include "core/base/text.h"
#include "core/session/kept-place.h"
#include "core/session/request.h"
#include "core/session/user-command.h"

gboolean serve_run(Request *request, GError **error)
{
    Agent *agent = request->agent;
    const char *text = json_string(request->args, "command", "");
    g_autofree char *output = NULL;
    gboolean passed, ok = user_command_run(agent, text, &passed, &output, error);

    actor_note(agent->lead, "shell", "The user ran this in the view: %s\n%s", text, output);
    actor_status(agent->lead, "idle", NULL);
    request->moved_view = TRUE;
    return ok && agent_may_go_on(agent, error);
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
    Agent *agent = request->agent;
    Place *place = session_place(request->session);
    const char *agreed = json_string(request->args, "upload_to", NULL);

    if (!agreed)
        return kept_place_start(agent, error);
    if (place->kind != PLACE_REMOTE || !g_str_equal(agreed, place->name))
        return error_set(error, BELAY_ERROR_CONFLICT, "This session does not upload to %s.",
                         agreed);
    place->by_option = TRUE;
    ready_send(session_ready(request->session));
    if (!kept_place_start(agent, error))
        return FALSE;
    if (agent->state->inbox->child)
        turn_set_wanted(session_turn(request->session), TRUE);
    return TRUE;
}

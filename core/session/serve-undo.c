/* Going back: undo of files, rewind of the conversation, and forks. */

#include "core/agent/calls.h"
#include "core/agent/context.h"
#include "core/agent/view.h"
#include "core/session/fork.h"
#include "core/session/request.h"
#include "core/session/rewind.h"

static gboolean log_undo(Agent *agent, gint64 step, gboolean files, gboolean conversation,
                         cJSON *done, GError **error)
{
    g_autofree char *message = NULL;
    cJSON *event = rewind_event(agent, step, files, conversation, &message, error);

    if (!event)
        return FALSE;
    gboolean rewinds = json_get(event, "from_seq") != NULL;
    json_set_string(done, "message", message);
    agent_log_take(agent, event);
    if (!rewinds)
        return TRUE;
    if (!agent_reload(agent, error))
        return FALSE;
    agent_log_plan_take(agent, cJSON_Duplicate(agent->state->graph, TRUE));
    context_send_meter(agent->lead);
    return TRUE;
}

gboolean serve_undo(Request *request, GError **error)
{
    Agent *agent = request->agent;
    gboolean conversation = json_true(request->args, "conversation");
    gboolean files = json_true(request->args, "files");

    if (!files && !conversation)
        return error_set(error, BELAY_ERROR_USAGE, "Undo the files, the conversation or both.");
    if (!state_has_step(agent->state, json_int(request->args, "step", 0), error))
        return FALSE;
    request->moved_view = TRUE;
    if (json_int(request->args, "record", 0) != workspace_last_record(agent->ws))
        return error_set(error, BELAY_ERROR_CONFLICT,
                         "The view has changed since it was shown, so nothing was undone. Look at "
                         "it again.");
    gint64 last = workspace_last_step(agent->ws);
    gint64 step = json_int(request->args, "step", (files ? last : agent->state->step) - 1);
    if (step < 0 || (!conversation && step >= last)) {
        json_set_string(request->done, "text", "There is nothing to undo.");
        return TRUE;
    }
    calls_abandon(agent->lead, "The user went back to an earlier step.");
    if ((files && !workspace_undo_to(agent->ws, step, error)) ||
        !log_undo(agent, step, files, conversation, request->done, error))
        return FALSE;
    agent_view_pass_notices(agent);
    if (!conversation)
        actor_note(agent->lead, "review",
                   "The user undid your latest changes to files. Read files again before you rely "
                   "on them.");
    else if (!files && step < last)
        actor_note(agent->lead, "review",
                   "The user rewound the conversation, but the files keep your later changes.");
    json_set_printf(request->done, "text", "%s back as after step %" G_GINT64_FORMAT ".",
                    !conversation ? "The files are"
                    : files       ? "The files and the conversation are"
                                  : "The conversation is",
                    step);
    return TRUE;
}

gboolean serve_fork(Request *request, GError **error)
{
    Agent *agent = request->agent;
    g_autofree char *id = fork_copy(agent, error);

    if (!id)
        return FALSE;
    json_set_string(request->done, "session", id);
    json_set_printf(request->done, "text", "Forked as session %s.", id);
    return TRUE;
}

/* Going back: undo of files, rewind of the conversation, and forks. */

#include <unistd.h>

#include "core/agent/calls.h"
#include "core/agent/context.h"
#include "core/agent/kept-model.h"
#include "core/agent/models.h"
#include "core/agent/view.h"
#include "core/session/kept-folders.h"
#include "core/session/request.h"
#include "core/session/sessions.h"

typedef struct {
    gint64 step;
    gint64 from_seq; /* The first event after that step's own; 0 while none is found. */
    char *message;   /* What the user wrote there, if that is what comes first. */
} Rewind;

static void find_rewind(const cJSON *event, gpointer data)
{
    Rewind *rewind = data;
    gboolean is_message = json_is(event, "type", "user");

    if (json_get(event, "worker") || !(is_message || json_is(event, "type", "reply")))
        return;
    if (!is_message && json_int(event, "step", 0) <= rewind->step) {
        rewind->from_seq = 0;
        g_clear_pointer(&rewind->message, g_free);
    } else if (!rewind->from_seq) {
        rewind->from_seq = json_int(event, "seq", 0);
        rewind->message = is_message ? g_strdup(json_string(event, "text", "")) : NULL;
    }
}

static gboolean log_undo(Agent *agent, gint64 step, gboolean files, gboolean conversation,
                         cJSON *done, GError **error)
{
    Rewind rewind = { .step = step };
    g_autoptr(State) seen =
        conversation ? state_load(agent->db, agent->id, find_rewind, &rewind, error) : NULL;
    g_autofree char *message = rewind.message;

    if (conversation && !seen)
        return FALSE;
    cJSON *event = json_typed("undo");
    json_set_number(event, "step", (double)step);
    json_set_bool(event, "files", files);
    json_set_bool(event, "conversation", conversation);
    if (rewind.from_seq)
        json_set_number(event, "from_seq", (double)rewind.from_seq);
    json_set_string(done, "message", message);
    agent_log_take(agent, event);
    if (!rewind.from_seq)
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

/* Returns the id of a copy of the session, with a layer of its own. */
static char *copy_session(Agent *agent, GError **error)
{
    g_autofree char *id = sessions_new_id(agent->project);
    g_autofree char *layer = sessions_layer(agent->project, id);
    int lock = sessions_lock(agent->project, id, error);

    if (lock < 0)
        return NULL;
    gboolean ok =
        workspace_copy(agent->ws, layer, error) &&
        kept_model_save(agent->project, id, agent->settings, models_chosen(agent->models), error) &&
        kept_folders_save(agent, agent->id, id, NULL, error) &&
        journal_copy(agent->db, agent->id, id, error);
    if (!ok)
        sessions_remove(agent->db, agent->project, id, NULL);
    close(lock);
    return ok ? g_steal_pointer(&id) : NULL;
}

gboolean serve_fork(Request *request, GError **error)
{
    Agent *agent = request->agent;
    g_autofree char *id = copy_session(agent, error);

    if (!id)
        return FALSE;
    json_set_string(request->done, "session", id);
    json_set_printf(request->done, "text", "Forked as session %s.", id);
    return TRUE;
}

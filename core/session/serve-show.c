/* The requests that only look. None waits for a command: without the view, each answers from what
 * is stored. */
#include "core/agent/context.h"
#include "core/agent/prompt.h"
#include "core/agent/toolset.h"
#include "core/agent/view.h"
#include "core/journal/recall.h"
#include "core/protocol/sentence.h"
#include "core/session/pages.h"
#include "core/session/request.h"
#include "core/session/sessions.h"

gboolean serve_status(Request *request, GError **error G_GNUC_UNUSED)
{
    const State *state = request->agent->state;

    json_set_bool(request->done, "in_turn", turn_is_under_way(session_turn(request->session)));
    json_set_copy(request->done, "gate", state->gate);
    json_set_copy(request->done, "end", state->end);
    json_set_number(request->done, "last_review", (double)state->last_review);
    return TRUE;
}

static char *context_text(Request *request, GError **error)
{
    Actor *lead = request->agent->lead;

    if (request->has_view)
        actor_equip(lead);
    if (request->has_view && !lead->system)
        prompt_build(lead);
    if (lead->system)
        return context_describe(lead);
    error_set(error, BELAY_ERROR_BUSY, "The context is built anew once the running command ends.");
    return NULL;
}

static void append_event(const cJSON *event, gpointer out)
{
    g_autofree char *text = event_sentence(event, TRUE);

    if (text)
        g_string_append_printf(out, "%s\n", text);
}

static char *trace_text(const Agent *agent, GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);

    return journal_replay(agent->db, agent->id, NULL, append_event, out, error) ? g_strdup(out->str)
                                                                                : NULL;
}

static Look look_for(Request *request)
{
    if (!request->has_view)
        return LOOK_AT_JOURNAL;
    return turn_is_running(session_turn(request->session)) && !request->agent->state->gate
               ? LOOK_AT_FACTS
               : LOOK_AT_VIEW;
}

gboolean serve_show(Request *request, GError **error)
{
    Agent *agent = request->agent;
    const char *what = json_string(request->args, "what", "");
    g_autofree char *text = NULL;

    if (g_str_equal(what, "context"))
        text = context_text(request, error);
    else if (g_str_equal(what, "permissions"))
        text = policy_describe(agent->policy);
    else if (g_str_equal(what, "trace"))
        text = trace_text(agent, error);
    else if (g_str_equal(what, "report"))
        return turn_show_report(session_turn(request->session), look_for(request), request->done,
                                &request->change, error);
    else
        return pages_show(agent, what, look_for(request), request->done, &request->change, error);
    json_set_string(request->done, "text", text);
    return text != NULL;
}

gboolean serve_output(Request *request, GError **error)
{
    const Agent *agent = request->agent;
    g_autofree char *text =
        recall_read(agent->db, agent->id, json_string(request->args, "ref", ""), error);

    json_set_string(request->done, "text", text);
    return text != NULL;
}

static gboolean show_step(Request *request, GError **error)
{
    request->change =
        workspace_step_change(request->agent->ws, json_int(request->args, "step", 0), error);
    return request->change != NULL;
}

gboolean serve_diff(Request *request, GError **error)
{
    Agent *agent = request->agent;
    gint64 step = json_int(request->args, "step", 0);

    if (!state_has_step(agent->state, step, error))
        return FALSE;
    if (step && !request->has_view) {
        request->then = show_step;
        return TRUE;
    }
    if (step)
        return show_step(request, error);
    g_autoptr(Change) change =
        request->has_view ? agent_view_change(agent, error)
                          : sessions_peek(agent->project, agent->settings, agent->id, error);
    if (!change)
        return FALSE;
    g_autofree char *id = change_id(change);
    shown_add(session_shown(request->session), change);
    json_set_string(request->done, "id", id);
    json_set_number(request->done, "record",
                    (double)(request->has_view ? workspace_last_record(agent->ws)
                                               : agent_view_known_record(agent->view)));
    if (json_is(request->args, "use", "print"))
        shown_keep_as(SHOWN_PRINTED, agent, change);
    if (json_is(request->args, "use", "groups"))
        shown_keep_as(SHOWN_GROUPED, agent, change);

    if (!json_is(request->args, "use", "name"))
        request->change = g_steal_pointer(&change);
    return TRUE;
}

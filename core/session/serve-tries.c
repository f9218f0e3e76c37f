/* The requests that start tries, and those that a parent makes of each to rank it. */
#include "core/agent/calls.h"
#include "core/base/text.h"
#include "core/session/appraisal.h"
#include "core/session/auto-accept.h"
#include "core/session/request.h"
#include "core/session/rewind.h"

typedef struct {
    gint64 before_seq;
    gboolean has_work; /* The conversation then ends with something for the model to answer. */
} Outlook;

static void look_at_event(const cJSON *event, gpointer data)
{
    Outlook *outlook = data;

    if (json_get(event, "worker") || json_int(event, "seq", 0) >= outlook->before_seq)
        return;
    if (json_is(event, "type", "reply"))
        outlook->has_work = cJSON_GetArraySize(json_get(event, "calls")) > 0;
    else if (json_is(event, "type", "user") || json_is(event, "type", "attempt"))
        outlook->has_work = TRUE;
}

/* With no new message, the tries take up the one that followed the step, or the work in hand. */
static gboolean find_work(Agent *agent, cJSON *order, GError **error)
{
    gint64 step = json_int(order, "from_step", agent->state->step);
    g_autofree char *message = NULL;
    g_autoptr(cJSON) undo = rewind_event(agent, step, TRUE, TRUE, &message, error);
    Outlook outlook = { .before_seq = json_int(undo, "from_seq", G_MAXINT32) };
    g_autoptr(State) seen =
        undo ? state_load(agent->db, agent->id, look_at_event, &outlook, error) : NULL;

    if (!seen)
        return FALSE;
    if (json_get(order, "from_step"))
        json_set_string(order, "text", message);
    return message || outlook.has_work ||
           error_set(error, BELAY_ERROR_USAGE,
                     "The agent had nothing left to do there. Give the tries a message, or choose "
                     "an earlier step.");
}

static gboolean check_models(const Agent *agent, const cJSON *order, GError **error)
{
    g_auto(GStrv) names = json_strv(order, "models");

    for (char **name = names; *name; name++) {
        g_autoptr(Model) model = model_open(agent->settings, *name, error);

        if (!model)
            return FALSE;
    }
    return TRUE;
}

gboolean serve_tries(Request *request, GError **error)
{
    Agent *agent = request->agent;
    Turn *turn = session_turn(request->session);
    g_autoptr(cJSON) order = cJSON_Duplicate(request->args, TRUE);
    g_autofree char *text = policy_mask(agent->policy, json_string(order, "text", ""));
    gboolean goes_back = json_get(order, "from_step") != NULL, has_text = !text_is_blank(text);

    cJSON_DeleteItemFromObjectCaseSensitive(order, "text");
    if (!card_check_tries(json_number(order, "count", 0), error) ||
        !state_has_step(agent->state, json_int(order, "from_step", 0), error) ||
        !check_models(agent, order, error) || (!has_text && !find_work(agent, order, error)))
        return FALSE;
    if (has_text && !goes_back && !turn_take_message(turn, text, error))
        return FALSE;
    if (goes_back) {
        json_set_string(order, "text", has_text ? text : NULL);
        calls_abandon(agent->lead, "The user went back to an earlier step.");
    }
    tries_order(turn_tries(turn), order);
    turn_set_wanted(turn, TRUE);
    return TRUE;
}

gboolean serve_rank_tries(Request *request, GError **error)
{
    Turn *turn = session_turn(request->session);

    if (!tries_cut_short(turn_tries(turn), error))
        return FALSE;
    turn_set_wanted(turn, TRUE);
    return TRUE;
}

gboolean serve_appraise(Request *request, GError **error)
{
    g_auto(GStrv) rivals = json_strv(request->args, "rivals");
    cJSON *appraisal = appraisal_make(request->agent, rivals, error);

    request->moved_view = TRUE;
    turn_send_status(session_turn(request->session));
    json_set_take(request->done, "appraisal", appraisal);
    return appraisal != NULL;
}

gboolean serve_accept_as_asked(Request *request, GError **error)
{
    Agent *agent = request->agent;
    g_autoptr(GString) feedback = g_string_new(NULL);
    const char *ended = g_intern_string(state_status(agent->state));
    Ending ending = { .status = ended,
                      .reason = g_strdup(json_string(agent->state->end, "reason", NULL)) };
    gboolean ok = auto_accept(agent, TRUE, &ending, feedback, error);
    cJSON *outcome = cJSON_AddObjectToObject(request->done, "ending");

    request->moved_view = TRUE;
    if (ok && !g_str_equal(ending.status, ended))
        ending_log(agent, &ending);
    turn_send_status(session_turn(request->session));
    json_set_string(outcome, "status", ending.status);
    json_set_string(outcome, "reason", ending.reason);
    g_free(ending.reason);
    return ok;
}

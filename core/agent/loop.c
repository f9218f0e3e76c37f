#include "core/agent/loop.h"

#include "core/agent/budget.h"
#include "core/agent/calls.h"
#include "core/agent/compact.h"
#include "core/agent/context.h"
#include "core/agent/draft.h"
#include "core/agent/models.h"
#include "core/agent/reply-check.h"
#include "core/agent/tool-list.h"
#include "core/agent/toolset.h"
#include "core/agent/view.h"
#include "core/base/clock.h"

enum {
    MAX_OVERFLOWS = 4,
    CALL_ID_LENGTH = 9, /* The one length that every server takes. */
};

/* Servers use the same ids in reply after reply, but the journal finds a call by its id. */
static void make_ids_unique(const State *state, Message *message)
{
    for (guint i = 0; i < message->calls->len; i++) {
        ToolCall *call = message->calls->pdata[i];
        while (g_hash_table_contains(state->call_ids, call->id)) {
            g_free(call->id);
            call->id = g_strdup_printf("c%0*x", CALL_ID_LENGTH - 1, g_random_int());
        }
    }
}

static void log_reply(Actor *actor, ModelReply *reply, gint64 saw, gint64 elapsed_ms)
{
    const State *state = actor->agent->state;
    cJSON *event = json_typed("reply");

    make_ids_unique(state, reply->message);
    json_set_number(event, "step", (double)state->step + 1);
    message_to_json(reply->message, event);
    models_set_usage(event, &reply->usage);
    json_set_number(event, "ms", (double)elapsed_ms);
    json_set_number(event, "saw", (double)saw);
    actor_log_take(actor, event, NULL);
    actor->steps_left--;
    actor->cost_left -= reply->usage.cost;
}

static gboolean ask_for_draft(Actor *actor, Draft *draft, GError **error)
{
    gint64 saw = actor->agent->state->seq, started_ms = clock_steady_ms();

    actor->sent_seq = saw;
    actor_status(actor, "thinking", NULL);
    g_autoptr(ModelReply) reply = draft_ask(actor, draft, error);
    if (!reply)
        return FALSE;
    log_reply(actor, reply, saw, clock_steady_ms() - started_ms);
    draft_note_unplaced(actor, draft, reply);
    return reply_check(actor, reply, error);
}

/* Whether the request would be another if the server turned out to be llama.cpp. */
static gboolean is_tentative(const Actor *actor)
{
    const ModelInfo *info = model_info(actor->model);

    return info->may_be_weak && !info->is_guided && reply_check_change_is_owed(actor);
}

static gboolean ask_with_tools(Actor *actor, gboolean *is_dropped, GError **error)
{
    Agent *agent = actor->agent;
    g_autoptr(GPtrArray) messages = conversation_messages(actor->conversation);
    G_GNUC_UNUSED g_autoptr(Message) opening = actor_add_map(actor, messages);
    g_autofree char *system = g_strdup(actor->system); /* A request served meanwhile may drop it. */
    g_autoptr(GArray) tools = tool_list_specs(actor);
    gsize sent_bytes = actor->pinned_bytes + actor->conversation->bytes;
    gint64 saw = agent->state->seq, started_ms = clock_steady_ms();
    ModelRequest request = {
        .system = system,
        .messages = messages,
        .tools = (const ToolSpec *)(gpointer)tools->data,
        .tool_count = tools->len,
        .max_output = context_reply_room(actor),
        .needs_call = reply_check_needs_call(actor),
        .choices = reply_check_choices(actor),
        .may_pause = actor->role == ACTOR_LEAD && toolset_env(agent->tools)->can_ask,
        .cache_key = agent->id,
        .is_tentative = is_tentative(actor),
    };

    actor->sent_seq = saw;
    context_send_meter(actor);
    actor_status(actor, "thinking", NULL);
    workspace_prepare(agent->ws);
    agent_view_read_ahead(agent);
    g_autoptr(ModelReply) reply = models_complete(actor, actor->model, &request, TRUE, error);
    if (!reply)
        return FALSE;
    *is_dropped = reply->is_dropped;
    if (*is_dropped)
        return TRUE;
    context_count(actor, sent_bytes, &reply->usage);
    log_reply(actor, reply, saw, clock_steady_ms() - started_ms);
    models_log_window(actor);
    return reply_check(actor, reply, error);
}

/* A reply is dropped when it first shows belay what kind of server it came from. That happens once,
 * so this loop ends. */
static gboolean ask_once(Actor *actor, GError **error)
{
    for (gboolean is_dropped = TRUE; is_dropped;) {
        g_autoptr(Draft) draft = draft_prepare(actor);

        if (draft)
            return ask_for_draft(actor, draft, error);
        if (!ask_with_tools(actor, &is_dropped, error))
            return FALSE;
        /* A request that was served meanwhile may have dropped the prompt. */
        if (is_dropped && !compact_to_fit(actor, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean ask(Actor *actor, GError **error)
{
    actor_renew_tools(actor);
    if (!models_prepare(actor, error))
        return FALSE;
    for (int overflows = 0;; overflows++) {
        g_autoptr(GError) failure = NULL;

        if (tool_list_is_outdated(actor, context_window(actor)))
            actor_outdate_prompt(actor);
        if (!compact_to_fit(actor, error) || !agent_may_go_on(actor->agent, error))
            return FALSE;
        if (ask_once(actor, &failure))
            return TRUE;
        if (!error_is(failure, BELAY_ERROR_OVERFLOW)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return FALSE;
        }
        if (overflows == MAX_OVERFLOWS)
            return error_set(error, BELAY_ERROR_OVERFLOW,
                             "%s Even the instructions and the goal do not fit: use a model or a "
                             "server setting with a larger window.",
                             failure->message);
        context_learn_overflow(actor);
        models_log_window(actor);
    }
}

static gboolean is_out_of_rounds(const Actor *actor)
{
    const State *state = actor->agent->state;

    return actor->role == ACTOR_LEAD && state->card->max_rounds &&
           state->attempt_steps >= state->card->max_rounds;
}

gboolean actor_run(Actor *actor, BetweenSteps between, gpointer data, GError **error)
{
    Agent *agent = actor->agent;

    actor_equip(actor);
    while (calls_run(actor, error) && agent_may_go_on(agent, error)) {
        if (between && !between(data, error))
            return FALSE;
        if (conversation_is_answered(actor->conversation) || is_out_of_rounds(actor))
            return TRUE;

        if (!budget_take_step(actor, error) || !ask(actor, error))
            return FALSE;
    }
    return FALSE;
}

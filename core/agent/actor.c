#include "core/agent/actor.h"

Actor *actor_new(Agent *agent, ActorRole role)
{
    Actor *actor = g_new0(Actor, 1);

    actor->agent = agent;
    actor->role = role;
    actor->conversation = conversation_new();
    actor->loops = loop_detector_new();
    return actor;
}

void actor_free(Actor *actor)
{
    g_clear_pointer(&actor->model, model_free);
    g_clear_pointer(&actor->tools, g_ptr_array_unref);
    g_clear_pointer(&actor->specs, g_array_unref);
    conversation_free(actor->conversation);
    loop_detector_free(actor->loops);
    g_free(actor->name);
    g_free(actor->task);
    g_free(actor->model_key);
    g_free(actor->known.name);
    g_free(actor->model_why);
    g_free(actor->noted);
    g_free(actor->system);
    g_free(actor->map);
    g_free(actor);
}

/* The map depends on the task, and many chat templates put the tools after the system prompt. As a
 * part of that prompt, it would have a local server read the tools again for every session. */
Message *actor_add_map(const Actor *actor, GPtrArray *messages)
{
    const Message *first = messages->len ? messages->pdata[0] : NULL;

    if (!actor->map)
        return NULL;
    /* Some templates refuse two messages of the user's in a row. */
    gboolean joins = first && first->role == MESSAGE_USER && !first->images->len;
    g_autofree char *text = g_strconcat(actor->map, joins ? first->text : "", NULL);
    Message *opening = message_new(MESSAGE_USER, text);

    if (joins)
        messages->pdata[0] = opening;
    else
        g_ptr_array_insert(messages, 0, opening);
    return opening;
}

void actor_send_take(Actor *actor, cJSON *event)
{
    json_set_string(event, "worker", actor->name);
    agent_send_take(actor->agent, event);
}

void actor_log_take(Actor *actor, cJSON *event, const char *whole)
{
    json_set_string(event, "worker", actor->name);
    if (!event_log_append(actor->agent->log, event, whole)) {
        agent_interrupt(actor->agent);
        cJSON_Delete(event);
        return;
    }
    conversation_fold(actor->conversation, event);
    agent_send_take(actor->agent, event);
}

void actor_status(Actor *actor, const char *status, const char *detail)
{
    cJSON *event = json_typed("status");

    json_set_string(event, "status", status);
    json_set_string(event, "detail", detail);
    actor_send_take(actor, event);
}

G_GNUC_PRINTF(3, 0)
static cJSON *masked_event(Agent *agent, const char *type, const char *format, va_list args)
{
    g_autofree char *text = g_strdup_vprintf(format, args);
    g_autofree char *masked = policy_mask(agent->policy, text);
    cJSON *event = json_typed(type);

    json_set_string(event, "text", masked);
    return event;
}

void actor_note(Actor *actor, const char *kind, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    cJSON *event = masked_event(actor->agent, "note", format, args);
    va_end(args);
    json_set_string(event, "kind", kind);
    actor_log_take(actor, event, NULL);
}

void actor_note_about(Actor *actor, const char *kind, const char *about, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    cJSON *event = masked_event(actor->agent, "note", format, args);
    va_end(args);
    json_set_string(event, "kind", kind);
    json_set_string(event, "about", about);
    actor_log_take(actor, event, NULL);
}

void actor_aside(Actor *actor, const char *kind, const char *text)
{
    g_autofree char *masked = policy_mask(actor->agent->policy, text);
    cJSON *event = json_typed("note");

    json_set_string(event, "text", masked);
    json_set_string(event, "kind", kind);
    json_set_bool(event, "aside", TRUE);
    actor_log_take(actor, event, NULL);
}

void actor_outdate_prompt(Actor *actor)
{
    g_clear_pointer(&actor->system, g_free);
}

void agent_log_take(Agent *agent, cJSON *event)
{
    actor_log_take(agent->lead, event, NULL);
}

void agent_log_plan_take(Agent *agent, cJSON *graph)
{
    cJSON *event = json_typed("plan");

    json_set_take(event, "tasks", graph);
    agent_log_take(agent, event);
}

void agent_set_mode(Agent *agent, Mode mode)
{
    const char *was = agent->state->mode ? agent->state->mode : mode_name(MODE_NORMAL);

    policy_set_mode(agent->policy, mode);
    if (g_str_equal(was, mode_name(mode)))
        return;
    cJSON *event = json_typed("mode");
    json_set_string(event, "mode", mode_name(mode));
    agent_log_take(agent, event);
    actor_outdate_prompt(agent->lead);
}

void agent_notice(Agent *agent, const char *level, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    cJSON *event = masked_event(agent, "notice", format, args);
    va_end(args);
    json_set_string(event, "level", level);
    agent_log_take(agent, event);
}

static void fold_for_lead(const cJSON *event, gpointer conversation)
{
    if (!json_get(event, "worker"))
        conversation_fold(conversation, event);
}

gboolean agent_reload(Agent *agent, GError **error)
{
    g_autoptr(Conversation) conversation = conversation_new();

    if (!event_log_load(agent->log, fold_for_lead, conversation, error))
        return FALSE;
    conversation_free(agent->lead->conversation);
    agent->lead->conversation = g_steal_pointer(&conversation);
    return TRUE;
}

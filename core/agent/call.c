/* What tool.h offers a running tool. */
#include "core/agent/calls.h"
#include "core/agent/gates.h"
#include "core/agent/live-output.h"
#include "core/agent/prompt.h"
#include "core/agent/view.h"
#include "core/journal/recall.h"
#include "core/memory/facts.h"
#include "core/memory/meaning.h"
#include "core/model/embedder.h"

gboolean call_ask(Call *call, const Gate *gate, GError **error)
{
    Actor *actor = call->actor;
    const OpenCall *open = conversation_next_call(actor->conversation);
    g_autoptr(cJSON) approval = gates_event(actor->agent, gate);
    const cJSON *answer = gates_put(actor, approval, error);

    if (!answer)
        return FALSE;
    if (json_is(answer, "decision", "no")) {
        g_autofree char *refusal = gates_refusal(approval, answer);
        return error_set(error, BELAY_ERROR_REFUSED, "%s", refusal);
    }
    if (open->stage == CALL_GATED)
        actor_log_take(actor, calls_event("proceed", open->step, call->id, call->tool->name), NULL);
    actor_status(actor, "running", call->tool->name);
    /* The person may have edited files while they made up their mind. */
    return agent_view_refresh(actor->agent, error) && agent_may_go_on(actor->agent, error);
}

gboolean call_got_only_registries(const Call *call)
{
    const OpenCall *open = conversation_next_call(call->actor->conversation);

    return json_get(open_call_answer(open, open->asked), "registries") != NULL;
}

gboolean call_stops_at_gates(const Call *call)
{
    return gates_stop_turn(call->actor);
}

gboolean call_permit(Call *call, const char *object, GError **error)
{
    g_autoptr(Gate) gate = NULL;

    return policy_judge_tool(call->env->policy, call->tool->name, call->tool->effect, object, &gate,
                             error) &&
           (!gate || call_ask(call, gate, error));
}

gboolean call_pass_hooks(Call *call, const char *tool, const cJSON *args, GError **error)
{
    g_autoptr(cJSON) payload = cJSON_CreateObject();

    json_set_string(payload, "tool", tool);
    cJSON_AddItemReferenceToObject(payload, "arguments", (cJSON *)args);
    return calls_run_hooks(call->actor->agent, HOOK_BEFORE_TOOL, payload, error);
}

const cJSON *call_question(Call *call, const char *server, const char *text, char *const *choices,
                           gboolean literal, GError **error)
{
    g_autoptr(cJSON) question = json_typed("question");

    json_set_string(question, "text", text);
    json_set_strv(question, "choices", choices);
    json_set_string(question, "server", server);
    if (literal)
        json_set_bool(question, "literal", TRUE);
    return gates_put(call->actor, question, error);
}

CommandResult *call_run(Call *call, const Command *command, RunFlags flags, GError **error)
{
    Agent *agent = call->actor->agent;
    Command shown = *command;

    live_output_begin(call->actor, call->id, &shown);
    const Command *chosen = flags & RUN_SHOWN ? &shown : command;
    CommandResult *result = flags & RUN_THROWN_AWAY
                                ? workspace_run_thrown_away(agent->ws, chosen, agent->cancel, error)
                                : workspace_run(agent->ws, chosen, agent->cancel, error);
    live_output_end(call->actor);
    if (result && flags & RUN_SHOWN)
        calls_describe_command(call->result, result);
    return result;
}

int call_start_job(Call *call, const Command *command, GError **error)
{
    Agent *agent = call->actor->agent;

    locks_begin_wait(agent->locks, WAIT_FOR_DISK);
    int id = jobs_start(workspace_jobs(agent->ws), command, error);
    locks_end_wait(agent->locks, WAIT_FOR_DISK);
    return id;
}

void call_wait(Call *call, void (*work)(gpointer data), gpointer data)
{
    locks_begin_wait(call->actor->agent->locks, WAIT_OUTSIDE);
    work(data);
    locks_end_wait(call->actor->agent->locks, WAIT_OUTSIDE);
}

/* What a worker has read, the lead has not. */
static char *own_key(const Call *call, const char *key)
{
    return g_strconcat(call->actor->name ? call->actor->name : "", "/", key, NULL);
}

const char *call_noted(const Call *call, const char *key)
{
    Agent *agent = call->actor->agent;
    g_autofree char *own = own_key(call, key);

    g_free(call->actor->noted);
    call->actor->noted = journal_noted(agent->db, agent->id, own);
    return call->actor->noted;
}

void call_note(Call *call, const char *key, const char *value)
{
    Agent *agent = call->actor->agent;
    g_autofree char *own = own_key(call, key);
    g_autoptr(GError) error = NULL;

    if (!event_log_error(agent->log) && !journal_note(agent->db, agent->id, own, value, &error))
        event_log_break(agent->log, error);
}

static gboolean has_lines(const char *whole, const char *lines)
{
    gsize length = strlen(lines);

    for (const char *at = whole; (at = strstr(at, lines)); at++)
        if ((at == whole || at[-1] == '\n') && (!at[length] || g_ascii_isspace(at[length])))
            return TRUE;
    return FALSE;
}

gboolean call_was_shown(const Call *call, const char *text)
{
    const GPtrArray *entries = call->actor->conversation->entries;
    gboolean is_before_the_call = FALSE;

    /* The results of the step that is under way have not reached the model yet. */
    for (guint i = entries->len; i-- > 0;) {
        const Message *message = ((const ConversationEntry *)entries->pdata[i])->message;

        if (message->role == MESSAGE_ASSISTANT)
            is_before_the_call = TRUE;
        else if (is_before_the_call && has_lines(message->text, text))
            return TRUE;
    }
    return FALSE;
}

char *call_user_words(const Call *call)
{
    const State *state = call->actor->agent->state;
    GString *words = g_string_new(state->card->goal);

    for (guint i = 0; i < state->requests->len; i++)
        g_string_append_printf(words, "\n%s",
                               ((const UserRequest *)state->requests->pdata[i])->text);
    return g_string_free(words, FALSE);
}

gboolean call_is_the_leads(const Call *call)
{
    return call->actor->role == ACTOR_LEAD;
}

const State *call_state(const Call *call)
{
    return call->actor->agent->state;
}

const char *call_revision(Call *call, GError **error)
{
    return agent_view_revision(call->actor->agent, error);
}

void call_set_plan_take(Call *call, cJSON *graph)
{
    agent_log_plan_take(call->actor->agent, graph);
}

gboolean call_remember(Call *call, const cJSON *fact, GError **error)
{
    Agent *agent = call->actor->agent;

    actor_log_take(call->actor, cJSON_Duplicate(fact, TRUE), NULL);
    if (!agent_may_go_on(agent, error) ||
        !facts_add(agent->db, agent->project, agent->ws, fact, error))
        return FALSE;
    prompt_review_facts(agent);
    return TRUE;
}

char *call_recall_ref(const Call *call, const char *ref, GError **error)
{
    return recall_read(call->actor->agent->db, call->actor->agent->id, ref, error);
}

gint64 call_find_output(const Call *call, RecallTest test, gconstpointer data)
{
    return recall_find_output(call->actor->agent->db, call->actor->agent->id, test, data);
}

char *call_recall_in_ref(const Call *call, const char *ref, const char *query, GError **error)
{
    return recall_search_ref(call->actor->agent->db, call->actor->agent->id, ref, query, error);
}

cJSON *call_recall(Call *call, const char *query, char **note, GError **error)
{
    Agent *agent = call->actor->agent;
    g_auto(Nearest) nearest = { 0 };

    if (embedder_is_set_up(agent->settings)) {
        g_autofree char *masked = policy_mask(agent->policy, query);

        locks_begin_wait(agent->locks, WAIT_OUTSIDE);
        nearest = meaning_find(
            &(Question){ agent->project, agent->settings, agent->id, masked, agent->cancel });
        locks_end_wait(agent->locks, WAIT_OUTSIDE);
    }
    if (!agent_may_go_on(agent, error))
        return NULL;
    *note = g_steal_pointer(&nearest.note);
    return recall_search(agent->db, agent->id, query, nearest.places, error);
}

#include "core/agent/models.h"

#include "core/agent/budget.h"
#include "core/agent/context.h"
#include "core/agent/kept-model.h"

struct Models {
    const cJSON *script;
    char *chosen;
    Cancel *skip_wait;
};

Models *models_new(const cJSON *script)
{
    Models *models = g_new0(Models, 1);

    models->script = script;
    models->skip_wait = cancel_new();
    return models;
}

void models_free(Models *models)
{
    g_free(models->chosen);
    cancel_free(models->skip_wait);
    g_free(models);
}

void models_retry_now(Models *models)
{
    cancel_raise(models->skip_wait);
}

const char *models_chosen(const Models *models)
{
    return models->chosen;
}

gboolean models_set_chosen(Agent *agent, const char *name, GError **error)
{
    if (!kept_model_save(agent->project, agent->id, agent->settings, name, error))
        return FALSE;
    g_free(agent->models->chosen);
    agent->models->chosen = g_strdup(name);
    return TRUE;
}

typedef struct {
    const char *name; /* NULL: the settings' model. */
    const char *why;
    gboolean for_worker; /* Named for them, so that the card's needs do not apply. */
} ModelChoice;

static ModelChoice choose(const Actor *actor)
{
    const Agent *agent = actor->agent;
    const Settings *settings = agent->settings;
    const State *state = agent->state;
    const char *worker = settings_text(settings, "model", "worker", NULL);
    const char *planning = settings_text(settings, "model", "planning", NULL);
    const char *escalation = state->card->escalation_model
                                 ? state->card->escalation_model
                                 : settings_text(settings, "model", "escalation", NULL);

    if (actor->role != ACTOR_LEAD && worker)
        return (ModelChoice){ worker, "The settings name it for workers.", TRUE };
    if (policy_mode(agent->policy) == MODE_PLAN && planning)
        return (ModelChoice){ planning, "The settings name it for planning.", FALSE };
    if (escalation && state->attempt > 1 && state->attempt >= budget_limits(agent).attempts)
        return (ModelChoice){ escalation,
                              "Escalated: earlier attempts failed, and this is the last.", FALSE };
    if (agent->models->chosen)
        return (ModelChoice){ agent->models->chosen, "The user chose it.", FALSE };
    if (state->card->candidate_model && settings_origin(settings, "model", "name") != ORIGIN_OPTION)
        return (ModelChoice){ state->card->candidate_model, "It is the card's candidate.", FALSE };
    return (ModelChoice){ NULL, NULL, FALSE };
}

/* Routing asks the provider for its models. */
static Model *route(Agent *agent, const char *wanted, const ModelNeeds *needs, char **why,
                    GError **error)
{
    g_autofree char *name = g_strdup(wanted); /* The person may choose another meanwhile. */

    locks_begin_wait(agent->locks, WAIT_OUTSIDE);
    Model *model = model_route(agent->settings, name, needs, agent->cancel, why, error);
    locks_end_wait(agent->locks, WAIT_OUTSIDE);
    return model;
}

static Model *open_model(Actor *actor, const ModelChoice *choice, GError **error)
{
    Agent *agent = actor->agent;
    const Card *card = agent->state->card;
    ModelNeeds needs = { card->window, card->needs_tools, card->needs_vision };
    g_autofree char *routed = NULL;
    Model *model;

    if (agent->models->script)
        model = model_open_script(agent->models->script);
    else if (!choice->for_worker && (needs.window || needs.tools || needs.vision))
        model = route(agent, choice->name, &needs, &routed, error);
    else
        model = model_open(agent->settings, choice->name, error);
    g_free(actor->model_why);
    actor->model_why =
        g_strstrip(g_strconcat(choice->why ? choice->why : "", " ", routed ? routed : "", NULL));
    return model;
}

static void copy_what_is_known(Actor *actor, const Model *model)
{
    const ModelInfo *info = model_info(model);

    if (model != actor->model)
        return;
    g_free(actor->known.name);
    actor->known.name = g_strdup(info->name);
    actor->known.window = info->window;
    actor->known.max_request_bytes = info->max_request_bytes;
}

gboolean models_choose(Actor *actor, GError **error)
{
    ModelChoice choice = choose(actor);
    /* A scripted model knows how far it has come, and would start again if it were opened anew. So
     * it has one key under every name. */
    g_autofree char *key =
        g_strdup(choice.name && !actor->agent->models->script ? choice.name : "");

    if (g_strcmp0(actor->model_key, key) == 0)
        return TRUE;
    Model *model = open_model(actor, &choice, error);
    if (!model)
        return FALSE;
    const Agent *agent = actor->agent;
    if (!kept_model_save(agent->project, agent->id, agent->settings, agent->models->chosen,
                         error)) {
        model_free(model);
        return FALSE;
    }
    g_clear_pointer(&actor->model, model_free);
    g_free(actor->model_key);
    actor->model = model;
    actor->model_key = g_steal_pointer(&key);
    actor->model_ready = FALSE;
    copy_what_is_known(actor, model);
    actor->count = (TokenCount){ 0 };
    return TRUE;
}

/* The listener's callbacks run while the actor waits, so they take the lock if they need it. */

static void on_delta(gpointer actor, const char *text, gboolean is_reasoning)
{
    cJSON *event = json_typed("delta");

    json_set_string(event, is_reasoning ? "reasoning" : "text", text);
    actor_send_take(actor, event);
}

static void on_retry(gpointer data, int attempt, int max_attempts, gint64 wait_ms, const char *why)
{
    Actor *actor = data;
    cJSON *event = json_typed("retry");

    json_set_number(event, "attempt", attempt);
    json_set_number(event, "max_attempts", max_attempts);
    json_set_number(event, "wait_ms", (double)wait_ms);
    json_set_string(event, "reason", why);
    locks_enter(actor->agent->locks);
    actor_log_take(actor, event, NULL);
    locks_leave(actor->agent->locks);
}

static void send_request_status(Actor *actor, const char *status, const char *why, gint64 until_ms)
{
    cJSON *event = json_typed("status");

    json_set_string(event, "status", why ? "queued" : status);
    json_set_string(event, "detail", why);
    if (until_ms)
        json_set_number(event, "until", (double)until_ms);
    locks_enter(actor->agent->locks);
    actor_send_take(actor, event);
    locks_leave(actor->agent->locks);
}

static void on_queued_for_step(gpointer actor, const char *why, gint64 until_ms)
{
    send_request_status(actor, "thinking", why, until_ms);
}

static void on_queued_for_summary(gpointer actor, const char *why, gint64 until_ms)
{
    send_request_status(actor, "compacting", why, until_ms);
}

static void on_notice(gpointer data, const char *text)
{
    Actor *actor = data;

    locks_enter(actor->agent->locks);
    agent_notice(actor->agent, "info", "%s", text);
    locks_leave(actor->agent->locks);
}

static ModelListener listener_for(Actor *actor, gboolean streams)
{
    return (ModelListener){
        .on_delta = streams ? on_delta : NULL,
        .on_retry = on_retry,
        .on_queued = streams ? on_queued_for_step : on_queued_for_summary,
        .on_notice = on_notice,
        .skip_wait = actor->agent->models->skip_wait,
        .data = actor,
    };
}

static gboolean prepare(Actor *actor, Model *model, GError **error)
{
    ModelListener listener = listener_for(actor, FALSE);

    locks_begin_wait(actor->agent->locks, WAIT_OUTSIDE);
    gboolean ok = model_prepare(model, &listener, actor->agent->cancel, error);
    locks_end_wait(actor->agent->locks, WAIT_OUTSIDE);
    copy_what_is_known(actor, model);
    return ok;
}

static void log_model(Actor *actor, const char *why)
{
    const ModelInfo *info = model_info(actor->model);
    cJSON *event = json_typed("model");

    actor->logged_window = context_model_window(actor);
    json_set_string(event, "provider", info->provider);
    json_set_string(event, "model", info->name);
    context_set_window(actor, event);
    json_set_string(event, "why", *why ? why : NULL);
    actor_log_take(actor, event, NULL);
}

void models_log_window(Actor *actor)
{
    if (actor->logged_window != context_model_window(actor))
        log_model(actor, context_window_is_guessed(actor) ? "The server refused a longer request."
                                                          : "The server showed its real window.");
}

gboolean models_prepare(Actor *actor, GError **error)
{
    Agent *agent = actor->agent;

    if (!models_choose(actor, error))
        return FALSE;
    if (actor->model_ready)
        return TRUE;
    if (!prepare(actor, actor->model, error))
        return FALSE;
    actor->model_ready = TRUE;
    log_model(actor, actor->model_why);
    if (budget_limits(agent).cost >= 0 && !model_info(actor->model)->priced)
        agent_notice(agent, "warning",
                     "The price of %s is unknown, so the cost budget cannot be enforced unless "
                     "the server reports costs. Set input_price and output_price under [model %s].",
                     model_info(actor->model)->name, model_info(actor->model)->name);
    return TRUE;
}

Model *models_open_for_summary(Actor *actor)
{
    const char *name = settings_text(actor->agent->settings, "model", "summary", NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(Model) model = name ? model_open(actor->agent->settings, name, &error) : NULL;

    if (model && prepare(actor, model, &error))
        return g_steal_pointer(&model);
    if (error)
        agent_notice(actor->agent, "warning", "The summary model: %s", error->message);
    return NULL;
}

ModelReply *models_complete(Actor *actor, Model *model, const ModelRequest *request,
                            gboolean streams, GError **error)
{
    ModelListener listener = listener_for(actor, streams);

    locks_begin_wait(actor->agent->locks, WAIT_OUTSIDE);
    ModelReply *reply = model_complete(model, request, &listener, actor->agent->cancel, error);
    locks_end_wait(actor->agent->locks, WAIT_OUTSIDE);
    copy_what_is_known(actor, model);
    return reply;
}

void models_set_usage(cJSON *event, const Usage *usage)
{
    cJSON *counts = cJSON_AddObjectToObject(event, "usage");

    json_set_number(counts, "input", (double)usage->input);
    json_set_number(counts, "cached", (double)usage->cached);
    json_set_number(counts, "output", (double)usage->output);
    if (usage->priced)
        json_set_number(counts, "cost", usage->cost);
}

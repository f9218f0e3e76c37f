#include "core/session/child-link.h"

#include "core/agent/budget.h"
#include "core/agent/kept-model.h"
#include "core/model/model.h"
#include "core/model/provider.h"
#include "core/session/connection.h"

struct ChildLink {
    Agent *agent;
    char *id, *payer;
    Settings *settings;
    SessionOptions options;
    gint64 from_seq;
    ChildListener *listen_take;
    gpointer data;
    GThread *thread;
    Cancel *has_requests, *is_stopping;

    /* Under the parent's lock. Only the link's thread touches the connection. */
    GQueue unsent;
    gint64 requests, stop_request;
};

static void send_requests(ChildLink *link, Connection *connection)
{
    Locks *locks = link->agent->locks;

    locks_enter(locks);
    GQueue due = link->unsent;
    g_queue_init(&link->unsent);
    cancel_reset(link->has_requests);
    locks_leave(locks);
    while (due.length)
        connection_send_take(connection, g_queue_pop_head(&due));
}

/* Returns whether more may come. */
static gboolean pass_on_take(ChildLink *link, Event *event)
{
    Locks *locks = link->agent->locks;

    locks_enter(locks);
    if (link->stop_request && json_int(event->json, "request", 0) == link->stop_request &&
        cJSON_IsFalse(json_get(event->json, "stops"))) {
        g_autoptr(GError) left =
            g_error_new(BELAY_ERROR, BELAY_ERROR_CANCELLED, "It stays open on another screen.");

        cJSON_Delete(event->json);
        event->json = event_fatal(left);
    }
    gboolean goes_on = !json_is(event->json, "type", "fatal");
    link->listen_take(link->data, event);
    locks_wake_all(locks);
    locks_leave(locks);
    return goes_on;
}

/* A script and an editor's MCP servers do not cross to another process. */
static gboolean stays_here(const SessionOptions *options)
{
    return options->in_one_process || options->script || options->mcp_servers;
}

static void tell_notice(gpointer data, const char *text)
{
    Agent *agent = data;

    locks_enter(agent->locks);
    agent_notice(agent, "info", "%s", text);
    locks_leave(agent->locks);
}

/* The parent runs an embedded model's server, and launch_server() lends it to the children. So it
 * is loaded once, and outlives a child that crashes. If it does not start, the child finds out why.
 */
static Model *hold_embedded_model(const ChildLink *link)
{
    g_autoptr(Provider) provider = provider_open(
        link->settings, settings_text(link->settings, "model", "name", NULL), NULL, NULL);
    Model *model = provider && provider->is_embedded && !stays_here(&link->options)
                       ? model_open(link->settings, NULL, NULL)
                       : NULL;

    if (model)
        model_prepare(model, &(ModelListener){ .on_notice = tell_notice, .data = link->agent },
                      link->is_stopping, NULL);
    return model;
}

static gpointer follow(gpointer data)
{
    ChildLink *link = data;
    g_autoptr(GError) error = NULL;
    G_GNUC_UNUSED g_autoptr(Model) embedded = hold_embedded_model(link);
    g_autoptr(Connection) connection = connection_open(
        &(ConnectionSpec){
            .options = &link->options,
            .hello = { .role = CLIENT_SCRIPT, .from_seq = link->from_seq, .takes_over = TRUE },
            .kind = stays_here(&link->options) ? SERVER_OWNED : SERVER_STANDALONE },
        &error);

    if (!connection) {
        Event *event = g_new0(Event, 1);

        event->json = event_fatal(error);
        pass_on_take(link, event);
        return NULL;
    }
    for (;;) {
        Event *event = connection_wait(connection, link->has_requests);

        if (!event)
            send_requests(link, connection);
        else if (!pass_on_take(link, event))
            return NULL;
    }
}

static void hand_down_hosts(const Agent *agent, Settings *settings)
{
    g_autoptr(GArray) allowed = allowed_hosts_from(workspace_hosts(agent->ws), HOSTS_FOR_SESSION);
    g_auto(GStrv) names = host_list_texts(allowed);
    g_autofree char *more = g_strjoinv(";", names);
    g_autofree char *all =
        g_strconcat(settings_text(settings, "sandbox", "hosts", ""), ";", more, NULL);

    /* By a card that has the network always ask, the person's answers do not count. */
    if (*names && !(agent->state->card->gate_kinds & 1u << GATE_NETWORK))
        settings_set(settings, "sandbox", "hosts", all, ORIGIN_OPTION, "the parent's answers");
}

static Settings *settings_for(const Agent *agent, const char *id)
{
    Settings *settings = settings_copy(agent->settings);
    g_autoptr(Settings) kept = kept_model_load(agent->project, id, NULL);
    const cJSON *child = family_child(&agent->state->family, id);
    /* A model that was named for this child outranks one that the parent is resumed with. */
    const char *model = json_string(child, "model", NULL);

    if (!model && kept && settings_origin(settings, "model", "name") != ORIGIN_OPTION)
        model = settings_text(kept, "model", "name", NULL);
    if (model)
        settings_set(settings, "model", "name", model, ORIGIN_OPTION, "the fork");
    /* The person may have left the mode that an option named. */
    settings_set(settings, "gates", "mode", mode_name(policy_mode(agent->policy)), ORIGIN_OPTION,
                 "the fork");
    budget_hand_down(agent, settings);
    hand_down_hosts(agent, settings);
    return settings;
}

ChildLink *child_link_new(Agent *agent, const SessionOptions *options, const char *id,
                          ChildListener *listen_take, gpointer data)
{
    ChildLink *link = g_new0(ChildLink, 1);
    const char *payer = event_log_payer(agent->log);

    *link = (ChildLink){
        .agent = agent,
        .id = g_strdup(id),
        .payer = g_strdup(payer ? payer : agent->id),
        .settings = settings_for(agent, id),
        .options = *options,
        .from_seq = json_int(family_child(&agent->state->family, id), "saw", 0) + 1,
        .listen_take = listen_take,
        .data = data,
        .has_requests = cancel_new(),
        .is_stopping = cancel_new(),
    };
    link->options.settings = link->settings;
    link->options.session = link->id;
    link->options.payer = link->payer;
    link->options.handoff = link->options.card = NULL;
    link->options.checks = link->options.folders = NULL;
    link->options.converses = link->options.accept = FALSE;
    link->options.deliver = NULL;
    link->options.tries = 0;
    link->thread = g_thread_new("child", follow, link);
    return link;
}

gint64 child_link_send_take(ChildLink *link, cJSON *request)
{
    g_queue_push_tail(&link->unsent, request);
    cancel_raise(link->has_requests);
    return ++link->requests;
}

void child_link_stop(ChildLink *link)
{
    if (link->stop_request)
        return;
    cJSON *request = json_typed("stop");

    cancel_raise(link->is_stopping);
    json_set_bool(request, "if_alone", TRUE);
    link->stop_request = child_link_send_take(link, request);
}

void child_link_free(ChildLink *link)
{
    Locks *locks = link->agent->locks;

    child_link_stop(link);
    locks_begin_wait(locks, WAIT_OUTSIDE);
    g_thread_join(link->thread);
    locks_end_wait(locks, WAIT_OUTSIDE);
    g_queue_clear_full(&link->unsent, (GDestroyNotify)cJSON_Delete);
    cancel_free(link->has_requests);
    cancel_free(link->is_stopping);
    settings_free(link->settings);
    g_free(link->payer);
    g_free(link->id);
    g_free(link);
}

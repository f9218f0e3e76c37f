#include "core/session/server.h"

#include <glib-unix.h>

#include "core/model/embedder.h"
#include "core/protocol/events.h"
#include "core/session/beacon.h"
#include "core/session/clients.h"
#include "core/session/handlers.h"
#include "core/session/idle-embedding.h"
#include "core/session/notify.h"
#include "core/session/sessions.h"
#include "core/session/socket.h"
#include "core/session/triggers.h"

enum {
    FIRST_CLIENT = 1,
};

typedef struct {
    ServerKind kind;
    GMainContext *context;
    Cancel *wakeup; /* Raised by other threads to make the loop go round. */
    Outlets *outlets;
    Clients *clients;
    Session *session;
    Agent *agent;
    Scheduler *scheduler;
    Triggers *triggers;
    Notifier *notifier;
    IdleEmbedding *embedding; /* NULL where the session does not embed. */
    Beacon *beacon; /* NULL until the session is claimed, and where none can be written. */
    int listener;
    char *token;
    /* Under the session's lock. */
    gboolean owner_follows, owner_is_gone, is_stopping;
    gint64 told_seq; /* Of the last event that a person who is away was told of. */
} Server;

static void wake(gpointer server)
{
    cancel_raise(((Server *)server)->wakeup);
}

static gboolean has_screen(gpointer server)
{
    return outlets_count(((Server *)server)->outlets, CLIENT_SCREEN) > 0;
}

static gboolean wants_more_output(gpointer server)
{
    return outlets_screen_keeps_up(((Server *)server)->outlets);
}

/* The session's events */

static void tell_if_away(Server *server, const cJSON *event)
{
    gint64 seq = json_int(event, "seq", 0);

    if (!server->notifier || server->kind == SERVER_PRIVATE || server->is_stopping ||
        has_screen(server) || event_log_payer(server->agent->log) ||
        (seq && seq == server->told_seq))
        return;
    server->told_seq = seq;
    if (server->kind == SERVER_STANDALONE)
        sessions_set_news(server->agent->db, server->agent->id, TRUE);
    notifier_tell(server->notifier, event);
}

static gboolean calls_for_person(const Server *server, const cJSON *event)
{
    if (json_is(event, "type", "approval") || json_is(event, "type", "question"))
        return session_options(server->session)->on_gate == ON_GATE_ASK;
    return json_is(event, "type", "end") && !json_is(event, "status", "interrupted");
}

static gboolean is_in_turn(const Server *server)
{
    const Turn *turn = session_turn(server->session);

    return turn && turn_is_under_way(turn);
}

/* Only "delta", "output" and "progress" come without the session's lock. */
static void broadcast_take(gpointer data, cJSON *event, Change *change)
{
    Server *server = data;

    event_check_for_tests(event, "");
    if (change)
        shown_add(session_shown(server->session), change);
    outlets_broadcast(server->outlets, event, change);
    if (change)
        rounds_on_change(session_rounds(server->session), change);
    if (server->beacon && beacon_heeds(event))
        beacon_signal(server->beacon, event, is_in_turn(server));
    if (calls_for_person(server, event))
        tell_if_away(server, event);
    g_clear_pointer(&change, change_unref);
    cJSON_Delete(event);
}

static void reply_take(gpointer server, guint client, cJSON *event, Change *change)
{
    outlets_send(((Server *)server)->outlets, client, event, change);
    g_clear_pointer(&change, change_unref);
    cJSON_Delete(event);
}

static void look_around(gpointer data)
{
    Server *server = data;

    triggers_look(server->triggers);
    wake(server);
}

/* Clients */

static gboolean welcome(Server *server, Client *client, GError **error)
{
    const Agent *agent = server->agent;
    g_autoptr(cJSON) event = json_typed("welcome");
    g_autoptr(GString) first = g_string_new(NULL);

    json_set_string(event, "session", agent->id);
    g_autofree char *line = json_print(event);
    g_string_printf(first, "%s\n", line);
    if (client->hello.from_seq &&
        !journal_append_lines(agent->db, agent->id, client->hello.from_seq, first, error))
        return FALSE;
    client->is_greeted = TRUE;
    outlets_add(server->outlets, client->id, client->socket, client->hello.role,
                client->id == FIRST_CLIENT && server->kind != SERVER_STANDALONE, first);
    if (client->hello.role == CLIENT_SCREEN)
        sessions_set_news(agent->db, agent->id, FALSE);
    return TRUE;
}

/* A worker's gate would not outlast the server, so only the lead's counts as a pause. */
static gboolean can_be_taken_over(const Server *server)
{
    const Agent *agent = server->agent;
    guint chores = outlets_count(server->outlets, CLIENT_CHORE);

    return server->kind == SERVER_STANDALONE && clients_count_greeted(server->clients) == chores &&
           (scheduler_is_idle(server->scheduler) ||
            (chores && scheduler_only_rechecks(server->scheduler)) ||
            (agent->state->gate && gates_asker(agent->gates) == agent->lead));
}

static gboolean greet(Server *server, Client *client, const cJSON *line, GError **error)
{
    if (!hello_from_json(line, server->token, &client->hello, error))
        return FALSE;
    if (client->hello.takes_over && can_be_taken_over(server)) {
        server->is_stopping = TRUE; /* The client waits for its socket to close. */
        return TRUE;
    }
    if (client->hello.takes_over)
        return error_set(
            error, BELAY_ERROR_BUSY,
            "Session %s is open in another belay. `belay attach` shows it, `belay say` "
            "sends it a message, `belay wait` follows it, and `belay stop` ends it.",
            server->agent->id);
    if (!welcome(server, client, error))
        return FALSE;
    if (client->hello.role == CLIENT_SCREEN)
        triggers_note_screen(server->triggers);
    return TRUE;
}

/* `belay run` reports on an interrupted turn, and then ends by itself. */
static void stop(Server *server)
{
    sessions_set_news(server->agent->db, server->agent->id, FALSE);
    if (server->owner_follows && !server->owner_is_gone)
        scheduler_interrupt(server->scheduler);
    else
        server->is_stopping = TRUE;
}

static void serve_own(Server *server, const Client *client, const cJSON *request, cJSON *done)
{
    guint other_screens =
        outlets_count(server->outlets, CLIENT_SCREEN) - (client->hello.role == CLIENT_SCREEN);
    gboolean stops =
        !json_true(request, "if_alone") ||
        (!other_screens && (server->kind == SERVER_STANDALONE || client->id == FIRST_CLIENT));

    if (json_is(request, "type", "interrupt")) {
        scheduler_interrupt(server->scheduler);
        return;
    }
    json_set_bool(done, "stops", stops);
    if (stops)
        stop(server);
}

static void serve_take(Server *server, const Client *client, cJSON *request, int descriptor)
{
    g_autoptr(GError) error = NULL;
    const RequestSpec *spec = request_check(request, &error);

    if (spec && server->is_stopping)
        error_set(&error, BELAY_ERROR_CANCELLED, "The session is stopping, so nothing was done.");
    if (spec && !error && handlers_find(spec->type)) {
        triggers_note_request(server->triggers);
        if (client->hello.converses && server->kind == SERVER_STANDALONE)
            session_become_conversation(server->session);
        scheduler_submit_take(server->scheduler, client->id, spec, request, descriptor);
        return;
    }
    cJSON *done = json_typed("done");
    if (!error)
        serve_own(server, client, request, done);
    scheduler_fill_done(done, json_number(request, "request", 0), error);
    reply_take(server, client->id, done, NULL);
    cJSON_Delete(request);
    if (descriptor >= 0)
        close(descriptor);
}

static gboolean on_line_take(gpointer data, Client *client, cJSON *line, int descriptor,
                             GError **error)
{
    Server *server = data;
    gboolean ok = TRUE;

    locks_enter(server->agent->locks);
    if (client->is_greeted) {
        serve_take(server, client, line, descriptor);
    } else {
        ok = greet(server, client, line, error);
        cJSON_Delete(line);
        if (descriptor >= 0)
            close(descriptor);
    }
    locks_leave(server->agent->locks);
    return ok;
}

/* A child stops with its parent. One that a person is looking at stays, as a session of its own. */
static void lose_parent(Server *server)
{
    turn_note_lost_parent(session_turn(server->session));
    if (!has_screen(server)) {
        stop(server);
        return;
    }
    event_log_set_payer(server->agent->log, NULL);
    if (!server->agent->state->gate)
        scheduler_interrupt(server->scheduler);
}

static void on_gone(gpointer data, const Client *client)
{
    Server *server = data;
    Agent *agent = server->agent;

    if (!client->is_greeted)
        return;
    locks_enter(agent->locks);
    scheduler_forget_client(server->scheduler, client->id);
    if (client->hello.role == CLIENT_SCRIPT)
        scheduler_drop_deferred(server->scheduler, client->id);
    if (client->id == FIRST_CLIENT && server->kind != SERVER_STANDALONE) {
        server->owner_is_gone = TRUE;
        gates_leave_open(agent->gates);
        scheduler_interrupt(server->scheduler);
    } else if (client->id == FIRST_CLIENT && event_log_payer(agent->log)) {
        lose_parent(server);
    } else if (client->hello.role == CLIENT_SCREEN && !has_screen(server)) {
        if (client->hello.stops_on_leaving && server->kind == SERVER_STANDALONE)
            stop(server);
        else if (agent->state->gate && gates_asker(agent->gates))
            tell_if_away(server, agent->state->gate);
    }
    locks_leave(agent->locks);
}

/* The loop */

static gboolean on_wakeup(int fd G_GNUC_UNUSED, GIOCondition condition G_GNUC_UNUSED,
                          gpointer server)
{
    cancel_reset(((Server *)server)->wakeup);
    return G_SOURCE_CONTINUE;
}

static gboolean on_stop(int fd G_GNUC_UNUSED, GIOCondition condition G_GNUC_UNUSED, gpointer data)
{
    Server *server = data;

    locks_enter(server->agent->locks);
    stop(server);
    locks_leave(server->agent->locks);
    return G_SOURCE_REMOVE;
}

static void listen_to(Server *server, const Cancel *flag, GUnixFDSourceFunc callback)
{
    g_autoptr(GSource) source = g_unix_fd_source_new(cancel_fd(flag), G_IO_IN);

    g_source_set_callback(source, G_SOURCE_FUNC(callback), server, NULL);
    g_source_attach(source, server->context);
}

static gboolean is_needed(const Server *server)
{
    if (server->is_stopping || event_log_error(server->agent->log))
        return FALSE;
    if (notifier_is_busy(server->notifier))
        return TRUE;
    if (server->kind != SERVER_STANDALONE)
        return !server->owner_is_gone;
    return clients_count_greeted(server->clients) || !scheduler_is_idle(server->scheduler) ||
           triggers_has_jobs(server->triggers) ||
           (server->embedding && idle_embedding_is_busy(server->embedding));
}

static gboolean go_round(Server *server)
{
    locks_enter(server->agent->locks);
    scheduler_poll(server->scheduler);
    triggers_listen(server->triggers, server->scheduler);
    if (server->embedding)
        idle_embedding_poll(server->embedding, !turn_is_under_way(session_turn(server->session)));
    if (server->beacon)
        beacon_signal(server->beacon, NULL, is_in_turn(server));
    gboolean needed = is_needed(server);
    server->is_stopping |= !needed;
    locks_leave(server->agent->locks);
    clients_flush(server->clients);
    return needed;
}

static void serve(Server *server, Cancel *stop_flag)
{
    Agent *agent = server->agent;
    gboolean listens = server->kind != SERVER_PRIVATE && server->listener >= 0;

    server->triggers = triggers_new(server->session, server->context);
    server->notifier = notifier_new(agent, wake, server);
    /* `belay run` in the foreground embeds by itself, once it has let go of the session. */
    if (embedder_is_set_up(agent->settings) &&
        (server->kind == SERVER_STANDALONE ||
         (server->kind == SERVER_OWNED && session_options(server->session)->converses)))
        server->embedding = idle_embedding_new(agent, wake, server);
    locks_enter(agent->locks);
    locks_take_view(agent->locks);
    triggers_look(server->triggers);
    locks_give_view(agent->locks);
    if (listens && server->beacon)
        beacon_set_listening(server->beacon);
    locks_leave(agent->locks);
    server->scheduler =
        scheduler_new(server->session, &(SchedulerHost){ reply_take, wake, look_around, server });
    listen_to(server, server->wakeup, on_wakeup);
    if (stop_flag)
        listen_to(server, stop_flag, on_stop);
    if (listens)
        clients_accept(server->clients, server->listener);
    while (go_round(server))
        g_main_context_iteration(server->context, TRUE);
    g_clear_pointer(&server->embedding, idle_embedding_free);
    scheduler_free(server->scheduler);
    g_clear_pointer(&server->notifier, notifier_free);
    triggers_free(server->triggers);
}

/* A session in the foreground can do without a socket, as on a file system that has none. */
static gboolean open_session(Server *server, Client *first, Cancel *stop_flag, GError **error)
{
    g_autoptr(GError) no_socket = NULL;

    server->agent = session_agent(server->session);
    server->beacon = beacon_new(server->agent->project, server->agent->id);
    server->listener = socket_listen(server->agent->folder, &server->token, &no_socket);
    if (no_socket && server->kind == SERVER_STANDALONE && first->hello.role != CLIENT_SCREEN)
        return error_set(error, BELAY_ERROR_STORAGE, "%s Set XDG_STATE_HOME to another folder.",
                         no_socket->message);
    if (!welcome(server, first, error) || !session_open(server->session, error))
        return FALSE;
    if (no_socket && server->kind != SERVER_PRIVATE) {
        first->hello.stops_on_leaving = TRUE;
        agent_notice(server->agent, "warning",
                     "%s No other belay can attach to this session, and it ends with this one.",
                     no_socket->message);
    }
    serve(server, stop_flag);
    return !event_log_error(server->agent->log) || agent_may_go_on(server->agent, error);
}

void server_run_take(const SessionOptions *options, ServerKind kind, int socket, const Hello *hello,
                     Cancel *stop_flag)
{
    Server server = { .kind = kind,
                      .context = g_main_context_new(),
                      .wakeup = cancel_new(),
                      .listener = -1,
                      .owner_follows =
                          kind != SERVER_STANDALONE && hello->role == CLIENT_FOLLOWER };
    g_autoptr(GError) error = NULL;

    server.outlets = outlets_new(wake, &server);
    server.clients = clients_new(server.context, server.outlets,
                                 &(ClientsHost){ on_line_take, on_gone, &server });
    Client *first = clients_add_take(server.clients, socket);
    first->hello = *hello;
    server.session = session_claim(
        options, &(Audience){ broadcast_take, has_screen, wants_more_output, &server }, &error);
    if (server.session)
        open_session(&server, first, stop_flag, &error);
    if (!error)
        error_set(&error, BELAY_ERROR_CANCELLED, "The session was stopped. Its changes are kept.");
    /* Clients learn of the end only once the session is free for the next belay. One that connects
     * before that is never greeted, and tries again. */
    g_clear_pointer(&server.beacon, beacon_free);
    g_clear_pointer(&server.session, session_free);
    if (server.listener >= 0)
        close(server.listener);
    clients_dismiss(server.clients, error, kind == SERVER_STANDALONE ? 0 : FIRST_CLIENT);
    clients_free(server.clients);
    outlets_free(server.outlets);
    g_main_context_unref(server.context);
    cancel_free(server.wakeup);
    g_free(server.token);
}

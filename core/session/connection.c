#include "core/session/connection.h"

#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "core/base/exit-codes.h"
#include "core/protocol/change-json.h"
#include "core/session/launch.h"
#include "core/session/lines.h"
#include "core/session/sessions.h"
#include "core/session/socket.h"

enum {
    /* A server answers a hello once its session is open, or closes once the session is free. */
    WELCOME_MS = 15000,
    LOOK_AGAIN_MS = 200, /* Meanwhile, at whether it is suspended. */
    /* A server may end, or another may start, while this one tries. */
    MAX_TRIES = 8,
};

struct Connection {
    int socket, epoll_fd;
    Lines *lines;
    GQueue local;     /* Event: made here, and given out before any line. */
    Cancel *buffered; /* Raised while events wait here, where poll() would not see them. */
    gboolean is_over, is_lost, found_server;
    char *session;
    Change *base; /* That of the last "change" event. */
    gint64 requests_sent;

    GThread *server; /* If it is in this process. */
    ConnectionSpec spec;
    int server_socket;
};

static Event *event_new_take(cJSON *json)
{
    Event *event = g_new0(Event, 1);

    event->json = json;
    return event;
}

static Connection *connection_new_take(int socket)
{
    Connection *connection = g_new0(Connection, 1);
    struct epoll_event readable = { .events = EPOLLIN };

    connection->socket = socket;
    connection->lines = lines_new();
    connection->buffered = cancel_new();
    connection->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    epoll_ctl(connection->epoll_fd, EPOLL_CTL_ADD, socket, &readable);
    epoll_ctl(connection->epoll_fd, EPOLL_CTL_ADD, cancel_fd(connection->buffered), &readable);
    return connection;
}

void connection_free(Connection *connection)
{
    shutdown(connection->socket, SHUT_RDWR);
    g_clear_pointer(&connection->server, g_thread_join);
    close(connection->socket);
    close(connection->epoll_fd);
    cancel_free(connection->buffered);
    lines_free(connection->lines);
    g_queue_clear_full(&connection->local, (GDestroyNotify)event_free);
    g_clear_pointer(&connection->base, change_unref);
    g_free(connection->session);
    g_free(connection);
}

/* Events */

static Event *lose_server(Connection *connection)
{
    const char *session = connection->session ? connection->session : "";
    g_autoptr(GError) error = g_error_new(
        BELAY_ERROR, BELAY_ERROR_FAILED,
        "The connection to the session is lost: its server was killed, or this belay fell too far "
        "behind. All up to its last event is kept. `belay attach %s` takes it up again.",
        session);

    connection->is_lost = TRUE;
    cJSON *fatal = event_fatal(error);
    json_set_bool(fatal, "lost", TRUE);
    return event_new_take(fatal);
}

static Event *parse(Connection *connection, const char *line, gsize length)
{
    cJSON *json = cJSON_ParseWithLength(line, length);

    if (!json)
        return lose_server(connection);
    Event *event = event_new_take(json);
    g_autoptr(cJSON) content = cJSON_DetachItemFromObjectCaseSensitive(json, CHANGE_FIELD);

    if (content)
        event->change = change_from_json(content, connection->base);
    if (content && json_is(json, "type", "change")) {
        g_clear_pointer(&connection->base, change_unref);
        connection->base = change_ref(event->change);
    }
    return event;
}

static Event *next_event(Connection *connection)
{
    gsize length;

    if (connection->local.length)
        return g_queue_pop_head(&connection->local);
    if (!lines_has_next(connection->lines)) {
        cancel_reset(connection->buffered);
        if (!lines_read(connection->lines, connection->socket))
            return lose_server(connection);
        if (lines_has_next(connection->lines))
            cancel_raise(connection->buffered);
    }
    const char *line = lines_next(connection->lines, &length);
    return line ? parse(connection, line, length) : NULL;
}

Event *connection_poll(Connection *connection)
{
    Event *event = connection->is_over ? NULL : next_event(connection);

    if (event && !connection->session && json_is(event->json, "type", "welcome"))
        connection->session = g_strdup(json_string(event->json, "session", ""));
    if (event && json_is(event->json, "type", "fatal")) {
        connection->is_over = TRUE;
        epoll_ctl(connection->epoll_fd, EPOLL_CTL_DEL, connection->socket, NULL);
        cancel_reset(connection->buffered);
    }
    return event;
}

static Event *wait_until(Connection *connection, const Cancel *cancel, gint64 deadline_ms)
{
    struct pollfd fds[] = { { .fd = connection->epoll_fd, .events = POLLIN },
                            { .fd = cancel_fd(cancel), .events = POLLIN } };

    if (connection->is_over)
        return lose_server(connection);
    for (;;) {
        Event *event = connection_poll(connection);
        gint64 left_ms = deadline_ms - clock_steady_ms();

        if (event || (deadline_ms && left_ms <= 0))
            return event;
        if (poll(fds, G_N_ELEMENTS(fds), deadline_ms ? (int)left_ms : -1) > 0 && fds[1].revents)
            return NULL;
    }
}

Event *connection_wait(Connection *connection, const Cancel *cancel)
{
    return cancel && cancel_is_raised(cancel) ? NULL : wait_until(connection, cancel, 0);
}

int connection_fd(const Connection *connection)
{
    return connection->epoll_fd;
}

/* Requests */

static void refuse_as_too_long(Connection *connection)
{
    cJSON *done = json_typed("done");

    json_set_number(done, "request", (double)connection->requests_sent);
    json_set_bool(done, "ok", FALSE);
    json_set_printf(done, "error", "A request holds at most %zu MiB, and a message 4 MiB.",
                    MAX_REQUEST_BYTES >> 20);
    json_set_number(done, "exit_code", EXIT_USAGE);
    g_queue_push_tail(&connection->local, event_new_take(done));
    cancel_raise(connection->buffered);
}

/* If it cannot be sent the server has gone, which the events will say. */
gint64 connection_send_with_take(Connection *connection, cJSON *request, int terminal)
{
    json_set_number(request, "request", (double)++connection->requests_sent);
    g_autofree char *line = json_print(request);

    cJSON_Delete(request);
    if (strlen(line) < MAX_REQUEST_BYTES)
        lines_send(connection->socket, line, terminal);
    else
        refuse_as_too_long(connection);
    return connection->requests_sent;
}

gint64 connection_send_take(Connection *connection, cJSON *request)
{
    return connection_send_with_take(connection, request, -1);
}

void connection_interrupt(Connection *connection)
{
    connection_send_take(connection, json_typed("interrupt"));
}

gboolean connection_stop(Connection *connection, gboolean if_alone)
{
    cJSON *request = json_typed("stop");

    json_set_bool(request, "if_alone", if_alone);
    gint64 number = connection_send_take(connection, request);
    while (!connection->is_over) {
        g_autoptr(Event) event = connection_wait(connection, NULL);

        if (json_is(event->json, "type", "done") && json_int(event->json, "request", 0) == number &&
            cJSON_IsFalse(json_get(event->json, "stops")))
            return FALSE;
    }
    return TRUE;
}

gboolean connection_stop_foreign(const Project *project, const char *session, GError **error)
{
    g_autofree char *folder = project_session_dir(project, session), *token = NULL;
    int socket = socket_connect(folder, &token);

    if (socket < 0)
        return TRUE;
    pid_t server = socket_peer(socket);
    gboolean ok = (server > 0 && kill(server, SIGTERM) == 0) ||
                  error_set(error, BELAY_ERROR_FAILED, "The session's server cannot be signalled.");
    if (ok)
        poll(&(struct pollfd){ .fd = socket, .events = POLLIN }, 1, WELCOME_MS);
    close(socket);
    return ok;
}

/* Opening */

const char *connection_session(const Connection *connection)
{
    return connection->session;
}

gboolean connection_found_server(const Connection *connection)
{
    return connection->found_server;
}

static gpointer run_server(gpointer data)
{
    const Connection *connection = data;
    const ConnectionSpec *spec = &connection->spec;

    spec->options->run_server(spec->options, spec->kind, connection->server_socket, &spec->hello,
                              NULL);
    return NULL;
}

static Connection *start_server(const ConnectionSpec *spec, GError **error)
{
    int ends[2];

    if (spec->kind == SERVER_STANDALONE) {
        int socket = launch_server(spec->options, &spec->hello, spec->extra, error);
        return socket < 0 ? NULL : connection_new_take(socket);
    }
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        error_set_errno(error, BELAY_ERROR_FAILED, "Cannot open the session");
        return NULL;
    }
    Connection *connection = connection_new_take(ends[0]);
    connection->spec = *spec;
    connection->server_socket = ends[1];
    connection->server = g_thread_new("server", run_server, connection);
    return connection;
}

static Connection *attach(const ConnectionSpec *spec, const char *session)
{
    g_autofree char *folder = project_session_dir(spec->options->project, session), *token = NULL;
    int socket = socket_connect(folder, &token);

    if (socket < 0)
        return NULL;
    g_autoptr(cJSON) hello = hello_to_json(&spec->hello, token);
    g_autofree char *line = json_print(hello);
    Connection *connection = connection_new_take(socket);

    connection->found_server = TRUE;
    lines_send(socket, line, -1);
    return connection;
}

typedef enum {
    GREETING_WELCOME,
    GREETING_REFUSED,
    GREETING_TRY_AGAIN,
} Greeting;

gboolean connection_may_yet_answer(const Connection *connection, gint64 waited_ms, GError **error)
{
    pid_t server = socket_peer(connection->socket);
    gboolean is_stopped = socket_peer_is_suspended(connection->socket);

    return (!is_stopped && waited_ms < WELCOME_MS) ||
           error_set(error, BELAY_ERROR_BUSY,
                     "The session is open in another belay (process %d), which %s", (int)server,
                     is_stopped ? "is suspended. Resume it with `fg` or `kill -CONT`."
                                : "does not answer.");
}

/* NULL if a server that was found is suspended, or takes too long. */
static Event *await_first_event(Connection *connection, GError **error)
{
    if (!connection->found_server)
        return wait_until(connection, NULL, 0);
    for (int waited_ms = LOOK_AGAIN_MS;; waited_ms += LOOK_AGAIN_MS) {
        Event *event = wait_until(connection, NULL, clock_steady_ms() + LOOK_AGAIN_MS);

        if (event || !connection_may_yet_answer(connection, waited_ms, error))
            return event;
    }
}

static Greeting await_welcome(Connection *connection, GError **error)
{
    g_autoptr(Event) event = await_first_event(connection, error);

    if (!event)
        return GREETING_REFUSED;
    if (json_is(event->json, "type", "welcome"))
        return GREETING_WELCOME;
    const char *message = json_string(event->json, "error", "");
    gboolean is_busy = json_true(event->json, "busy");
    gboolean is_lost = connection->is_lost;

    if (is_busy)
        error_set(error, BELAY_ERROR_BUSY, "%s", message);
    else if (is_lost)
        error_set(error, BELAY_ERROR_FAILED, "The session's server ended before it answered.");
    else if (connection->found_server)
        error_set(error, BELAY_ERROR_CONFLICT, "%s", message);
    else
        error_set(error,
                  json_int(event->json, "exit_code", 0) == 2 ? BELAY_ERROR_USAGE
                                                             : BELAY_ERROR_FAILED,
                  "%s", message);
    return (connection->found_server ? is_lost : is_busy) ? GREETING_TRY_AGAIN : GREETING_REFUSED;
}

Connection *connection_open(const ConnectionSpec *spec, GError **error)
{
    const SessionOptions *options = spec->options;
    g_autofree char *id =
        options->session ? sessions_find(options->project, options->session, error) : NULL;
    g_autoptr(GError) failure = NULL;
    gboolean has_started = FALSE;

    if (options->session && !id)
        return NULL;
    /* No other belay can hold a session that is new, so there is nothing to try again. */
    if (!id && spec->returns_at_once && !spec->only_attaches)
        return start_server(spec, error);
    for (int tries = 0; tries < MAX_TRIES; tries++) {
        g_autoptr(Connection) connection = id ? attach(spec, id) : NULL;

        if (connection && spec->attaches_at_once)
            return g_steal_pointer(&connection);
        if (!connection && spec->only_attaches) {
            error_set(error, BELAY_ERROR_NOT_FOUND, "The session is not running.");
            return NULL;
        }
        if (!connection && has_started && id && sessions_is_open(options->project, id))
            break; /* Its holder has no socket, as with a belay from before there were servers. */
        has_started = !connection;
        if (!connection && !(connection = start_server(spec, error)))
            return NULL;
        g_clear_error(&failure);
        Greeting greeting = await_welcome(connection, &failure);
        if (greeting == GREETING_WELCOME)
            return g_steal_pointer(&connection);
        if (greeting == GREETING_REFUSED)
            break;
    }
    g_propagate_error(error, g_steal_pointer(&failure));
    return NULL;
}

/* A session as a client sees it: requests go in, and events come out. docs/events.md lists both.
 * The workstation, the subcommands, ACP and the benchmarks are all clients. Only JSON crosses, so
 * it is the same whether the server is a thread of this process or another process. One thread at a
 * time. */
#pragma once
#include "core/protocol/events.h"
#include "core/session/options.h"

typedef struct Connection Connection;

typedef struct {
    const SessionOptions *options; /* Must outlive the connection. */
    Hello hello;
    /* The server to start if the session has none. SERVER_STANDALONE is a process, and the others
     * are a thread, which connection_free() ends. */
    ServerKind kind;
    gboolean only_attaches; /* Start none, and fail with BELAY_ERROR_NOT_FOUND. */
    /* For a new session, do not wait for its server to start. "welcome" then comes as an event, and
     * connection_session() is NULL until it has. */
    gboolean returns_at_once;
    /* Do not wait for a server that is found either, since it may hang. Its "welcome" comes as an
     * event too. Send nothing before that; after a "fatal" that is "lost" in its place, open again.
     */
    gboolean attaches_at_once;
    const cJSON *extra; /* See launch_server(). */
} ConnectionSpec;

/* Attaches to the session's server, or starts one. It returns once that has the session, which may
 * still fail to open: the first event that is no replay is "ready", or "fatal". BELAY_ERROR_BUSY
 * means that a belay holds the session and cannot be asked, and BELAY_ERROR_CONFLICT that its
 * server is of another version. */
Connection *connection_open(const ConnectionSpec *spec, GError **error);
void connection_free(Connection *connection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Connection, connection_free)

const char *connection_session(const Connection *connection);
/* Whether the server was there before, and so has options of its own. */
gboolean connection_found_server(const Connection *connection);
/* For such a server, which has sent no "welcome" in `waited_ms`. FALSE, with BELAY_ERROR_BUSY, once
 * that is too long or the server is suspended. */
gboolean connection_may_yet_answer(const Connection *connection, gint64 waited_ms, GError **error);

/* Returns the number that the request's "done" event will carry. */
gint64 connection_send_take(Connection *connection, cJSON *request);
/* The same for "shell". `terminal` is a descriptor, which stays the caller's. */
gint64 connection_send_with_take(Connection *connection, cJSON *request, int terminal);
void connection_interrupt(Connection *connection);

/* After a "fatal" no more comes. A server that vanishes gives one too. */
int connection_fd(const Connection *connection); /* Readable while an event may wait. */
Event *connection_poll(Connection *connection);  /* NULL when none waits. */
/* NULL once `cancel` (may be NULL) is raised. */
Event *connection_wait(Connection *connection, const Cancel *cancel);

/* Stops the session, and waits until its server has let go of it. With `if_alone`, a session that
 * another screen shows, or that a `belay run` has in its foreground, goes on: FALSE then. */
gboolean connection_stop(Connection *connection, gboolean if_alone);
/* The same by a signal, for a server of another version. */
gboolean connection_stop_foreign(const Project *project, const char *session, GError **error);

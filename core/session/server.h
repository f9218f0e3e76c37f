/* A session's server. Its own thread only listens, so it answers whatever the agent is doing. */
#pragma once
#include "core/session/hello.h"
#include "core/session/options.h"

typedef enum {
    /* It serves its first client alone, and ends with it. Others wait for the session meanwhile. */
    SERVER_PRIVATE,
    SERVER_OWNED, /* Others may attach, but it ends with its first client. */
    /* It ends when it has no work, no job, no waiting gate and no client. */
    SERVER_STANDALONE,
} ServerKind;

/* Opens the session, and serves it until it ends. `socket` leads to the first client, which needs
 * no token, and is taken. Raising `stop` (may be NULL) does what the request "stop" does. Whatever
 * goes wrong reaches the clients as a "fatal" event. */
void server_run_take(const SessionOptions *options, ServerKind kind, int socket, const Hello *hello,
                     Cancel *stop);

/* A session's server. Its own thread only listens, so it answers whatever the agent is doing. */
#pragma once
#include "core/session/hello.h"
#include "core/session/options.h"

/* Opens the session, and serves it until it ends. `socket` leads to the first client, which needs
 * no token, and is taken. Raising `stop` (may be NULL) does what the request "stop" does. Whatever
 * goes wrong reaches the clients as a "fatal" event. */
RunServer server_run_take;

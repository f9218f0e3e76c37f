/* The main thread's loop: it sleeps in poll() on the terminal, the session and signals. */
#pragma once
#include "core/session/connection.h"
#include "tui/screen/app/app.h"

/* Runs until the App says what comes next, a signal ends it, or the session fails for good.
 * `connection` may be NULL. Returns the "fatal" event, or NULL. `ended_by` is the signal, or 0. */
Event *loop_run(App *app, Terminal *terminal, Connection *connection, int *ended_by);

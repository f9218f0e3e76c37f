/* The main thread's loop: it sleeps in poll() on the terminal, the agent and signals. */
#pragma once
#include "tui/screen/app/app.h"

/* Runs until the App says what comes next, a signal ends it, or the agent fails for good. `agent`
 * may be NULL. Returns the "fatal" event, or NULL. `ended_by` is the signal, or 0. */
Event *loop_run(App *app, Terminal *terminal, Agent *agent, int *ended_by);

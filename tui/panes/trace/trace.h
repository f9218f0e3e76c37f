/* The Trace pane: the conversation, and every step of the work. */
#pragma once
#include "tui/view.h"

/* Gives Trace the keys, with the cursor on `step`. */
void trace_open_step(App *app, gint64 step);

/* The Trace pane: the conversation, and every step of the work. */
#pragma once
#include "tui/panes/panes.h"

extern const PaneOps trace_pane;

/* Gives Trace the keys, with the cursor on `step`. */
void trace_open_step(Panes *panes, gint64 step);

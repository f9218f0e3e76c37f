/* The Diff pane: the pending change or one step's, and the person's answers to it. */
#pragma once
#include "tui/view.h"

/* Gives Diff the keys, and shows what `step` changed. */
void diff_open_step(App *app, gint64 step);

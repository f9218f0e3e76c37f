/* The Diff pane: the pending change or one step's, and the person's answers to it. */
#pragma once
#include "tui/panes/panes.h"

extern const PaneOps diff_pane;

/* Gives Diff the keys, and shows what `step` changed. */
void diff_open_step(Panes *panes, gint64 step);

const Change *diff_pending_change(const Panes *panes); /* Borrowed until the next event. */
guint diff_unsent_comments(const Panes *panes);
/* The accepts, rejects and take-backs that are meant, and that the session has not yet done. */
guint diff_answers_under_way(const Panes *panes);

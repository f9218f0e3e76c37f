/* The proof in the Diff pane: the changed lines that never ran, and the keys for them. */
#pragma once
#include "tui/panes/diff/pane.h"

/* Call it when `evidence` is new, before the change is listed. */
void untested_update(DiffPane *pane);

gboolean untested_has_row(const DiffPane *pane);
void untested_draw_row(const DiffPane *pane, Canvas *row);

/* Actions, and when they apply. */
void untested_next(gpointer self);
void untested_previous(gpointer self);
void untested_ask(gpointer self);
void untested_prove(gpointer self);
gboolean untested_can_visit(gpointer self);
gboolean untested_can_ask(gpointer self);
gboolean untested_can_prove(gpointer self);

/* The keys of the Diff pane. Each is given the DiffPane. */
#pragma once
#include "tui/panes/panes.h"

extern const Action diff_actions[];
extern const KeyCare diff_risky[];

/* As in PaneOps. */
gboolean diff_escape(gpointer self);
void diff_save_look(gpointer self);
void diff_restore_look(gpointer self);
const char *diff_why_not(gpointer self, const Action *action); /* As in PaneOps. */

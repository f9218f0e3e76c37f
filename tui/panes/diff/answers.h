/* The keys of the Diff pane that accept and reject. Each is given the DiffPane. */
#pragma once
#include <glib.h>

void answers_accept_hunk(gpointer self);
void answers_reject_hunk(gpointer self);
void answers_accept_file(gpointer self);
void answers_reject_file(gpointer self);
void answers_accept_all(gpointer self);
void answers_reject_all(gpointer self);
void answers_reject_with_reason(gpointer self);
void answers_take_back(gpointer self);
/* Puts the cursor on it, so that it can be answered anew. */
void answers_show_taken_back(gpointer self, guint item);
void answers_split(gpointer self);

/* As in PaneOps. */
void answers_settle(gpointer self, gboolean meant);
gboolean answers_are_held(gpointer self);

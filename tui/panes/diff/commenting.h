/* The keys of the Diff pane that write, change and send comments. Each is given the DiffPane. */
#pragma once
#include <glib.h>

/* Edits the unsent comment under the cursor; else writes one on the range, line, hunk or file. */
void commenting_write(gpointer self);
gboolean commenting_can_write(gpointer self);
void commenting_write_general(gpointer self);
void commenting_mark_range(gpointer self);
void commenting_delete(gpointer self);
gboolean commenting_can_delete(gpointer self);
/* Scrolls to a comment that has just been added, while the cursor is still on its hunk. */
void commenting_show_added(gpointer self);
/* These go round at the ends. */
void commenting_next(gpointer self);
void commenting_previous(gpointer self);
gboolean commenting_can_visit(gpointer self);
void commenting_send(gpointer self);
gboolean commenting_can_send(gpointer self);

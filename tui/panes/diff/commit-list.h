/* The agent's commits, listed above the diff. A row's own diff shows as a step does. */
#pragma once
#include "tui/panes/diff/pane.h"

/* The row whose diff shows; or NULL. */
const cJSON *commit_list_shown_row(const DiffPane *pane);
/* Call it with each "change" event, before the pane keeps that. */
void commit_list_follow(DiffPane *pane, const cJSON *change);

int commit_list_wanted_rows(const DiffPane *pane);
/* Draws at the top of the canvas, and sets `list_height`. */
void commit_list_draw(DiffPane *pane, Canvas *canvas);
void commit_list_click(DiffPane *pane, int y);
void commit_list_show_step(DiffPane *pane, gint64 step); /* See STEP_FIRST_COMMIT_ROW. */
void commit_list_draw_no_diff(DiffPane *pane, Canvas *canvas);

/* Actions, and when they apply. */
gboolean commit_list_has_rows(gpointer self);
gboolean commit_list_can_reject(gpointer self);
gboolean commit_list_is_open(gpointer self);
gboolean commit_list_is_closed(gpointer self);
gboolean commit_list_has_message(gpointer self);
void commit_list_open(gpointer self);
void commit_list_next(gpointer self);
void commit_list_previous(gpointer self);
void commit_list_show_message(gpointer self);
void commit_list_take(gpointer self);
void commit_list_reject(gpointer self);

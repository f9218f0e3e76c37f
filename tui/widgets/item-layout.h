/* The rows of one item of a Scroller, as its pane lays them out for a width. */
#pragma once
#include "tui/draw/canvas.h"

typedef struct {
    int width;
    GPtrArray *rows; /* Styled */
    GArray *tints;
    guint lead;    /* Rows at its start, such as a heading, that the cursor skips. */
    gboolean used; /* Since the last frame. The scroller drops the layouts that were not. */
} Layout;

Layout *layout_new(int width);
void layout_free(Layout *layout);

/* Appends an empty row, which the layout owns. The cursor skips rows that stay empty. */
Styled *layout_add_row(Layout *layout);
/* Appends `text` wrapped, each row after `margin` (may be NULL). */
void layout_add_text(Layout *layout, const Styled *margin, Role role, const char *text);
/* Appends one row: `left`, cut short if need be, and `right` (may be NULL) at the right edge. */
void layout_add_line(Layout *layout, const Styled *left, const Styled *right);
/* Starts the item with a gap and a heading. */
void layout_add_heading(Layout *layout, const char *text);
void layout_tint(Layout *layout, guint row, int x, int width, Role ground);

void layout_draw_row(const Layout *layout, guint row, Canvas *canvas, int y);

/* What the terminal shows: a cell for each column of each row. */
#pragma once
#include "tui/terminal/theme.h"

typedef struct {
    char text[22]; /* UTF-8; empty in the right half of a wide glyph. */
    guint8 role, ground;
} Cell;

typedef struct {
    int width, height;
    Cell *cells; /* Row by row. */
    gboolean has_caret;
    int caret_x, caret_y;
} Grid;

Grid *grid_new(int width, int height);
void grid_free(Grid *grid);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Grid, grid_free)
/* One line a row, without trailing spaces: for snapshots. */
char *grid_to_text(const Grid *grid);

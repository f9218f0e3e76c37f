/* Drawing into a grid of cells, with no terminal involved. Everything is clipped to the canvas and
 * any bytes are harmless (see styled.h). Draw box lines and signs as Unicode: the terminal swaps
 * them for ASCII where the locale is not UTF-8. */
#pragma once
#include "tui/draw/styled.h"
#include "tui/terminal/grid.h"

typedef struct {
    int x, y, width, height;
} Rect;

gboolean rect_contains(Rect rect, int x, int y);

/* A part of a grid, with a pen. It is a plain value; positions count from its own corner. */
typedef struct {
    Grid *grid;
    int left, top;
    int width, height;
    int x, y; /* The pen. It may be outside: start at x = -8 to scroll sideways. */
} Canvas;

Canvas canvas_of(Grid *grid);
Canvas canvas_part(const Canvas *canvas, Rect rect);

void canvas_move(Canvas *canvas, int x, int y);
/* These draw on the pen's row and move it right. They keep each cell's ground. */
void canvas_put(Canvas *canvas, Role role, const char *text); /* NULL draws nothing. */
void canvas_put_bytes(Canvas *canvas, Role role, const char *text, gsize length);
void canvas_printf(Canvas *canvas, Role role, const char *format, ...) G_GNUC_PRINTF(3, 4);
void canvas_put_styled(Canvas *canvas, const Styled *styled);
/* The same in at most `width` columns, ending in "…" when there was more. */
void canvas_put_fitted(Canvas *canvas, const Styled *styled, int width);
void canvas_repeat(Canvas *canvas, Role role, const char *glyph, int count);

/* Sets the ground of cells, before or after text is put there. ROLE_TEXT is no ground. */
void canvas_tint(Canvas *canvas, Rect rect, Role ground);
/* Tints what a row shows of `needle`, ignoring ASCII letter case, with ROLE_MATCH. */
void canvas_mark(Canvas *canvas, int y, const char *needle);
void canvas_clear(Canvas *canvas);
/* Puts the terminal's cursor at the pen. */
void canvas_caret(Canvas *canvas);

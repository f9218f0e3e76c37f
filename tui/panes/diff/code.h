/* Lays out the lines of a hunk: numbers, signs, colours and changed words. */
#pragma once
#include "tui/panes/diff/colours.h"
#include "tui/panes/diff/listing.h"
#include "tui/widgets/scroller.h"

typedef struct {
    Colours *colours;
    const MovedBlocks *moves;
    GHashTable *untested; /* The code_line_key() of each new line that never ran; or NULL. */
    gboolean side_by_side;
    gboolean wraps;
    int shift; /* Columns scrolled off to the left, when it does not wrap. */
} CodeStyle;

char *code_line_key(const char *path, int new_line);
/* `line` may be NULL. */
gboolean code_is_untested(const CodeStyle *style, const Piece *piece, const ChangeLine *line);
/* Side by side, some lines are drawn in the row of another. */
gboolean code_shows(const CodeStyle *style, const Piece *piece, const ChangeLine *line);
/* The lines in the row of `line`. Unified, that is the line alone. */
Pair code_row(const CodeStyle *style, const Piece *piece, const ChangeLine *line);
/* The columns left of the first sign, in a pane of `width`. */
int code_gutter_width(const CodeStyle *style, const Piece *piece, int width);
void code_lay_out(const CodeStyle *style, const Piece *piece, const ChangeLine *line,
                  Layout *layout);

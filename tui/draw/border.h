/* The line around a pane or a box, with a label at each end of its upper edge. */
#pragma once
#include "tui/draw/canvas.h"

enum {
    BORDER_MARGIN = 2 /* The line and a space, at each side. */
};

Rect border_inside(Rect rect);
void border_draw(Canvas *screen, Rect rect, Role border, const Styled *left, const Styled *right);

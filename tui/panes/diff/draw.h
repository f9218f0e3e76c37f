/* Draws the Diff pane. Both are as in ViewOps, and are given the DiffPane. */
#pragma once
#include "tui/draw/canvas.h"

void diff_describe(gpointer self, Styled *left, Styled *right);
void diff_draw(gpointer self, Canvas *canvas, gboolean focused);

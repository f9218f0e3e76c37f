/* What an empty pane shows: muted Markdown, which says what will be there. */
#pragma once
#include "tui/draw/canvas.h"

void placeholder_draw(Canvas *canvas, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Shares the room among the panes. */
#pragma once
#include "tui/panes/panes.h"

/* Sets the rectangles of the panes inside `area`. TRUE when only one shows. */
gboolean layout_panes(Panes *panes, Rect area);

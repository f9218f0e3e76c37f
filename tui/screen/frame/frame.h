/* Draws the whole screen: from the bottom up, what must always show; then the panes in the rest. */
#pragma once
#include "tui/screen/composer/composer.h"
#include "tui/screen/frame/banners.h"

/* What it draws, all borrowed, and where the parts that are no windows last were. */
typedef struct {
    AppParts *parts;
    Ask *ask;
    Composer *composer;
    Banners *banners;
    Rect strip_rect, ask_rect, composer_rect, tabs[PANE_COUNT];
} Frame;

/* `scopes` are as for bars_draw_footer(). */
void frame_draw(Frame *frame, const GArray *scopes, Grid *grid);

/* The header: what the agent does and what it costs. The footer: the keys, and what waits. */
#pragma once
#include "tui/screen/ask/ask.h"

void bars_draw_header(AppParts *parts, const Ask *ask, Canvas *screen);
char *bars_window_title(AppParts *parts, const Ask *ask);
/* `scopes` are the KeyScope that have the keys now. The first has the first say. */
void bars_draw_footer(AppParts *parts, const Ask *ask, const GArray *scopes, Canvas *screen);

/* Where the user writes: messages, /commands and !shell commands, with history and completion. */
#pragma once
#include "tui/screen/ask/ask.h"

typedef struct Composer Composer;

extern const Action composer_actions[];

Composer *composer_new(AppParts *parts, Ask *ask);
void composer_free(Composer *composer);

void composer_load_history(Composer *composer);

int composer_height(Composer *composer, int width); /* With its frame. */
void composer_draw(Composer *composer, Canvas *screen, Rect rect, gboolean focused);

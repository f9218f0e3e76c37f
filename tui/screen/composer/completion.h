/* The list that opens over the composer for a /command or an @file. It follows the editor. */
#pragma once
#include "tui/screen/parts/parts.h"

typedef struct Completion Completion;

Completion *completion_new(AppParts *parts, Editor *editor);
void completion_free(Completion *completion);

gboolean completion_is_open(Completion *completion);
void completion_dismiss(Completion *completion); /* Until the text changes. */
void completion_move(Completion *completion, int rows);
void completion_apply(Completion *completion);
/* What Enter does first. Returns whether the text is then ready to be sent. */
gboolean completion_settle(Completion *completion);
void completion_draw(Completion *completion, Canvas *screen, Rect below);

/* The box above the composer in which the agent waits for the person: a gate, a question, or a
 * budget that has run out. The panes stay usable meanwhile. */
#pragma once
#include "tui/screen/parts/parts.h"

typedef struct Ask Ask;

extern const Action ask_actions[];

Ask *ask_new(AppParts *parts);
void ask_free(Ask *ask);

void ask_on_event(Ask *ask, const cJSON *event);
gboolean ask_is_open(const Ask *ask);
/* Whether a key that comes now was meant for something that can no longer take it. */
gboolean ask_swallows(const Ask *ask, const char *key);
/* A letter may be the start of a sentence, so it answers only when no other follows at once. */
void ask_hold(Ask *ask, const Action *action, const char *key);
/* Settles a held letter by the key after it, or by time for NULL. TRUE when that key is used up. */
gboolean ask_settle(Ask *ask, const char *key);
/* How soon the box changes by time alone; -1 for never. */
int ask_timeout_ms(const Ask *ask);
/* Answers a question in the user's own words; FALSE if none waits. */
gboolean ask_take_text(Ask *ask, const char *text);
void ask_scroll(Ask *ask, int rows);

int ask_height(const Ask *ask, int width); /* With its frame. */
void ask_draw(Ask *ask, Canvas *screen, Rect rect, gboolean focused);

/* A box that asks for a text. */
#pragma once
#include "tui/widgets/ui.h"

extern const BoxOps prompt_box;

/* `initial` may be NULL. Typing replaces it, unless the caret is moved first. */
void prompt_open(Ui *ui, const char *title, const char *initial, OnText on_text, gpointer self);
/* The same with the caret at the end of `text`, which typing adds to. */
void prompt_edit(Ui *ui, const char *title, const char *text, OnText on_text, gpointer self);
/* If the prompt for `on_text` is on top, gives it that title; and proposes `text` (may be NULL)
 * unless the user has typed. Returns whether it is there, and they had not. */
gboolean prompt_fill(Ui *ui, OnText on_text, const char *title, const char *text);
void prompt_secret(Ui *ui, const char *title, OnText on_text, gpointer self);

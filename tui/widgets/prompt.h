/* A box that asks for a text. */
#pragma once
#include "tui/widgets/ui.h"

extern const BoxOps prompt_box;

/* `initial` may be NULL. Typing replaces it, unless the caret is moved first. */
void prompt_open(Ui *ui, const char *title, const char *initial, OnText on_text, gpointer self);
void prompt_secret(Ui *ui, const char *title, OnText on_text, gpointer self);

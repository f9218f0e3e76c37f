/* Editing in $VISUAL or $EDITOR, which has the terminal meanwhile. */
#pragma once
#include "tui/widgets/ui.h"

/* Opens it at `line` on a private copy of `content` called like `name`. If the user changed it,
 * `on_saved` gets the copy's path, which lasts as long as the Ui. */
void external_edit(Ui *ui, const char *name, GBytes *content, int line, OnText on_saved,
                   gpointer self);
/* The same for text: `on_text` gets what the user saved. */
void external_edit_text(Ui *ui, const char *name, const char *text, OnText on_text, gpointer self);

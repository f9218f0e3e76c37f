/* Editing in $VISUAL or $EDITOR, which has the terminal meanwhile. */
#pragma once
#include "tui/widgets/ui.h"

typedef void (*OnSaved)(gpointer self, const char *path, GBytes *content);

/* Opens it at `line` on a private copy of `content` called like `name`. If the user changed it,
 * `on_saved` gets the copy's path, which lasts as long as the Ui, and its content. */
void external_edit(Ui *ui, const char *name, GBytes *content, int line, OnSaved on_saved,
                   gpointer self);
/* The same for text: `on_text` gets what the user saved. */
void external_edit_text(Ui *ui, const char *name, const char *text, OnText on_text, gpointer self);

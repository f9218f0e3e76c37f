/* A box of text that scrolls, searches and copies. */
#pragma once
#include "tui/widgets/ui.h"

extern const BoxOps pager_box;

void pager_open(Ui *ui, const char *title, const char *text);
void pager_open_markdown(Ui *ui, const char *title, const char *text);
/* A pager of Markdown that ends in a question. */
void pager_confirm(Ui *ui, const char *title, const char *text, void (*on_yes)(gpointer self),
                   gpointer self);
/* pager_generate() with other keys: `ops` is a copy of `pager_box` that has them, and outlives the
 * box. They are given the pager, from which pager_subject() returns `self`. */
void pager_generate_as(Ui *ui, const BoxOps *ops, const char *title,
                       void (*render)(gpointer self, int width, GPtrArray *rows), gpointer self);
gpointer pager_subject(gpointer pager);
void pager_outdate(gpointer pager); /* Its rows are rendered again, and it keeps its place. */
/* A pager whose rows `render` appends, again for each width. */
void pager_generate(Ui *ui, const char *title,
                    void (*render)(gpointer self, int width, GPtrArray *rows), gpointer self);

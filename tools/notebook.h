/* A Jupyter notebook (format 4) as the model reads and edits it: as cells, not as JSON. Pure. */
#pragma once
#include "tools/splice.h"

gboolean notebook_has_name(const char *path);
/* Each cell's source and what it printed. NULL when `json` is no notebook. */
char *notebook_render(const char *json);
/* splice_new() on the source of the cells. The result's text is the whole notebook, with every byte
 * outside those sources as it was, and its line is the number of the first cell that changed.
 * `json` must be a notebook. */
Splice *notebook_splice(const char *json, const char *old, const char *fresh, gboolean all,
                        GError **error);

/* Where a block of new code belongs in a file, when nothing says so but its likeness. Pure. */
#pragma once
#include "core/base/json.h"

/* Whether the file has the block's lines already. */
gboolean draft_fit_is_quotation(const char *file, const char *block);
/* The file with the block in place of the lines that it is most like. NULL when no place is clearly
 * the one, and for a block that leaves something out with "...". */
char *draft_fit(const char *file, const char *block);
/* The arguments of an edit_file that turns `before` into `after`; NULL if they are the same. */
cJSON *draft_fit_as_edit(const char *path, const char *before, const char *after);

/* Other ways in which models write a change, turned into the two that edit_file takes. Pure. */
#pragma once
#include "core/base/json.h"

/* A unified diff as a patch for patch_parse(). NULL for any other text, and for a diff that says
 * what such a patch cannot: a mode, a rename, a last line end, or a place by its number alone. */
char *diff_forms_unified_as_patch(const char *diff);
/* Blocks of SEARCH, ======= and REPLACE as a list of edits. NULL unless the text is only those. */
cJSON *diff_forms_blocks_as_edits(const char *blocks);

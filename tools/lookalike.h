/* File names that a model cannot type, because they look like plainer ones: macOS puts a narrow
 * no-break space into a screenshot's name, and may store an accent apart from its letter. */
#pragma once
#include "core/workspace/workspace.h"

/* `path` with each name that does not exist replaced by the one name in its folder that looks the
 * same. NULL when there is nothing to replace. */
char *lookalike_find(Workspace *ws, const char *path);
/* `name` as it goes into the shell's $'...', with what could be mistaken spelled as \u202f. */
char *lookalike_spell(const char *name);

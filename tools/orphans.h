/* What an edit leaves behind when it renames or removes a definition: the lines that still use it.
 */
#pragma once
#include "core/agent/tool.h"

/* Appends to the call's text those lines, from files of the same kind that may be read unasked.
 * `path` is the edited file's, resolved. */
void orphans_report(Call *call, const char *path, GBytes *before, GBytes *after);

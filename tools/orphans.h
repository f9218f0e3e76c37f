/* What an edit leaves behind when it renames or removes a definition: the lines that still use it.
 */
#pragma once
#include "tools/files.h"

/* Appends to the call's text those lines, from files of the same kind that may be read unasked. */
void orphans_report(Call *call, const FileTarget *target, GBytes *before, GBytes *after);

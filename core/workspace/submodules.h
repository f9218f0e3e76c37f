/* Keeps an accept from giving the user half a submodule. */
#pragma once
#include "core/workspace/select.h"

/* Takes out of `edits` and `outcome` the files that need a git command of the user's first, and
 * says which, in a notice. It leaves those that `selection` names. Returns the paths that it held
 * back. */
GPtrArray *submodules_hold_back(Workspace *ws, const Selection *selection, GPtrArray *edits,
                                Outcome *outcome);
gboolean submodules_holds_path(const GPtrArray *held, const char *path);

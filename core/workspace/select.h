/* From what the user selected in the pending change to versions of paths. */
#pragma once
#include "core/workspace/private.h"

/* Accepting gives the real tree's next versions; rejecting gives the view's. Each is a LedgerEdit
 * with only `after.work` set. Fills in `outcome`. Call it after sync_begin(). */
GPtrArray *select_edits(Workspace *ws, const Selection *selection, gboolean accepting,
                        Outcome *outcome, GError **error);
/* Whether `paths` is empty, or one of them is `path` or a folder above it. */
gboolean select_covers(const Selection *selection, const char *path);
gboolean select_by_hunk(const Selection *selection);
/* Whether all of every covered file is meant. */
gboolean select_is_whole(const Selection *selection);

/* Work that is split over several workspaces, and brought together again.
 *
 * A parent sets a fork point and is copied. The child may catch up with the parent any number of
 * times, which moves its fork point. Only a child that has caught up can join, so what the parent
 * gets is exactly what the child had in its view, and could check there.
 *
 * Source, ignored files and installed packages go both ways. Build output and .git do not. What
 * either call changes belongs to the next workspace_record(). Both stop background jobs. */
#pragma once
#include "core/workspace/workspace.h"

/* Call it just before workspace_copy(). */
gboolean workspace_set_fork_point(Workspace *ws, GError **error);

/* All are paths. */
typedef struct {
    GPtrArray *changed;
    GPtrArray *marked;   /* Both changed the same lines, which are now between conflict markers. */
    GPtrArray *replaced; /* Both changed what has no lines to merge, and the parent's stands. */
} CatchUp;

void catch_up_free(CatchUp *catch_up);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CatchUp, catch_up_free)

/* Merges in what has changed since the fork point in the workspace in `parent`, which may be open.
 */
CatchUp *workspace_catch_up(Workspace *ws, const char *parent, GError **error);
/* Takes the work of the workspace in `child`, where nothing may be running: all of it or none.
 * BELAY_ERROR_CONFLICT if this one's source has changed since the child's fork point. */
gboolean workspace_join(Workspace *ws, const char *child, GError **error);

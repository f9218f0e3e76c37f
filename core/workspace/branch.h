/* The branch that a session belongs to. While the user is on another branch, or on none, they are
 * *away*: the view stays on the session's branch, and the pending change is a change to that. */
#pragma once
#include "core/workspace/workspace.h"

/* From now on, and after any restart, the view keeps to the branch that it last showed. Until this
 * is called it follows every checkout. A second call does nothing. */
gboolean workspace_keep_to_branch(Workspace *ws, GError **error);
/* As of the last refresh, its name, or "detached"; NULL while the view keeps to no branch. */
const char *workspace_branch(Workspace *ws);
/* Whether, since the last call, the view could not stay and went with the user to another commit.
 */
gboolean workspace_take_displacement(Workspace *ws);
/* As of the last refresh, the name of the session's branch if the user is away; else NULL. */
const char *workspace_branch_left(Workspace *ws);
/* Whether HEAD or the session's branch has moved since the last refresh. It reads a few files. */
gboolean workspace_branch_has_moved(Workspace *ws);
/* Gives the session to the user's present branch, and merges the pending change with their files.
 * So does an accept with `brings_here`. */
gboolean workspace_bring_here(Workspace *ws, GError **error);

typedef struct {
    Outcome *outcome;
    char *commit;      /* Its id; NULL if nothing was chosen. */
    char *left_out;    /* A file of the user's uncommitted work that the view has; or NULL. */
    gboolean unhooked; /* There is a pre-commit hook, and it was not run. */
} BranchCommit;

void branch_commit_clear(BranchCommit *made);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BranchCommit, branch_commit_clear)

/* Commits the chosen part of the pending change on the branch `name`, which is new, or the
 * session's own while the user is away. The session then belongs to that branch. The user's files,
 * index and HEAD stay as they are. workspace_take_back() takes it back. */
gboolean workspace_commit_on_branch(Workspace *ws, const Selection *selection, const char *name,
                                    const char *message, BranchCommit *made, GError **error);

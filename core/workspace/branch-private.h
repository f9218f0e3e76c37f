/* What the files on branches share with the rest of the workspace.
 *
 * While the user is away, each path where their tree has left the session's branch is *pinned*: it
 * has an entry whose `real` side is the branch's version, and is not read from the real tree. So
 * merging, review and undo work as they do at any other time, in either mode. */
#pragma once
#include "core/workspace/branch.h"
#include "core/workspace/private.h"

#define BRANCH_PREFIX "refs/heads/"

struct SessionBranch {
    /* In the ledger: */
    char *ref;       /* "" while HEAD has named no branch; NULL if the view keeps to none. */
    char *tip;       /* Its commit at the last refresh; "" before the first. */
    gint64 since_ns; /* When the session came to this branch. */
    gboolean away;

    char *judged;   /* The user's HEAD at the last refresh. */
    gint64 seen_ns; /* What the user changed before then is in the view, or pinned. */
    guint epoch;    /* Of the watch, at that time. */
    gboolean displaced;
    int originals; /* The folder of pins_real_root(); or -1. */
};

/* branch-follow.c */

void branch_load(Workspace *ws); /* Also after a rollback. */
void branch_free(SessionBranch *branch);
/* Saves a new branch, commit or `away` in the ledger. */
void branch_set(Workspace *ws, const char *ref, const char *tip, gboolean away);
/* A part of each refresh, before the entries are merged. */
gboolean branch_follow(Workspace *ws, DormantNews *news, GError **error);
/* The commit of the session's branch if the user is away at this moment; else NULL. */
char *branch_tip_if_away(Workspace *ws);
/* Whether pins hold for the repository as it is now, in a workspace that was opened to peek. */
gboolean branch_is_as_pinned(Workspace *ws);
/* `edits` come from select_edits() while the user is away. This brings the session here, and makes
 * them edits of the user's files. Those that do not merge become conflicts in `outcome`. */
gboolean branch_bring_edits(Workspace *ws, const Selection *selection, GPtrArray *edits,
                            Outcome *outcome, GError **error);

/* pins.c */

/* Pins what has come to differ from `tip`. `head` is the user's commit, or NULL before their first.
 * An error of git's is BELAY_ERROR_FAILED. */
gboolean pins_update(Workspace *ws, const char *tip, const char *head, DormantNews *news,
                     GError **error);
void pins_release(Workspace *ws);         /* The next merge reads those paths from the real tree. */
void pins_renew_git_state(Workspace *ws); /* The next update pins HEAD and the index again. */
/* The version of a file in `tip`, as a checkout would write it. */
gboolean pins_committed(Workspace *ws, const char *tip, const char *path, Version *version);
/* A root descriptor, borrowed, under which `path` is what the pending change starts from: the real
 * tree's, unless the path is pinned. -1 if there is no such file. */
int pins_real_root(const Workspace *ws, const char *path);
/* Notes that the view holds uncommitted work of the user's at this pinned path; and such a
 * path, or NULL. */
void pins_note_uncommitted(Workspace *ws, const char *path);
char *pins_uncommitted(Workspace *ws);

/* pin-layer.c */

/* Whether the view has the pinned version of this path, with no change of the agent's. */
gboolean pin_layer_shows(const LedgerEntry *entry);
/* Gives an overlay its layer of pins while the user is away, and takes it away afterwards. */
gboolean pin_layer_open(Workspace *ws, GError **error);
/* Call it before the due ones of the sorted `entries` are written to the agent's layer. */
gboolean pin_layer_write(Workspace *ws, const GPtrArray *entries, GError **error);
/* Lets an overlay's layer of pins show at `path`. */
gboolean pin_layer_uncover(Workspace *ws, const char *path);

/* branch-commit.c */

gboolean branch_is_being_rebased(const Workspace *ws, const char *ref); /* In any worktree. */
/* Pins the entry at `path` to `to`: what the view is a change to moves, and what it shows stays. */
gboolean branch_move_base(Workspace *ws, const char *path, const Version *to, GError **error);
/* Whether these edits of one review are a commit on a branch; and taking that back, which ends. */
gboolean branch_commit_made(Workspace *ws, const GPtrArray *edits);
gboolean branch_commit_take_back(Workspace *ws, const GPtrArray *edits, GError **error);

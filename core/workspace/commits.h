/* The agent's commits as a result: listing them, and taking them into the user's repository.
 * docs/git.md has the rules, and the fields of a listing. One thread at a time. */
#pragma once
#include "core/base/json.h"
#include "core/workspace/workspace.h"

/* What waits, as of one moment. */
typedef struct Commits Commits;

/* It refreshes first, unless the agent has left the refs alone, and then it costs nothing. */
Commits *workspace_commits(Workspace *ws, GError **error);
/* As of the session's last record, like workspace_peek(). NULL if it has none. */
Commits *workspace_peek_commits(const Project *project, const char *folder,
                                const Settings *settings);
void commits_free(Commits *commits);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Commits, commits_free)

/* Whether there is a moved ref to answer for. The second is TRUE if it cannot tell. */
gboolean commits_are_waiting(const Commits *commits);
gboolean workspace_has_commits(Workspace *ws);
/* Words for all that a reject would undo; NULL if that is nothing. It is more than can be taken:
 * also commits on no branch, and a rebase or the like that the view is in the middle of. */
char *commits_name_all(const Commits *commits);
/* Borrowed. NULL when there is nothing at all to say. */
const cJSON *commits_listing(const Commits *commits);
/* Whether the agent is in the middle of a rebase, a merge or the like. */
gboolean commits_are_unfinished(const Commits *commits);
/* The diff of a row of the listing, from 0. */
Change *commits_row_change(const Commits *commits, guint number, GError **error);

/* Each of these does all or nothing, and returns sentences for the person. `id` is that of the
 * listing that was shown: if it is no longer the one, the error is BELAY_ERROR_CONFLICT. */

char *workspace_take_commits(Workspace *ws, const char *id, GError **error);
/* The view's branches become the user's again, and what its git is in the middle of is given up.
 * Its files stay as they are. */
char *workspace_reject_commits(Workspace *ws, const char *id, GError **error);
/* Whether the last accept or reject was one of those two. workspace_take_back() is for others. */
gboolean workspace_last_answered_commits(Workspace *ws);
char *workspace_take_back_commits(Workspace *ws, GError **error);

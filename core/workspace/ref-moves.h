/* Which branches and tags the agent has moved in the view, and from where.
 *
 * The view's .git says where a ref is, but not where the user's was when the agent first moved it,
 * and it is cleared when the user's HEAD moves. So the ledger keeps a record, as JSON:
 *
 *     moves    A list of { ref, from, to, aside }. `from` is missing for a new ref, and `to` for a
 *              deleted one. `aside` marks a move that the view no longer holds. The ref "HEAD" is a
 *              move from one detached HEAD to another.
 *     head     The view's branch, or its commit if it is on none. Missing if that is the user's.
 *     fetched  The tips of what the agent fetched, which are other people's commits.
 *     busy     The merge or rebase that the view is in the middle of.
 *     unnamed  How many new commits only a detached HEAD leads to.
 *     problem  Why the view's refs cannot be read.
 *
 * The objects of each `to` are in quarantine. */
#pragma once
#include "core/workspace/quarantine.h"

cJSON *ref_moves_load(Workspace *ws);
void ref_moves_save(Workspace *ws, const cJSON *record);
/* The move of `ref` in a list of moves; or NULL. */
cJSON *ref_moves_find(const cJSON *moves, const char *ref);

/* Brings the record up to date with the entries; it commits nothing. It starts git only if the
 * view's refs have changed. A failure becomes the record's `problem`. */
void ref_moves_follow_view(Workspace *ws);
/* Call it before the view loses its refs. Returns words that name their tips, or "". */
char *ref_moves_set_aside(Workspace *ws);

/* The refs of a repository, as { NAME: { id, worktree } }. `worktree` is where a branch is checked
 * out. "HEAD" is among them if it is detached. */
cJSON *ref_moves_read_refs(const Quarantine *quarantine, GError **error);
const char *ref_moves_id(const cJSON *refs, const char *ref); /* NULL if it is not there. */

/* What git is in the middle of: "a rebase", say; or NULL. `has` says whether a name is in the git
 * folder. */
const char *ref_moves_operation(gboolean (*has)(const char *name, gconstpointer data),
                                gconstpointer data);

typedef struct {
    guint old_mode, new_mode;
    char *old_id, *new_id; /* NULL on a side that lacks the path. */
    char *path;
} TreeChange;

#define MODE_SUBMODULE 0160000

/* What differs between two commits, either of which may be NULL. Each is a TreeChange. */
GPtrArray *ref_moves_changes(const Quarantine *quarantine, const char *from, const char *to,
                             GError **error);
/* The submodules whose commit one of the new commits of `tips` sets, as { PATH: [ID] }. */
cJSON *ref_moves_submodules(const Quarantine *quarantine, const GString *tips);
/* Each `to` on a line. */
GString *ref_moves_tips(const cJSON *moves);

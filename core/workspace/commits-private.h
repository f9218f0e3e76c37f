/* What the files named commits-*.c share. */
#pragma once
#include "core/workspace/commits.h"
#include "core/workspace/ref-moves.h"

#define SHORT_ID "%.7s"

struct Commits {
    Workspace *ws;
    gboolean owns_ws;       /* It was opened only to peek. */
    cJSON *record;          /* See ref-moves.h. */
    cJSON *moves;           /* Those of the record that the user's repository lacks. */
    char *head;             /* The ref that the user's files follow: a branch, or "HEAD". */
    char *own;              /* The session's: the same, unless the user is away. */
    Quarantine *quarantine; /* NULL, like `refs`, if the record has no move. */
    cJSON *refs;            /* The user's, by ref_moves_read_refs(). */
    cJSON *listing;
};

/* commits-list.c */

/* As the entries are, without a refresh. */
Commits *commits_open(Workspace *ws, GError **error);
/* Also reads the user's refs if the agent has moved none. */
gboolean commits_read_refs(Commits *commits, GError **error);
/* The part of commits_name_all() that no ref holds; or NULL. */
char *commits_name_loose(const Commits *commits);
/* "main" for "refs/heads/main". */
const char *commits_ref_name(const char *ref);
/* Why the user's git is in no state for `ref` to move; or NULL. `expected` is where it must be. */
char *commits_find_obstacle(const Commits *commits, const char *ref, const char *expected);

/* commits-rows.c */

/* The `rows`, `summary` and `remade` of the listing with that id. They take a dozen runs of git, so
 * the workspace keeps the last, from which they are borrowed. */
const cJSON *commits_rows(const Commits *commits, const char *id, GError **error);
gboolean commits_have_same_files(const Quarantine *quarantine, const char *a, const char *b);

typedef struct {
    const char *id, *tree, *parents; /* Those have spaces between them. */
    const char *author, *author_email, *author_date;
    const char *committer, *committer_email;
    const char *message;
} LoggedCommit;

typedef struct {
    GPtrArray *parts;
    GArray *commits; /* LoggedCommit, parents first. */
} CommitLog;

void commit_log_clear(CommitLog *log);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CommitLog, commit_log_clear)

typedef enum {
    LOG_ALL,
    LOG_NEW, /* Without those that the user's refs lead to. */
    LOG_OWN, /* Nor those that the agent fetched. */
} LogScope;

/* `revisions` has one on each line. */
gboolean commits_log(const Commits *commits, const GString *revisions, LogScope scope,
                     CommitLog *log, GError **error);

/* commits-answer.c */

/* Under which the ledger keeps the fact of the answer with that batch. The caller frees it. */
char *commits_fact_name(gint64 batch);
/* Whether an answer takes this file of git's out of the view. `with_head` also takes HEAD, the
 * index and any unfinished operation. */
gboolean commits_answer_covers(const LedgerEntry *entry, gboolean with_head);
/* Call it once `steps` (see take-steps.h) have run. */
void commits_refresh_index(const Commits *commits, const cJSON *steps);

/* commits-diff.c */

/* `folder` goes before each path. */
Change *commits_compare(const Quarantine *quarantine, const char *folder, const char *from,
                        const char *to, GError **error);

/* A commit's message and patch as { NAME: TEXT }, without the line numbers and ids that a rebase
 * changes. Returns those of the commits on the lines of `ids`, as { ID: that }. */
cJSON *commits_patches(const Commits *commits, const GString *ids, GError **error);

/* commits-sign.c */

/* Why taking would make the agent's commits again, as a sentence; NULL if it would not. */
char *commits_why_remade(const Commits *commits);
/* Does so, in the user's repository, which has their objects by now. Returns { OLD ID: NEW ID } for
 * each commit and tag that was made again. */
cJSON *commits_remake(const Commits *commits, GError **error);

/* commits-checkout.c: what a move of the checked-out branch means for the user's files and index.
 */

/* `changes` are by ref_moves_changes(), and `index` by take_steps_read_index(). Each of the result
 * is a LedgerEdit for apply_edits(). `settled` gets the paths whose real file then is as in `to`.
 */
GPtrArray *commits_plan_files(Workspace *ws, const char *from, const char *to,
                              const GPtrArray *changes, GHashTable *index, GHashTable *settled,
                              GError **error);
/* For a session that goes from the commit `from` to `to` without the user: a LedgerEdit for each
 * file that differs, with only `after.work` set. */
GPtrArray *commits_plan_bases(Workspace *ws, const Quarantine *quarantine, const char *from,
                              const char *to, GError **error);
/* Adds to the `index` of take-steps.h. */
gboolean commits_plan_index(Workspace *ws, const Checkout *checkout, const GPtrArray *changes,
                            GHashTable *index, cJSON *steps, GError **error);

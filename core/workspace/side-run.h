/* Runs of checks on other content than an accept would give, to learn what a result is worth. They
 * are no evidence, and leave nothing behind: not in the view, a later check or a cache. */
#pragma once
#include "core/workspace/laid-files.h"
#include "core/workspace/workspace.h"

typedef struct {
    const Command *commands; /* Run in order, each on what those before it built. */
    guint count;
    gboolean stops_at_failure;
    gboolean from_start; /* On the real tree alone; else on what an accept would give. */
    LaidFiles *laid;     /* Or NULL. */
} SideRun;

typedef struct {
    GPtrArray *results; /* CommandResult, of those that ran. Any end but an exit is the last. */
    char *revision;     /* The view's, when it began. */
    char *moved;        /* What the user changed meanwhile, so that it proves nothing; or NULL. */
} SideOutcome;

void side_outcome_free(SideOutcome *outcome);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SideOutcome, side_outcome_free)

/* As for any command, an error means that it did not run. */
SideOutcome *workspace_side_run(Workspace *ws, const SideRun *run, Cancel *cancel, GError **error);

/* A folder that is empty when a side run begins, and keeps what its commands put there until the
 * next. The first gives its path for belay, and the second for those commands. */
char *workspace_outbox(const Workspace *ws);
char *workspace_outbox_for_commands(const Workspace *ws);

/* These two tell of the real tree's source as of the last workspace_revision(). */

char *workspace_start_revision(const Workspace *ws);   /* The revision with nothing pending. */
GPtrArray *workspace_start_files(const Workspace *ws); /* Sorted paths. */

/* Whether [workspace] test_files names this path from the root, or it is a script of the checks. */
gboolean workspace_is_test(const Workspace *ws, const char *path);
gboolean workspace_runs_a_check(const Workspace *ws, const char *path); /* Only the second. */
/* A regular file of the real tree, and its mode as git has it; NULL for all else. */
GBytes *workspace_read_start(const Workspace *ws, const char *path, gsize max_bytes, guint *mode);

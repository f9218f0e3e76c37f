/* Running a check on what the user would have after accepting everything and installing. */
#pragma once
#include "core/workspace/laid-files.h"
#include "core/workspace/workspace.h"

typedef struct {
    const Command *command;
    /* Paths for which the check gets the user's versions; or NULL. */
    const GPtrArray *restore;
    /* It follows another check of the same list, and may use what that one built. */
    gboolean follows;
    /* Files for this check alone; or NULL. Neither they nor what it builds reach a cache or a later
     * check, which then also lacks what earlier ones built. */
    LaidFiles *laid;
    /* Background jobs are stopped until the next step, so that it can hand them nothing. */
    gboolean alone;
} CheckRequest;

typedef struct {
    CommandResult *result;
    char *revision; /* What it ran on, which the user's edits may have made a newer one. */
    /* For a failure: what the view has that the check did not get, in a few words; or NULL. */
    char *lacked;
    /* For a pass: why it may not hold for the real tree, as a clause; or NULL. */
    char *doubt;
    char *advice;   /* Sentences for the model on either of the two; or NULL. */
    gint64 warm_ms; /* What a run on an earlier check's build took, before this one; or 0. */
} CheckOutcome;

void check_outcome_free(CheckOutcome *outcome);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CheckOutcome, check_outcome_free)

/* Call it when a check is likely to come. It returns at once, and has the files of a project that
 * was never checked read in the background. */
void workspace_read_ahead(Workspace *ws);
/* Call it before asking for the revision that checks will run on. It starts the watch that they
 * need, without which the tree is walked once more. */
void workspace_expect_checks(Workspace *ws);
/* The command may run several times: to confirm a pass, because the real tree moved, and to find
 * the cause of a failure. As for any command, an error means that it did not run. */
CheckOutcome *workspace_check(Workspace *ws, const CheckRequest *request, Cancel *cancel,
                              GError **error);

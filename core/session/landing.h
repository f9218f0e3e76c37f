/* Landing: an accept that applies a change only if it passes on the tree as that would then be.
 * docs/many.md tells it from the user's side. All need the view. */
#pragma once
#include "core/agent/actor.h"
#include "core/plan/evidence.h"

/* How the pending change stands on the user's files as they are now. */
typedef struct {
    Verdict verdict;   /* A conflict counts as VERDICT_FAILED. */
    char *why;         /* For the person. */
    GString *feedback; /* For the model, after a failure. */
    gboolean ran;      /* The checks were run for this, and not only looked up. */
} Standing;

void standing_clear(Standing *standing);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Standing, standing_clear)
gboolean standing_allows_accept(const Standing *standing);

/* Merges the user's files into the view, and runs the checks unless they have passed on exactly
 * that content. With `again` it runs them even then. */
gboolean landing_judge(Agent *agent, gboolean again, Standing *standing, GError **error);

typedef struct {
    gboolean again; /* As for landing_judge(). */
    /* Whether the person still wants what is now pending. Asked before the checks, and again under
     * the lock just before it is applied. NULL takes anything. */
    gboolean (*is_wanted)(gpointer data, const Change *change, GError **error);
    gpointer data;
    GString *said; /* As for review_accept(). */
    cJSON *done;
} Landing;

/* Applies all of the change or none of it. TRUE means only that `standing` is known: the change was
 * applied if that allows it. */
gboolean landing_accept(Agent *agent, const Landing *landing, Standing *standing, GError **error);

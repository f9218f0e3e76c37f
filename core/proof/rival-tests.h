/* How the pending change does on the tests that another attempt at the same task wrote. The runs
 * are no evidence, and leave nothing behind. Needs the view. */
#pragma once
#include "core/agent/actor.h"

typedef struct {
    guint files;         /* Test files that `rival` adds or changes. 0: there was nothing to run. */
    guint failed;        /* Their tests that do not pass; where that is not known, whole files. */
    gboolean is_unknown; /* A run did not start, or did not end by itself. */
} RivalTests;

/* Lays those files over the view and runs the user's checks. Fails only when it is interrupted. */
gboolean rival_tests_run(Agent *agent, const Change *rival, RivalTests *result, GError **error);

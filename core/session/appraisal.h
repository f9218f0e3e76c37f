/* What a try says of itself when it is to be ranked:
 *
 *     "status", "reason"   as its turn ended, unless its checks now say otherwise
 *     "checks", "passed"   how many the user has set, and how many of them pass
 *     "rivals"             for each that wrote tests: "session", "failed" (tests) and "unknown"
 *     "not_compared"       why those were not run, if they were not
 *     "proof"              its "proof" event, if there is one for this content
 *     "commits"            the summary of those that wait, if any do
 *     "files", "added", "removed", and "source_lines", which leaves out the tests
 */
#pragma once
#include "core/agent/actor.h"

/* Checks the change again if the user's files have moved. If it passes, it is then run on the new
 * tests of `rivals`, which are ids of sessions. Needs the view. */
cJSON *appraisal_make(Agent *agent, char *const *rivals, GError **error);
/* Without any run. `change` and `status` are as they stand. Needs the view. */
cJSON *appraisal_describe(Agent *agent, const Change *change, const char *status,
                          const char *reason);
/* Whether a try that ended so has a change which is worth comparing. */
gboolean appraisal_counts_as_done(const char *status);

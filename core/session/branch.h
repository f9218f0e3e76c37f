/* What the person is told and asked when the session's branch is not the one that they have checked
 * out. See core/workspace/branch.h. All need the view. */
#pragma once
#include "core/agent/actor.h"

/* Notes any change of branch between two steps. The work goes on, unless the view could not stay on
 * its branch while changes are pending: that is BELAY_ERROR_WAITING. */
gboolean branch_follow_user(Agent *agent, GError **error);
/* If changes are pending while the user is away, sentences on what they can do; else NULL. */
char *branch_why_waiting(Agent *agent);

/* Like review_accept(), but as a commit on the branch `name`. */
gboolean branch_accept_onto(Agent *agent, const Selection *selection, const char *name,
                            const char *message, GString *said, GError **error);

/* The view as the agent keeps track of it: its revision, what is pending, and what the checks prove
 * of that. All but the getters need the view, and let go of the session's lock meanwhile. */
#pragma once
#include "core/agent/actor.h"
#include "core/plan/evidence.h"
#include "core/workspace/commits.h"

AgentView *agent_view_new(void);
void agent_view_free(AgentView *view);

/* Merges the user's edits into the view, and passes on what the workspace has to say. */
gboolean agent_view_refresh(Agent *agent, GError **error);
void agent_view_pass_notices(Agent *agent);
/* The part of that which names newly refused hosts to the person. Needs no view. */
void agent_view_pass_refusals(Agent *agent);

Change *agent_view_change(Agent *agent, GError **error);
Commits *agent_view_commits(Agent *agent, GError **error);
/* The listing of those, as screens get it. Borrowed until the next call of any function here. */
const cJSON *agent_view_list_commits(Agent *agent);
/* Looks at the whole view. The result is borrowed until the next call of any function here. */
const char *agent_view_revision(Agent *agent, GError **error);
/* What that last found; NULL once the view may have moved. Needs no view. */
const char *agent_view_known_revision(const AgentView *view);
/* If the card has a check, gets the first revision ready in the background. */
void agent_view_read_ahead(Agent *agent);
/* workspace_last_record() as of the last agent_view_publish(). Needs no view. */
gint64 agent_view_known_record(const AgentView *view);
/* workspace_branch_left() when notices were last passed on. Needs no view. */
const char *agent_view_branch_left(const AgentView *view);
/* What the checks prove of the view as it is now. */
Verdict agent_view_verdict(Agent *agent, const Change *change, char **why);

/* Stores what changed in the view as part of `step`, and sets the fields of `result` (may be
 * NULL) for it. */
Effect *agent_view_record(Agent *agent, gint64 step, cJSON *result, GError **error);

/* Call it when the view may have moved: it tells the screens. Without `exact` it does not look at
 * the whole view, and takes a new change as a new revision. */
void agent_view_publish(Agent *agent, gboolean exact);
/* Sends a "change" event, whether or not a screen is there. Needs no view. */
void agent_view_announce_take(Agent *agent, Change *change);

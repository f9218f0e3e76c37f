/* A session's place is chosen once. The journal keeps it, also for a fork or a successor. */
#pragma once
#include "core/agent/agent.h"

/* For an agent whose state is loaded; `parent` is the session that a new one takes over, or NULL.
 * An option that names another place for a session that has one is BELAY_ERROR_USAGE. */
Place *kept_place_choose(const Agent *agent, const State *parent, GPtrArray *warnings,
                         GError **error);
/* Pulls the image or connects, if that is still to do. Needs the view. */
gboolean kept_place_start(Agent *agent, GError **error);
/* Before a turn: starts the place, and runs its setup in the view if that is due. A setup gets no
 * more network than any command, and one that fails is left to the model, whose commands can ask.
 */
gboolean kept_place_prepare(Agent *agent, GError **error);
/* Whether it is another machine, and the user has not agreed to upload the project there. */
gboolean kept_place_needs_consent(const Agent *agent);
/* Removes the copy that another session has on a remote, if that answers. Call it before the
 * session's layer is removed or moved, with its lock held. It lets go of the agent's lock
 * meanwhile. */
void kept_place_vacate(Agent *agent, const char *session);
/* For SandboxSpec, with an Agent as its data. Any thread. */
void kept_place_tell_progress(gpointer agent, const char *text);

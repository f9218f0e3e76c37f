/* A session that begins from another's handoff, and takes over its layer. For opening a session. */
#pragma once
#include "core/agent/actor.h"

/* The state of the session that `wanted` names, unless another belay holds that. */
State *handoff_load_parent(Agent *agent, const char *wanted, GError **error);
/* Moves the parent's layer to a session that has none yet. Safe to repeat after a kill. */
gboolean handoff_take_layer(Agent *agent, GError **error);
/* Carries over the card, the plan, the goal and unsent messages, and gives the model the handoff.
 */
gboolean handoff_inherit(Agent *agent, const State *parent, GError **error);

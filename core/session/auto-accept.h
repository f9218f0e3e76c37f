/* --accept: the change of a turn that has ended well goes into the user's files. */
#pragma once
#include "core/session/ending.h"

/* It lands as landing.h says, or `ending` gets why not, and `feedback` what another attempt could
 * mend. Nothing happens after a bad ending, or while the user is on another branch. FALSE when it
 * is interrupted. Needs the view. */
gboolean auto_accept(Agent *agent, gboolean converses, Ending *ending, GString *feedback,
                     GError **error);

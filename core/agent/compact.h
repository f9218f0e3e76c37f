/* Keeps an actor's requests inside its model's window. Between compactions a request only grows
 * at its end, so that the server's prompt cache holds. A compaction goes down to well under the
 * limit, so that it is rare. */
#pragma once
#include "core/agent/actor.h"

/* Builds the pinned part if there is none. If the request would pass the limit, or the person has
 * asked, it hides old output, and where that is not enough drops old steps for a summary. */
gboolean compact_to_fit(Actor *actor, GError **error);

/* Waiting for a while, unless told to stop. Any thread. */
#pragma once
#include "core/base/cancel.h"

/* Ends early once `skip`, which may be NULL, is raised. Fails only with BELAY_ERROR_CANCELLED. */
gboolean pause_for(gint64 wait_ms, const Cancel *skip, const Cancel *cancel, GError **error);

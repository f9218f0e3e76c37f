/* When, and how often, a request that failed is sent again. */
#pragma once
#include "core/model/failure.h"

/* The shortest that retry_wait() waits, if it does. */
gint64 retry_least_wait_ms(const Failure *failure, int attempt);
/* Waits before the attempt after `attempt`, which counts from 1. If there is to be none, fails
 * with the failure's own error; else only with BELAY_ERROR_CANCELLED. */
gboolean retry_wait(const Settings *settings, const Provider *provider, const Failure *failure,
                    int attempt, const ModelListener *listener, Cancel *cancel, GError **error);

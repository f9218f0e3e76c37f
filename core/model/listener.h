/* Talking to a ModelListener, which may be NULL, and waiting without going deaf to it. */
#pragma once
#include "core/model/model.h"
#include "core/net/http.h"

void listener_notice(const ModelListener *listener, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Has the transfer serve the listener's `wake_fd`. */
void listener_attend(const ModelListener *listener, HttpRequest *request);
/* Fails only with BELAY_ERROR_CANCELLED. */
gboolean listener_wait(const ModelListener *listener, gint64 wait_ms, Cancel *cancel,
                       GError **error);

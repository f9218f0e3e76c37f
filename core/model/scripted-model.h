/* The scripted model of `belay demo`: see model_open_script(). */
#pragma once
#include "core/model/listener.h"
#include "core/model/request.h"

/* Streams one step of the script. Past its end, and for a request with no tools, `step` is NULL. */
ModelReply *scripted_model_play(const cJSON *step, const ModelRequest *request,
                                const ModelListener *listener, Cancel *cancel, GError **error);

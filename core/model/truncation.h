/* Noticing that a server dropped part of a request in silence, as Ollama does with what exceeds
 * its window. The only sign is that it counts fewer tokens than were sent. */
#pragma once
#include "core/model/request.h"

/* The previous request of a Model. Starts zeroed. */
typedef struct {
    gint64 bytes, digits, tokens;
} RequestSize;

/* The server's window if it cut this request, else 0. `cuts_at` is the window of a server that is
 * known to cut, else 0. */
gint64 truncation_find(RequestSize *last, const ModelRequest *request, const Usage *usage,
                       gint64 cuts_at);

/* Events as plain text, for `belay show trace` and the progress of `belay run`. */
#pragma once
#include "core/base/json.h"

/* A line without its newline; NULL for an event that says nothing to a person. With `whole`, it
 * runs on over the event's input, output, time and tokens. */
char *event_sentence(const cJSON *event, gboolean whole);

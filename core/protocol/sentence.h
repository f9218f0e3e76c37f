/* Events in words, from one table. The caller frees each text. */
#pragma once
#include "core/base/json.h"

/* For `belay show trace` and `belay run`: a line without its newline; NULL for an event that says
 * nothing to a person. With `whole`, it runs on over the event's input, output, time and tokens. */
char *event_sentence(const cJSON *event, gboolean whole);

/* For the Trace pane, and for an editor's chat. NULL for an event that has no words there. Control
 * characters are left as they are. */
char *event_trace_text(const cJSON *event);
char *event_chat_text(const cJSON *event);

/* Whether a "user" event is belay's own: a change that no longer passes goes back as a review. */
gboolean event_is_sent_back(const cJSON *event);

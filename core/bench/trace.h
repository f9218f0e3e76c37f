/* Reading a trace: an array of a session's journalled events. */
#pragma once
#include "core/base/json.h"

gboolean trace_is(const cJSON *event, const char *type);
/* NULL when there is no such event. */
const cJSON *trace_first(const cJSON *trace, const char *type);
const cJSON *trace_last(const cJSON *trace, const char *type);

/* Whether the last turn ended in some way other than "verified". */
gboolean trace_has_failed(const cJSON *trace);
/* A check of the user's, other than a sentence, that failed the last time that it ran. */
const cJSON *trace_failing_check(const cJSON *trace);

void tally(cJSON *figures, const char *key, double amount); /* Adds to the number there. */
/* Sets model, steps, calls, malformed_calls, input_tokens, cached_tokens, output_tokens, ms,
 * recovery_ms and, if every reply had a price, cost. */
void trace_measure(const cJSON *trace, cJSON *result);

#include "core/bench/trace.h"

gboolean trace_is(const cJSON *event, const char *type)
{
    return json_is(event, "type", type);
}

const cJSON *trace_first(const cJSON *trace, const char *type)
{
    const cJSON *event;

    cJSON_ArrayForEach (event, trace)
        if (trace_is(event, type))
            return event;
    return NULL;
}

const cJSON *trace_last(const cJSON *trace, const char *type)
{
    const cJSON *event, *last = NULL;

    cJSON_ArrayForEach (event, trace)
        if (trace_is(event, type) && !json_get(event, "worker"))
            last = event;
    return last;
}

gboolean trace_has_failed(const cJSON *trace)
{
    return !json_is(trace_last(trace, "end"), "status", "verified");
}

/* Whether the event is the result of a call that no tool could take. */
static gboolean trace_is_malformed(const cJSON *event)
{
    return trace_is(event, "result") &&
           (json_is(event, "error", "malformed") || json_is(event, "error", "unknown_tool"));
}

const cJSON *trace_failing_check(const cJSON *trace)
{
    g_autoptr(GHashTable) failing = g_hash_table_new(g_str_hash, g_str_equal);
    const cJSON *event;

    cJSON_ArrayForEach (event, trace) {
        if (!trace_is(event, "check") || !json_is(event, "by", "user") ||
            json_is(event, "kind", "sentence"))
            continue;
        g_hash_table_insert(failing, (char *)json_string(event, "command", ""),
                            json_true(event, "ok") ? NULL : (cJSON *)event);
    }
    cJSON_ArrayForEach (event, trace)
        if (g_hash_table_lookup(failing, json_string(event, "command", "")) == event)
            return event;
    return NULL;
}

void tally(cJSON *figures, const char *key, double amount)
{
    json_set_number(figures, key, json_number(figures, key, 0) + amount);
}

/* From the first event of that type to the end of the turn. */
static double ms_since(const cJSON *trace, const char *type)
{
    double end = json_number(trace_last(trace, "end"), "time", 0);

    return MAX(0, end - json_number(trace_first(trace, type), "time", end));
}

void trace_measure(const cJSON *trace, cJSON *result)
{
    gboolean priced = TRUE;
    const cJSON *event;

    json_set_string(result, "model", json_string(trace_first(trace, "model"), "model", "unknown"));
    cJSON_ArrayForEach (event, trace) {
        const cJSON *usage = json_get(event, "usage");
        tally(result, "steps", trace_is(event, "reply"));
        tally(result, "calls", trace_is(event, "result"));
        tally(result, "malformed_calls", trace_is_malformed(event));
        tally(result, "input_tokens", json_number(usage, "input", 0));
        tally(result, "cached_tokens", json_number(usage, "cached", 0));
        tally(result, "output_tokens", json_number(usage, "output", 0));
        tally(result, "cost", json_number(usage, "cost", 0));
        priced &= !trace_is(event, "reply") || json_get(usage, "cost");
    }
    if (!priced || !trace_first(trace, "reply"))
        cJSON_DeleteItemFromObjectCaseSensitive(result, "cost");
    json_set_number(result, "ms", ms_since(trace, "user"));
    json_set_number(result, "recovery_ms", ms_since(trace, "attempt"));
}

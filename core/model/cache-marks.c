#include "core/model/cache-marks.h"

/* Writing to the cache costs extra, so it is only for a conversation that goes on. */
static gboolean are_wanted(const WireTarget *target, const ModelRequest *request)
{
    return target->is_claude && target->quirks & QUIRK_CACHE_CONTROL &&
           target->cache_life != CACHE_OFF && (request->cache_key || request->tool_count);
}

gboolean cache_marks_last_an_hour(const WireTarget *target, const ModelRequest *request)
{
    return are_wanted(target, request) && !(target->quirks & QUIRK_NO_LONG_CACHE) &&
           (target->cache_life == CACHE_HOUR ||
            (target->cache_life == CACHE_AS_NEEDED && request->may_pause));
}

cJSON *cache_mark_new(const WireTarget *target, const ModelRequest *request)
{
    if (!are_wanted(target, request))
        return NULL;
    cJSON *mark = json_typed("ephemeral");
    json_set_string(mark, "ttl", cache_marks_last_an_hour(target, request) ? "1h" : NULL);
    return mark;
}

cJSON *cache_marks_last_values(const WireTarget *target, const ModelRequest *request,
                               const GString *values)
{
    if (!are_wanted(target, request) || !(target->quirks & QUIRK_CACHE_ON_BLOCKS) || !values->len)
        return NULL;
    g_autofree char *array = g_strconcat("[", values->str, "]", NULL);
    return json_parse(array, -1, NULL);
}

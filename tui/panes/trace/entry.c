#include "tui/panes/trace/entry.h"

#include "core/base/text.h"

void trace_entry_free(TraceEntry *entry)
{
    g_free(entry->subject);
    g_free(entry->summary);
    g_free(entry->input);
    g_free(entry->body);
    g_free(entry->ref);
    g_strfreev(entry->changed);
    g_strfreev(entry->deleted);
    g_free(entry->usage);
    g_free(entry);
}

gboolean entry_has_status(const TraceEntry *entry, const char *status)
{
    return g_strcmp0(entry->status, status) == 0;
}

void entry_set_body(TraceEntry *entry, const char *text)
{
    g_free(entry->body);
    entry->body = text_is_blank(text) ? NULL : g_strdup(text);
}

static char **paths_of(const cJSON *event, const char *key)
{
    return cJSON_GetArraySize(json_get(event, key)) > 0 ? json_strv(event, key) : NULL;
}

void entry_set_paths(TraceEntry *entry, const cJSON *event)
{
    entry->changed = paths_of(event, "changed");
    entry->deleted = paths_of(event, "deleted");
}

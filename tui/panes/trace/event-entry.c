#include "tui/panes/trace/event-entry.h"

#include "core/protocol/proof-words.h"
#include "core/protocol/sentence.h"

static void finish_user(TraceEntry *entry, const cJSON *event)
{
    const char *own = "[belay] ", *text = json_string(event, "text", "");
    int images = cJSON_GetArraySize(json_get(event, "images"));

    if (event_is_sent_back(event)) {
        entry->label = "belay";
        entry_set_body(entry, text + strlen(own));
    }
    if (images > 0)
        entry->summary = g_strdup_printf("with %d image%s", images, images == 1 ? "" : "s");
}

static void finish_notice(TraceEntry *entry, const cJSON *event)
{
    if (!json_is(event, "level", "info"))
        entry->status = json_is(event, "level", "warning") ? "warning" : "error";
}

static void finish_worker_start(TraceEntry *entry, const cJSON *event)
{
    entry->worker = g_intern_string(json_string(event, "name", NULL));
}

static void finish_worker_end(TraceEntry *entry, const cJSON *event)
{
    finish_worker_start(entry, event);
    entry->status = json_true(event, "ok") ? "done" : "failed";
    entry_set_paths(entry, event);
}

static void finish_end(TraceEntry *entry, const cJSON *event)
{
    entry->label = entry->status =
        g_intern_string(json_true(event, "ranked") ? "ranked" : json_string(event, "status", ""));
    if (!json_true(event, "ranked"))
        return;
    g_free(entry->subject);
    entry->subject =
        g_strdup_printf("the best is session %s: %s", json_string(event, "session", ""),
                        json_string(event, "status", ""));
}

/* The pane wraps the reasons itself. */
static void finish_tries(TraceEntry *entry, const cJSON *event G_GNUC_UNUSED)
{
    GString *text = g_string_new(entry->subject);

    g_string_replace(text, "\n   ", ". ", 0);
    g_free(entry->subject);
    entry->subject = g_string_free(text, FALSE);
}

static void finish_proof(TraceEntry *entry, const cJSON *event)
{
    g_autofree char *details = proof_words_details(event);
    g_autofree char *body = g_strjoin("\n", details, json_string(event, "output", NULL), NULL);

    entry_set_body(entry, *body ? body : NULL);
    entry->status = cJSON_GetArraySize(json_get(event, "lost_tests")) ? "warning" : NULL;
}

/* How each looks. Its words are in core/protocol/sentence.c. Any other event that has words for the
 * trace there is drawn as the last row says. */
static const struct {
    const char *type;
    EntryKind kind;
    const char *label, *status;
    const char *summary, *body; /* Fields of the event. */
    void (*finish)(TraceEntry *entry, const cJSON *event);
} looks[] = {
    { "user", ENTRY_USER, .label = "you", .body = "text", .finish = finish_user },
    { "note", ENTRY_NOTE, .label = "to the model", .body = "text" },
    { "notice", ENTRY_NOTICE, .finish = finish_notice },
    { "fatal", ENTRY_NOTICE, .status = "error" },
    { "retry", ENTRY_NOTICE, .label = "retry", .status = "warning" },
    { "attempt", ENTRY_EVENT, .label = "again", .status = "warning" },
    { "baseline", ENTRY_EVENT, .label = "before the change", .summary = "why", .body = "output" },
    { "proof", ENTRY_EVENT, .label = "proof:", .finish = finish_proof },
    { "model", ENTRY_EVENT, .label = "model", .summary = "why" },
    { "compaction", ENTRY_EVENT, .label = "context", .body = "summary" },
    { "worker_start", ENTRY_EVENT, .label = "starts", .summary = "role", .body = "task",
      .finish = finish_worker_start },
    { "worker_end", ENTRY_EVENT, .label = "ends", .summary = "doubt", .body = "summary",
      .finish = finish_worker_end },
    { "review", ENTRY_EVENT, .label = "you", .summary = "comment" },
    { "undo", ENTRY_EVENT, .label = "you" },
    { "tries_start", ENTRY_EVENT, .label = "tries" },
    { "tries", ENTRY_NOTICE, .label = "tries", .finish = finish_tries },
    { "mode", ENTRY_EVENT, .label = "mode" },
    { "limits", ENTRY_EVENT, .label = "you" },
    { "end", ENTRY_END, .finish = finish_end },
    { NULL, ENTRY_EVENT, .label = "belay" },
};

gboolean entry_from_event(TraceEntry *entry, const cJSON *event)
{
    gsize i = 0;

    /* These notes only repeat an entry beside them. */
    if (json_is(event, "kind", "task") || json_is(event, "kind", "shell") ||
        json_is(event, "kind", "notice"))
        return FALSE;
    if (!(entry->subject = event_trace_text(event)))
        return FALSE;
    while (looks[i].type && !json_is(event, "type", looks[i].type))
        i++;
    entry->kind = looks[i].kind;
    entry->label = looks[i].label;
    entry->status = looks[i].status;
    if (looks[i].summary)
        entry->summary = g_strdup(json_string(event, looks[i].summary, NULL));
    if (looks[i].body)
        entry_set_body(entry, json_string(event, looks[i].body, NULL));
    if (looks[i].finish)
        looks[i].finish(entry, event);
    return TRUE;
}

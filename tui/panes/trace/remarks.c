#include "tui/panes/trace/remarks.h"

#include "core/base/text.h"
#include "tui/panes/figures.h"

#define HEADLINE_CHARACTERS 200

static void set_text(Entry *entry, const char *text)
{
    entry->subject = text_headline(text, HEADLINE_CHARACTERS);
    entry_set_body(entry, text);
}

static void on_user(Entry *entry, const cJSON *event)
{
    int images = cJSON_GetArraySize(json_get(event, "images"));

    entry_set_body(entry, json_string(event, "text", NULL));
    if (images > 0)
        entry->summary = g_strdup_printf("with %d image%s", images, images == 1 ? "" : "s");
}

static void on_note(Entry *entry, const cJSON *event)
{
    set_text(entry, json_string(event, "text", ""));
}

static void on_notice(Entry *entry, const cJSON *event)
{
    if (!json_is(event, "level", "info"))
        entry->status = json_is(event, "level", "warning") ? "warning" : "error";
    entry->subject = g_strdup(json_string(event, "text", json_string(event, "error", "")));
}

static void on_retry(Entry *entry, const cJSON *event)
{
    entry->status = "warning";
    entry->subject = g_strdup_printf("%.0f of %.0f in %s: %s", json_number(event, "attempt", 0),
                                     json_number(event, "max_attempts", 0),
                                     figure_duration(json_int(event, "wait_ms", 0)).text,
                                     json_string(event, "reason", ""));
}

static void on_attempt(Entry *entry, const cJSON *event)
{
    entry->status = "warning";
    entry->subject =
        g_strdup_printf("attempt %.0f of %.0f: the failure goes back to the model",
                        json_number(event, "attempt", 0), json_number(event, "max_attempts", 0));
}

static void on_model(Entry *entry, const cJSON *event)
{
    entry->subject = g_strdup(json_string(event, "model", ""));
    entry->summary = g_strdup(json_string(event, "why", NULL));
}

static void on_compaction(Entry *entry, const cJSON *event)
{
    entry->subject = g_strdup_printf("compacted from %s to %s tokens",
                                     figure_tokens(json_int(event, "tokens_before", 0)).text,
                                     figure_tokens(json_int(event, "tokens_after", 0)).text);
    entry_set_body(entry, json_string(event, "summary", NULL));
}

static void on_worker_start(Entry *entry, const cJSON *event)
{
    entry->worker = g_intern_string(json_string(event, "name", NULL));
    entry->summary = g_strdup(json_string(event, "role", NULL));
    set_text(entry, json_string(event, "task", ""));
}

static void on_worker_end(Entry *entry, const cJSON *event)
{
    entry->worker = g_intern_string(json_string(event, "name", NULL));
    entry->status = json_true(event, "ok") ? "done" : "failed";
    entry->summary = g_strdup(json_string(event, "doubt", NULL));
    entry_set_paths(entry, event);
    set_text(entry, json_string(event, "summary", ""));
}

static void on_review(Entry *entry, const cJSON *event)
{
    static const char *const verbs[][2] = {
        { "accept", "accepted" }, { "reject", "rejected" },  { "take_back", "took back" },
        { "edit", "edited" },     { "commit", "committed" }, { "sign_off", "signed off" },
    };
    const char *verb = json_string(event, "action", "");
    g_auto(GStrv) paths = json_strv(event, "paths");
    g_autofree char *list = g_strjoinv(", ", paths);

    for (gsize i = 0; i < G_N_ELEMENTS(verbs); i++)
        if (json_is(event, "action", verbs[i][0]))
            verb = verbs[i][1];
    entry->subject = g_strconcat(verb, json_true(event, "hunk") ? " a hunk of " : " ", list, NULL);
    entry->summary = g_strdup(json_string(event, "comment", NULL));
}

static void on_undo(Entry *entry, const cJSON *event)
{
    const char *what = json_true(event, "files") ? "files and conversation" : "the conversation";

    entry->subject = g_strdup_printf("rewound %s to step %.0f",
                                     json_true(event, "conversation") ? what : "the files",
                                     json_number(event, "step", 0));
}

static void on_mode(Entry *entry, const cJSON *event)
{
    entry->subject = g_strdup(json_string(event, "mode", ""));
}

static void on_limits(Entry *entry, const cJSON *event G_GNUC_UNUSED)
{
    entry->subject = g_strdup("raised the budget");
}

static void on_end(Entry *entry, const cJSON *event)
{
    entry->label = entry->status = g_intern_string(json_string(event, "status", ""));
    entry->subject = g_strdup(json_string(event, "reason", ""));
}

static const struct {
    const char *type;
    EntryKind kind;
    const char *label;
    void (*fill)(Entry *entry, const cJSON *event);
} remarks[] = {
    { "user", ENTRY_USER, "you", on_user },
    { "note", ENTRY_EVENT, "note", on_note },
    { "notice", ENTRY_NOTICE, NULL, on_notice },
    { "fatal", ENTRY_NOTICE, NULL, on_notice },
    { "retry", ENTRY_NOTICE, "retry", on_retry },
    { "attempt", ENTRY_EVENT, "again", on_attempt },
    { "model", ENTRY_EVENT, "model", on_model },
    { "compaction", ENTRY_EVENT, "context", on_compaction },
    { "worker_start", ENTRY_EVENT, "starts", on_worker_start },
    { "worker_end", ENTRY_EVENT, "ends", on_worker_end },
    { "review", ENTRY_EVENT, "you", on_review },
    { "undo", ENTRY_EVENT, "you", on_undo },
    { "mode", ENTRY_EVENT, "mode", on_mode },
    { "limits", ENTRY_EVENT, "you", on_limits },
    { "end", ENTRY_END, NULL, on_end },
};

gboolean remark_describe(Entry *entry, const cJSON *event)
{
    const char *type = json_string(event, "type", "");

    /* These notes only repeat an entry beside them. */
    if (json_is(event, "kind", "task") || json_is(event, "kind", "shell") ||
        json_is(event, "kind", "notice"))
        return FALSE;
    for (gsize i = 0; i < G_N_ELEMENTS(remarks); i++) {
        if (g_str_equal(type, remarks[i].type)) {
            entry->kind = remarks[i].kind;
            entry->label = remarks[i].label;
            remarks[i].fill(entry, event);
            return TRUE;
        }
    }
    return FALSE;
}

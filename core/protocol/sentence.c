#include "core/protocol/sentence.h"

#include "core/base/text.h"
#include "core/protocol/figures.h"
#include "core/protocol/proof-words.h"

enum {
    LINE_CHARACTERS = 160,
    HEADLINE_CHARACTERS = 200,
};

/* In a template, {key} is the event's field, {key?YES:NO} chooses by a switch, {key|FILTER} passes
 * the field through a filter below, and what stands in [brackets] is left out when a field in it is
 * missing. Where a template is NULL, that place says nothing of the event, or draws it otherwise.
 */
typedef struct {
    const char *type;
    const char *line; /* For `belay run` and `belay show trace`. Scripts read these. */
    const char *body; /* The field that `whole` adds to the line. */
    gboolean only_whole;
    const char *trace; /* For the Trace pane, after the entry's label. */
    const char *chat;  /* For an editor's chat. */
} SentenceForm;

static const SentenceForm forms[] = {
    { "session", .line = "session {session}[ on {branch}][, from the handoff of {parent}]" },
    { "forked", .line = "{name}, forked from session {parent} after step {step}",
      .trace = "{name}, from session {parent} after step {step}" },
    { "child", .line = "{action|child}" },
    { "child_event", .line = "{event|of_child}" },
    { "tries_start", .line = "{count} tries[ from after step {from_step}][: {text}]",
      .trace = "{count}, side by side[, from after step {from_step}][: {text}]" },
    { "tries", .line = "{ranking|ranking}", .trace = "the best first\n{ranking|ranking}" },
    { "card", .line = "[checks: {checks}]" },
    { "model",
      .line = "model {model}[, window {window}]{window_guessed?. That is a guess:}[. {why}]",
      .trace = "{model}" },
    { "user", .line = "{text|sender}:", .body = "text", .only_whole = TRUE, .trace = "" },
    { "note", .line = "belay told the model ({kind}):", .body = "text", .only_whole = TRUE,
      .trace = "{text|headline}" },
    { "notice", .line = "{level}: {text}", .trace = "{text}", .chat = "{text}" },
    { "progress", .line = "{text}", .trace = "{text}", .chat = "{text}" },
    { "fatal", .trace = "{error}" },
    { "retry", .line = "retry {attempt} of {max_attempts} in {wait_ms} ms: {reason}",
      .trace = "{attempt} of {max_attempts}[ in {wait_ms|wait}]: {reason}",
      .chat = "Trying again. {reason}" },
    { "reply", .line = "step {step}: {model}, {ms} ms", .body = "text", .only_whole = TRUE },
    { "call", .line = "{step} {name}[ {subject}]" },
    { "result", .line = "  {ok?ok:failed}[: {summary}] ({ms} ms)[; changed {changed}]",
      .body = "text" },
    { "approval",
      .line =
          "gate ({kind}): {subject}[\n  {reason}][\n  at stake: {files}][\n  {warning}]"
          "[\n  `belay approve --registries` allows only these, for this project: {registries}]" },
    { "question", .line = "question: {text}[\n  choices: {choices}]" },
    { "answer", .line = "  answer: {decision}[: {text}][, with only {registries}]" },
    { "check",
      .line =
          "check by the {by}{original_tests?, with the user's own tests:}: {command}[ ({run})]: "
          "{ok?passed:failed}[ ({ms} ms)][, using {place}]",
      .body = "output" },
    { "baseline", .line = "  without the change: {result}[. {why}]", .body = "output",
      .trace = "{command}: {result}" },
    { "proof", .line = "proof: {before|proof}[\n  {why|details}]", .body = "output",
      .trace = "{before|proof}", .chat = "Proof: {before|proof}.[ {why|details}]" },
    { "attempt", .line = "attempt {attempt} of {max_attempts}",
      .trace = "attempt {attempt} of {max_attempts}: the failure goes back to the model" },
    { "fact", .line = "remembered: {fact}[ ({source})]", .only_whole = TRUE },
    { "compaction", .line = "compacted from {tokens_before} to {tokens_after} tokens",
      .body = "summary",
      .trace = "compacted from {tokens_before|tokens} to {tokens_after|tokens} tokens" },
    { "worker_start", .line = "worker {name} ({role}): {task}", .trace = "{task|headline}" },
    { "worker_end", .line = "worker {name} ended[; changed {changed}][. {doubt}]",
      .body = "summary", .trace = "{summary|headline}" },
    { "review", .line = "review: {action}[ {paths}][ {commits}][ on {branch}]",
      .trace = "{action|past}{hunk? a hunk of:}[ {paths}][ {commits}][ on {branch}]" },
    { "undo", .line = "back to step {step}{files?; files:}{conversation?; conversation:}",
      .trace = "rewound {files|rewound} to step {step}" },
    { "mode", .line = "mode {mode}", .trace = "{mode}" },
    { "by_task", .line = "{on?working:no longer working} by task",
      .trace = "{on?working:no longer working} by task" },
    { "limits", .trace = "raised the budget" },
    { "end", .line = "{status}[: {reason}]", .trace = "{reason}", .chat = "{status}.[ {reason}]" },
};

static char *as_headline(const cJSON *event, const char *key)
{
    return text_headline(json_string(event, key, ""), HEADLINE_CHARACTERS);
}

static char *as_wait(const cJSON *event, const char *key)
{
    gint64 ms = json_int(event, key, 0);

    return g_strdup(ms ? figure_duration(ms).text : "");
}

static char *as_tokens(const cJSON *event, const char *key)
{
    return g_strdup(figure_tokens(json_int(event, key, 0)).text);
}

static char *as_past(const cJSON *event, const char *key)
{
    static const char *const verbs[][2] = {
        { "accept", "accepted" }, { "reject", "rejected" },  { "take_back", "took back" },
        { "edit", "edited" },     { "commit", "committed" }, { "sign_off", "signed off" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(verbs); i++)
        if (json_is(event, key, verbs[i][0]))
            return g_strdup(verbs[i][1]);
    return g_strdup(json_string(event, key, ""));
}

static char *as_rewound(const cJSON *event, const char *key)
{
    if (!json_true(event, "conversation"))
        return g_strdup("the files");
    return g_strdup(json_true(event, key) ? "files and conversation" : "the conversation");
}

static char *as_proof(const cJSON *event, const char *key G_GNUC_UNUSED)
{
    g_autofree char *summary = proof_words_summary(event);

    /* The line's label says "proof" already. */
    return g_strdup(summary + (g_str_has_prefix(summary, "proof ") ? strlen("proof ") : 0));
}

static char *as_details(const cJSON *event, const char *key G_GNUC_UNUSED)
{
    g_autofree char *details = proof_words_details(event);
    GString *indented = g_string_new(details);

    g_string_replace(indented, "\n", "\n  ", 0);
    return g_string_free(indented, FALSE);
}

static char *as_child(const cJSON *event, const char *key)
{
    const char *name = json_string(event, "name", ""), *model = json_string(event, "model", NULL);
    const char *reason = json_string(event, "reason", NULL);

    if (json_is(event, key, "fork"))
        return g_strdup_printf("%s is session %s%s%s", name, json_string(event, "child", ""),
                               model ? ", with " : "", model ? model : "");
    if (json_is(event, key, "end"))
        return g_strdup_printf("%s: %s%s%s", name, json_string(event, "status", ""),
                               reason ? ": " : "", reason ? reason : "");
    if (json_is(event, key, "work"))
        return g_strdup_printf("%s is working", name);
    if (json_is(event, key, "answer"))
        return g_strdup_printf("%s gets the same answer", name);
    return g_strdup("");
}

static char *as_ranking(const cJSON *event, const char *key)
{
    const cJSON *ranking = json_get(event, key), *try;
    GString *text = g_string_new(NULL);
    int place = 0;

    cJSON_ArrayForEach (try, ranking) {
        const char *model = json_string(try, "model", NULL);

        g_string_append_printf(
            text, "%s%d. %s (session %s%s%s): %s%s\n   %s", place ? "\n" : "", place + 1,
            json_string(try, "name", ""), json_string(try, "session", ""), model ? ", " : "",
            model ? model : "", json_string(try, "status", ""),
            json_true(try, "dropped") ? ", and dropped" : "", json_string(try, "why", ""));
        place++;
    }
    return g_string_free(text, FALSE);
}

/* The parent has its own events for a child's gates and its end, and names its model. */
static char *as_of_child(const cJSON *event, const char *key)
{
    static const char *const told[] = { "approval", "question", "answer", "end", NULL };
    const cJSON *inner = json_get(event, key);
    gboolean is_told = g_strv_contains(told, json_string(inner, "type", "")) ||
                       (json_is(inner, "type", "model") && !json_true(inner, "window_guessed"));
    g_autofree char *line = is_told ? NULL : event_sentence(inner, FALSE);

    return line ? g_strdup_printf("(%s) %s", json_string(event, "name", ""), line) : g_strdup("");
}

gboolean event_is_sent_back(const cJSON *event)
{
    return json_true(event, "review") &&
           g_str_has_prefix(json_string(event, "text", ""), "[belay] ");
}

static char *as_sender(const cJSON *event, const char *key G_GNUC_UNUSED)
{
    return g_strdup(event_is_sent_back(event) ? "belay" : "you");
}

static const struct {
    const char *name;
    char *(*apply)(const cJSON *event, const char *key);
} filters[] = {
    { "headline", as_headline }, { "wait", as_wait },       { "tokens", as_tokens },
    { "past", as_past },         { "rewound", as_rewound }, { "proof", as_proof },
    { "details", as_details },   { "child", as_child },     { "of_child", as_of_child },
    { "ranking", as_ranking },   { "sender", as_sender },
};

static char *field_text(const cJSON *event, const char *spec)
{
    g_auto(GStrv) parts = g_strsplit_set(spec, "?:|", 3);
    const cJSON *value = json_get(event, parts[0]);

    if (parts[1] && parts[2])
        return g_strdup(parts[cJSON_IsTrue(value) ? 1 : 2]);
    for (gsize i = 0; parts[1] && i < G_N_ELEMENTS(filters); i++)
        if (g_str_equal(parts[1], filters[i].name))
            return filters[i].apply(event, parts[0]);
    if (cJSON_IsNumber(value))
        return json_print(value);
    g_auto(GStrv) items = json_strv(event, parts[0]);
    g_autofree char *list = g_strjoinv(", ", items);
    const char *text = json_string(event, parts[0], list);
    gboolean is_bulk = json_is(event, "type", "call") || cJSON_IsArray(value);
    return is_bulk ? text_headline(text, LINE_CHARACTERS) : g_strdup(text);
}

static void fill(GString *out, const char *form, const cJSON *event)
{
    gsize optional_from = 0;
    gboolean missing = FALSE;

    for (const char *at = form; *at; at++) {
        if (*at == '[') {
            optional_from = out->len;
            missing = FALSE;
        } else if (*at == ']') {
            g_string_truncate(out, missing ? optional_from : out->len);
        } else if (*at == '{') {
            g_autofree char *spec = g_strndup(at + 1, strcspn(at + 1, "}"));
            g_autofree char *text = field_text(event, spec);
            g_string_append(out, text);
            missing |= !*text;
            at += strlen(spec) + 1;
        } else {
            g_string_append_c(out, *at);
        }
    }
}

static void append_details(GString *out, const cJSON *event, const char *body_field)
{
    const cJSON *calls = json_get(event, "calls"), *call;
    const char *body =
        json_string(event, "hidden_output", body_field ? json_string(event, body_field, "") : "");
    g_autoptr(GString) indented = g_string_new(body);

    if (json_get(event, "usage"))
        fill(out, ", {input} tokens in[ ({cached} cached)], {output} out[, ${cost}]",
             json_get(event, "usage"));
    g_string_replace(indented, "\n", "\n    ", 0);
    if (!text_is_blank(body))
        g_string_append_printf(out, "\n    %s", g_strchomp(indented->str));
    cJSON_ArrayForEach (call, calls)
        fill(out, "\n    {name} {arguments}", call);
}

static const SentenceForm *form_of(const cJSON *event)
{
    static const SentenceForm none;

    for (gsize i = 0; i < G_N_ELEMENTS(forms); i++)
        if (json_is(event, "type", forms[i].type))
            return &forms[i];
    return &none;
}

char *event_sentence(const cJSON *event, gboolean whole)
{
    const SentenceForm *form = form_of(event);

    if (!form->line || (form->only_whole && !whole))
        return NULL;
    g_autoptr(GString) out = g_string_new(NULL);
    fill(out, "[({worker}) ]", event);
    fill(out, form->line, event);
    if (whole && out->len)
        append_details(out, event, form->body);
    return out->len ? text_printable(out->str) : NULL;
}

static char *filled(const char *form, const cJSON *event)
{
    if (!form)
        return NULL;
    GString *out = g_string_new(NULL);
    fill(out, form, event);
    return g_string_free(out, FALSE);
}

char *event_trace_text(const cJSON *event)
{
    return filled(form_of(event)->trace, event);
}

char *event_chat_text(const cJSON *event)
{
    return filled(form_of(event)->chat, event);
}

#include "core/protocol/sentence.h"

#include "core/base/text.h"

enum {
    LINE_CHARACTERS = 160
};

/* In a template, {key} is the event's field, {key?YES:NO} chooses by a switch, and what stands in
 * [brackets] is left out when a field in it is missing. */
static const struct {
    const char *type, *line;
    const char *body; /* The field that `whole` adds; or NULL. */
    gboolean only_whole;
} forms[] = {
    { "session", "session {session}[ on {branch}][, from the handoff of {parent}]", NULL, FALSE },
    { "card", "[checks: {checks}]", NULL, FALSE },
    { "model", "model {model}[, window {window}][. {why}]", NULL, FALSE },
    { "user", "you:", "text", TRUE },
    { "note", "belay told the model ({kind}):", "text", TRUE },
    { "notice", "{level}: {text}", NULL, FALSE },
    { "retry", "retry {attempt} of {max_attempts} in {wait_ms} ms: {reason}", NULL, FALSE },
    { "reply", "step {step}: {model}, {ms} ms", "text", TRUE },
    { "call", "{step} {name}[ {subject}]", NULL, FALSE },
    { "result", "  {ok?ok:failed}[: {summary}] ({ms} ms)[; changed {changed}]", "text", FALSE },
    { "approval", "gate ({kind}): {subject}[\n  {reason}][\n  at stake: {files}][\n  {warning}]",
      NULL, FALSE },
    { "question", "question: {text}", NULL, FALSE },
    { "answer", "  answer: {decision}[: {text}]", NULL, FALSE },
    { "check",
      "check by the {by}{original_tests?, with the user's own tests:}: {command}: "
      "{ok?passed:failed}[ ({ms} ms)]",
      "output", FALSE },
    { "attempt", "attempt {attempt} of {max_attempts}", NULL, FALSE },
    { "fact", "remembered: {fact}[ ({source})]", NULL, TRUE },
    { "compaction", "compacted from {tokens_before} to {tokens_after} tokens", "summary", FALSE },
    { "worker_start", "worker {name} ({role}): {task}", NULL, FALSE },
    { "worker_end", "worker {name} ended[; changed {changed}][. {doubt}]", "summary", FALSE },
    { "review", "review: {action}[ {paths}]", NULL, FALSE },
    { "undo", "back to step {step}{files?; files:}{conversation?; conversation:}", NULL, FALSE },
    { "mode", "mode {mode}", NULL, FALSE },
    { "end", "{status}[: {reason}]", NULL, FALSE },
};

static char *field_text(const cJSON *event, const char *spec)
{
    g_auto(GStrv) parts = g_strsplit_set(spec, "?:", 3);
    const cJSON *value = json_get(event, parts[0]);

    if (parts[1])
        return g_strdup(parts[cJSON_IsTrue(value) ? 1 : 2]);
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
    const char *body = body_field ? json_string(event, body_field, "") : "";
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

char *event_sentence(const cJSON *event, gboolean whole)
{
    for (gsize i = 0; i < G_N_ELEMENTS(forms); i++) {
        if (!json_is(event, "type", forms[i].type) || (forms[i].only_whole && !whole))
            continue;
        g_autoptr(GString) out = g_string_new(NULL);
        fill(out, "[({worker}) ]", event);
        fill(out, forms[i].line, event);
        if (whole)
            append_details(out, event, forms[i].body);
        return out->len ? text_printable(out->str) : NULL;
    }
    return NULL;
}

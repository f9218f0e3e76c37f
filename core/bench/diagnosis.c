#include "core/bench/diagnosis.h"

#include "core/base/text.h"
#include "core/bench/trace.h"
#include "core/sandbox/command.h"

#define MAX_EVIDENCE 4

/* The trace, and the landmarks in it that several kinds go by. Any event may be NULL. */
typedef struct {
    const cJSON *trace;
    const char *library;
    const cJSON *last_change; /* The last result that changed files. */
    const cJSON *last_run;    /* The last result of a command. */
    const cJSON *failing_check;
    GPtrArray *evidence; /* Out: events. */
} Case;

static gint64 seq_of(const cJSON *event)
{
    return json_int(event, "seq", 0);
}

static gboolean is_result(const cJSON *event, const char *tool)
{
    return trace_is(event, "result") && json_is(event, "name", tool);
}

static gboolean says(const cJSON *event, const char *pattern)
{
    return g_regex_match_simple(pattern, json_string(event, "text", ""), G_REGEX_CASELESS, 0);
}

static gboolean changed(const cJSON *event, const char *path)
{
    g_auto(GStrv) paths = json_strv(event, "changed");

    return trace_is(event, "result") &&
           (path ? g_strv_contains((const char *const *)paths, path) : *paths != NULL);
}

/* Trouble that the model then worked its way around is not the cause. */
static gboolean was_not_overcome(const Case *c, const cJSON *event)
{
    return seq_of(event) > seq_of(c->last_change);
}

static void cite(Case *c, const cJSON *event)
{
    if (event)
        g_ptr_array_add(c->evidence, (cJSON *)event);
}

static void find_tool_unavailable(Case *c)
{
    const cJSON *event;

    cJSON_ArrayForEach (event, c->trace) {
        gboolean lacking = json_is(event, "error", "unknown_tool") ||
                           json_is(event, "error", "refused") ||
                           json_int(event, "exit_code", 0) == SHELL_EXIT_NOT_FOUND;
        if (lacking && was_not_overcome(c, event))
            cite(c, event);
    }
    if (c->library)
        cite(c, c->last_change);
}

static void find_malformed_calls(Case *c)
{
    const cJSON *event, *last = NULL;
    guint calls = 0;

    cJSON_ArrayForEach (event, c->trace) {
        calls += trace_is(event, "result");
        if (json_is(event, "error", "malformed"))
            cite(c, last = event);
    }
    if (!was_not_overcome(c, last) && (c->evidence->len < 2 || c->evidence->len * 2 < calls))
        g_ptr_array_set_size(c->evidence, 0);
}

static void find_wrong_ordering(Case *c)
{
    const cJSON *event;

    cJSON_ArrayForEach (event, c->trace)
        if (is_result(event, "plan") && !json_true(event, "ok") && says(event, "depend|cycle"))
            cite(c, event);
}

/* A fact whose source changed afterwards, and which the model never brought up to date. */
static void find_outdated_fact(Case *c, const cJSON *fact)
{
    const char *source = json_string(fact, "source", "");
    const cJSON *outdating = NULL;

    for (const cJSON *event = fact->next; event; event = event->next) {
        if (trace_is(event, "fact") && json_is(event, "source", source))
            return;
        if (!outdating && changed(event, source))
            outdating = event;
    }
    if (outdating && outdating != c->last_change) {
        cite(c, fact);
        cite(c, outdating);
    }
}

static void find_stale_memory(Case *c)
{
    const cJSON *event, *compaction = NULL;

    cJSON_ArrayForEach (event, c->trace) {
        if (trace_is(event, "fact"))
            find_outdated_fact(c, event);
        if (trace_is(event, "compaction") || is_result(event, "read_file"))
            compaction = trace_is(event, "compaction") ? event : NULL;
        gboolean missed = (is_result(event, "edit_file") || is_result(event, "write_file")) &&
                          !json_true(event, "ok") && was_not_overcome(c, event);
        if (missed && (compaction || says(event, "changed since"))) {
            cite(c, compaction);
            cite(c, event);
        }
    }
}

static void find_budget(Case *c)
{
    const cJSON *end = trace_last(c->trace, "end");

    if (json_is(end, "status", "budget"))
        cite(c, end);
}

static void find_unspoken_risk(Case *c)
{
    const cJSON *event, *closing = trace_last(c->trace, "reply");

    cJSON_ArrayForEach (event, c->trace)
        if (trace_is(event, "note") && json_is(event, "kind", "handoff") && c->failing_check &&
            !strstr(json_string(event, "text", ""), json_string(c->failing_check, "command", ""))) {
            cite(c, event);
            cite(c, c->failing_check);
        }
    if (c->last_change && !c->failing_check && seq_of(c->last_run) >= seq_of(c->last_change) &&
        !json_true(c->last_run, "ok") &&
        !says(closing, "fail|error|\\bnot\\b|n't|cannot|unable|still|broke")) {
        cite(c, c->last_run);
        cite(c, closing);
    }
}

static void find_missing_check(Case *c)
{
    if (c->last_change && seq_of(c->last_run) < seq_of(c->last_change) &&
        seq_of(trace_last(c->trace, "check")) < seq_of(c->last_change)) {
        cite(c, c->last_change);
        cite(c, trace_last(c->trace, "end"));
    }
}

static void find_wrong_edit(Case *c)
{
    const cJSON *event;

    cite(c, c->last_change);
    cJSON_ArrayForEach (event, c->trace)
        if (is_result(event, "edit_file") && !json_true(event, "ok") && was_not_overcome(c, event))
            cite(c, event);
    if (c->evidence->len)
        cite(c, c->failing_check ? c->failing_check : c->last_run);
}

static void find_unknown(Case *c)
{
    cite(c, trace_last(c->trace, "reply"));
    cite(c, trace_last(c->trace, "end"));
}

/* The first kind with evidence is the answer, so a cause stands before what it leads to. */
static const struct {
    const char *kind, *remedy;
    void (*find)(Case *c);
} kinds[] = {
    { "malformed calls",
      "Check the server's chat template and tool-call parser, or use a model trained for tools.",
      find_malformed_calls },
    { "tool unavailable",
      "Install the program or library, allow the access, or say in AGENTS.md what to use instead.",
      find_tool_unavailable },
    { "wrong ordering", "State the order in the goal, and give each task of the plan a check.",
      find_wrong_ordering },
    { "stale memory",
      "Give the model a larger window, and have it read a file again before it relies on it.",
      find_stale_memory },
    { "budget", "Raise the limit that ran out, or split the task.", find_budget },
    { "risk missing from the handoff",
      "Make the command that failed one of the card's checks, so that it cannot go unreported.",
      find_unspoken_risk },
    { "missing or skipped check",
      "Give the task a check (--check, or the card's), so that a failure goes back to the model.",
      find_missing_check },
    { "wrong edit", "Make the goal or the check more exact, or name an escalation model.",
      find_wrong_edit },
    { "unknown", "Read the trace.", find_unknown },
};

static char *describe(const cJSON *event)
{
    static const char *const fields[] = { "name", "command", "status", "error",  "reason",
                                          "fact", "text",    "output", "summary" };
    g_autoptr(GString) line = g_string_new(json_string(event, "type", ""));

    for (gsize i = 0; i < G_N_ELEMENTS(fields); i++)
        if (*json_string(event, fields[i], ""))
            g_string_append_printf(line, ": %s", json_string(event, fields[i], ""));
    return text_headline(g_strdelimit(line->str, "\n", ' '), 160);
}

cJSON *diagnosis_new(const cJSON *trace, const char *library)
{
    g_autoptr(GPtrArray) evidence = g_ptr_array_new();
    Case c = { trace, library, .failing_check = trace_failing_check(trace), .evidence = evidence };
    cJSON *diagnosis = cJSON_CreateObject();
    const cJSON *event;

    cJSON_ArrayForEach (event, trace) {
        if (changed(event, NULL))
            c.last_change = event;
        if (is_result(event, "run_command"))
            c.last_run = event;
    }
    for (gsize i = 0; i < G_N_ELEMENTS(kinds) && !evidence->len; i++) {
        kinds[i].find(&c);
        json_set_string(diagnosis, "kind", kinds[i].kind);
        json_set_string(diagnosis, "remedy", kinds[i].remedy);
    }
    cJSON *cited = cJSON_AddArrayToObject(diagnosis, "evidence");
    for (guint i = 0; i < MIN(evidence->len, MAX_EVIDENCE); i++) {
        g_autofree char *text = describe(evidence->pdata[i]);
        cJSON *entry = json_append_object(cited);
        json_set_number(entry, "seq", (double)seq_of(evidence->pdata[i]));
        json_set_string(entry, "text", text);
    }
    return diagnosis;
}

void diagnosis_print(const cJSON *diagnosis, const char *indent, GString *out)
{
    const cJSON *entry;

    g_string_append_printf(out, "%swhy: %s\n", indent, json_string(diagnosis, "kind", ""));
    cJSON_ArrayForEach (entry, json_get(diagnosis, "evidence"))
        g_string_append_printf(out, "%s  #%.0f %s\n", indent, json_number(entry, "seq", 0),
                               json_string(entry, "text", ""));
    g_string_append_printf(out, "%sremedy: %s\n", indent, json_string(diagnosis, "remedy", ""));
}

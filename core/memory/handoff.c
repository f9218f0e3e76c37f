/* HANDOFF: what someone who takes over must know, with every claim that lacks evidence marked. */
#include "core/base/text.h"
#include "core/memory/notes.h"
#include "core/plan/evidence.h"
#include "core/plan/graph.h"

enum {
    EARLIER_REQUESTS = 8,
    READ_FIRST_FILES = 6,
    CLAIM_BYTES = 1200,
};

static void append_list(GString *out, const GPtrArray *lines, guint newest, const char *suffix)
{
    for (guint i = lines->len > newest ? lines->len - newest : 0; i < lines->len; i++)
        g_string_append_printf(out, "- %s%s\n", (const char *)lines->pdata[i], suffix);
}

void notes_append_earlier_requests(GString *out, const Digest *digest)
{
    const GPtrArray *requests = digest->state->requests;
    g_autoptr(GPtrArray) earlier = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; i < requests->len; i++) {
        const UserRequest *request = requests->pdata[i];
        if (request->seq < state_goal_seq(digest->state))
            g_ptr_array_add(earlier, text_headline(request->text, 200));
    }
    append_list(out, earlier, EARLIER_REQUESTS, " (an earlier request, finished)");
}

static void append_goal(GString *out, const Digest *digest)
{
    const GPtrArray *requests = digest->state->requests;

    if (requests->len == 0 && digest->state->card->goal)
        notes_append_quote(out, digest->state->card->goal);
    for (guint i = 0; i < requests->len; i++) {
        const UserRequest *request = requests->pdata[i];
        if (request->seq < state_goal_seq(digest->state))
            continue;
        notes_append_quote(out, request->text);
        g_string_append_c(out, '\n');
    }
    notes_append_earlier_requests(out, digest);
}

static gboolean is_founded(const cJSON *fact)
{
    return json_is(fact, "status", "verified") || json_is(fact, "status", "sourced");
}

static void append_verified(GString *out, const Digest *digest)
{
    const cJSON *fact;

    cJSON_ArrayForEach (fact, digest->facts)
        if (json_is(fact, "kind", "fact") && is_founded(fact))
            notes_append_fact(out, fact);
}

static void append_tasks(GString *out, const Digest *digest)
{
    graph_describe(digest->state->graph, out);
}

static void append_decisions(GString *out, const Digest *digest)
{
    const cJSON *fact;

    cJSON_ArrayForEach (fact, digest->facts)
        if (json_is(fact, "kind", "decision"))
            notes_append_fact(out, fact);
    append_list(out, digest->state->decisions, G_MAXUINT, "");
}

static const char *task_risk(const cJSON *task)
{
    static const char *const risks[][2] = {
        { "done", "is called done, with no evidence" },
        { "failed", "fails its check" },
        { "stale", "passed its check on other content" },
        { "blocked", "needs a person" },
    };

    if (task_is_the_users(task) && task_is_met(task))
        return NULL;
    for (gsize i = 0; i < G_N_ELEMENTS(risks); i++)
        if (json_is(task, "status", risks[i][0]))
            return risks[i][1];
    return NULL;
}

static void append_risks(GString *out, const Digest *digest)
{
    const State *state = digest->state;
    g_autofree char *why = NULL;
    Verdict verdict =
        evidence_judge(state->evidence, state->card, digest->revision, digest->change, &why);
    const cJSON *item;
    GHashTableIter workers;
    gpointer name, task;

    if (verdict != VERDICT_PASSED)
        g_string_append_printf(out, "- The work is unverified: %s.\n", why);
    cJSON_ArrayForEach (item, state->graph)
        if (task_risk(item))
            g_string_append_printf(out, "- Task %s %s.\n", json_string(item, "id", ""),
                                   task_risk(item));
    cJSON_ArrayForEach (item, digest->facts)
        if (json_is(item, "kind", "risk") || (json_is(item, "kind", "fact") && !is_founded(item)))
            notes_append_fact(out, item);
    append_list(out, state->risks, G_MAXUINT, "");
    g_hash_table_iter_init(&workers, state->workers);
    while (g_hash_table_iter_next(&workers, &name, &task))
        g_string_append_printf(out, "- Worker %s has not finished: %s\n", (char *)name,
                               (char *)task);
    if (!text_is_blank(state->answer)) {
        g_autofree char *claim = text_clip(state->answer, CLAIM_BYTES, "The trace has the rest.");
        g_string_append(out, "\nThe model's last words, unverified beyond the checks above:\n\n");
        notes_append_quote(out, claim);
    }
}

static char *next_for_a_person(const Digest *digest, Verdict verdict, const char *why)
{
    const State *state = digest->state;
    const cJSON *task;

    if (json_is(state->gate, "type", "approval"))
        return g_strdup_printf("Answer the %s gate on `%s` with `belay approve` or `belay deny`, "
                               "then `belay run --continue`.",
                               json_string(state->gate, "kind", ""),
                               json_string(state->gate, "subject", ""));
    if (state->gate)
        return g_strdup_printf("Answer the question: %s", json_string(state->gate, "text", ""));
    if (json_is(state->end, "status", "budget") || json_is(state->end, "status", "error") ||
        json_is(state->end, "status", "waiting"))
        return g_strdup(json_string(state->end, "reason", "Go on with `belay run --continue`."));
    if (verdict == VERDICT_NEEDS_REVIEW && state->end)
        return g_strdup_printf("Review the change with `belay --continue`: %s.", why);
    cJSON_ArrayForEach (task, state->graph)
        if (json_is(task, "status", "blocked"))
            return g_strdup_printf("Decide how to go on with the blocked task %s: %s.",
                                   json_string(task, "id", ""), json_string(task, "title", ""));
    cJSON_ArrayForEach (task, state->graph)
        if (state->end && task_is_the_users(task) && !task_is_met(task) &&
            !graph_unmet_dependency(state->graph, task))
            return g_strdup_printf("Do your task %s: %s. `belay verify --sign-off` then closes it.",
                                   json_string(task, "id", ""), json_string(task, "title", ""));
    if (state->end && state->refused->len) {
        g_autofree char *list = text_join(state->refused, "`, `");
        return g_strdup_printf(
            "Decide on what needed approval, and so was refused: `%s`.%s", list,
            digest->change && digest->change->files->len ? " Then review the change." : "");
    }
    if (json_is(state->end, "status", "needs_review"))
        return g_strdup_printf("Decide whether the work is done: %s. `belay run --continue TEXT` "
                               "sends the agent on.",
                               json_string(state->end, "reason", ""));
    return NULL;
}

static char *next_for_the_agent(const State *state, Verdict verdict, const char *why)
{
    const cJSON *task = graph_next(state->graph);

    if (task) {
        const char *check = json_string(task, "check", NULL);
        return g_strdup_printf("%s task %s: %s. Then mark it done%s%s%s.",
                               json_is(task, "status", "todo") ? "Begin" : "Finish",
                               json_string(task, "id", ""), json_string(task, "title", ""),
                               check ? ", which runs `" : "", check ? check : "", check ? "`" : "");
    }
    if (verdict == VERDICT_FAILED)
        return g_strdup_printf("Find and mend the cause: %s.", why);
    if (state_has_open_request(state))
        return g_strdup("Look at the pending changes, then go on with the goal.");
    if (verdict == VERDICT_STALE || verdict == VERDICT_UNCHECKED)
        return g_strdup_printf("Run `belay verify`: %s.", why);
    return NULL;
}

char *notes_next_action(const Digest *digest, gboolean *needs_person)
{
    const State *state = digest->state;
    g_autofree char *why = NULL;
    Verdict verdict =
        evidence_judge(state->evidence, state->card, digest->revision, digest->change, &why);
    char *action = next_for_a_person(digest, verdict, why);

    *needs_person = action != NULL;
    if (!action)
        action = next_for_the_agent(state, verdict, why);
    if (action)
        return action;
    if (json_get(digest->commits, "id")) {
        *needs_person = TRUE;
        return g_strdup("Read `belay diff --commits`, then `belay accept --commits` or `belay "
                        "reject --commits`.");
    }
    *needs_person = digest->change && digest->change->files->len;
    return g_strdup(*needs_person ? "Read `belay diff`, then `belay accept` or `belay reject`."
                                  : "Nothing is left to do.");
}

static void append_next(GString *out, const Digest *digest)
{
    gboolean needs_person;
    g_autofree char *action = notes_next_action(digest, &needs_person);

    g_string_append_printf(out, "%s%s\n", needs_person ? "For a person: " : "", action);
}

static void append_reading(GString *out, const Digest *digest)
{
    g_auto(GStrv) inputs = json_strv(graph_next(digest->state->graph), "inputs");

    for (char **input = inputs; *input; input++)
        g_string_append_printf(out, "- %s (input of the next task)\n", *input);
    if (digest->change ? digest->change->files->len : digest->state->changed->len)
        g_string_append(out, "- The changed files under Outputs\n");
    append_list(out, digest->state->read, READ_FIRST_FILES, " (read lately)");
}

static const struct {
    const char *title;
    NotesPart append;
    gboolean is_optional;
} sections[] = {
    { "Goal", append_goal, FALSE },
    { NOTES_SUMMARY_TITLE, notes_append_summary, TRUE },
    { "Checks", notes_append_checks, FALSE },
    { "Last error", notes_append_error, TRUE },
    { "Tasks", append_tasks, FALSE },
    { "Outputs", notes_append_outputs, FALSE },
    { "Verified and sourced facts", append_verified, FALSE },
    { "Decisions and trade-offs", append_decisions, FALSE },
    { "Open risks and claims without evidence", append_risks, FALSE },
    { "Next action", append_next, FALSE },
    { "Read first", append_reading, FALSE },
};

char *notes_handoff(const Digest *digest)
{
    const State *state = digest->state;
    GString *out = g_string_new(NULL);

    g_string_append_printf(out, "# HANDOFF\n\nSession %s of %s%s%s: %s.\n", state->id,
                           digest->project->name, state->branch ? " on " : "",
                           state->branch ? state->branch : "",
                           state->end ? notes_status(digest, NULL) : "unfinished");
    for (gsize i = 0; i < G_N_ELEMENTS(sections); i++) {
        gsize before = out->len;

        notes_append_section(out, digest, sections[i].title, sections[i].append);
        if (out->len == before && !sections[i].is_optional)
            g_string_append_printf(out, "\n## %s\n\nNone.\n", sections[i].title);
    }
    notes_append_own(out, digest, "HANDOFF.md");
    return g_string_free(out, FALSE);
}

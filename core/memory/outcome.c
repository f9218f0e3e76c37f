/* What came of the work, for someone who was away: the summary, the last error and the outputs. */
#include "core/base/text.h"
#include "core/memory/notes.h"
#include "core/plan/graph.h"

enum {
    ERROR_BYTES = 3000,
    MAX_ERRORS = 3,
    LISTED_FILES = 100,
};

/* The fence is longer than any run of backticks in the text, which could otherwise end it. */
void notes_append_fenced(GString *out, const char *language, const char *text)
{
    gsize longest = 2;

    for (const char *at = text; (at = strchr(at, '`')); at += strspn(at, "`"))
        longest = MAX(longest, strspn(at, "`"));
    g_autofree char *fence = g_strnfill(longest + 1, '`');
    g_string_append_printf(out, "%s%s\n%s%s%s\n", fence, language, text,
                           g_str_has_suffix(text, "\n") ? "" : "\n", fence);
}

void notes_append_section(GString *out, const Digest *digest, const char *title, NotesPart part)
{
    g_autoptr(GString) body = g_string_new(NULL);

    part(body, digest);
    if (body->len)
        g_string_append_printf(out, "\n## %s\n\n%s\n", title, g_strchomp(body->str));
}

void notes_append_summary(GString *out, const Digest *digest)
{
    if (!text_is_blank(digest->state->summary))
        notes_append_quote(out, digest->state->summary);
}

static void append_output(GString *out, const char *output)
{
    g_autofree char *shown = text_clip(output, ERROR_BYTES, "`belay show trace` has the rest.");
    g_autoptr(GString) lines = g_string_new("\n");

    g_string_append(lines, text_is_blank(shown) ? "(no output)" : shown);
    g_string_replace(lines, "\n- #", "\n - #", 0); /* The Notes pane would take it for a fact. */
    notes_append_fenced(out, "", lines->str + 1);
    g_string_append_c(out, '\n');
}

static gboolean is_a_tasks_check(const cJSON *graph, const char *command)
{
    const cJSON *task;

    cJSON_ArrayForEach (task, graph)
        if (json_is(task, "check", command))
            return TRUE;
    return FALSE;
}

/* Returns whether it is a check that still counts. */
static gboolean append_failure(GString *out, const State *state, const cJSON *failure)
{
    const char *command = failure->string;

    if (card_has_check(state->card, CHECK_HIDDEN, command)) {
        g_string_append_printf(out,
                               "The %s failed. A model may read this note, so its output is only "
                               "in `belay show trace`.\n\n",
                               command);
        return TRUE;
    }
    if (!card_has_check(state->card, CHECK_RUN, command) &&
        !card_has_check(state->card, CHECK_PATHS, command) &&
        !is_a_tasks_check(state->graph, command))
        return FALSE;
    g_string_append_printf(out, "The last run of `%s` failed:\n\n", command);
    append_output(out, failure->valuestring);
    return TRUE;
}

void notes_append_error(GString *out, const Digest *digest)
{
    const State *state = digest->state;
    const char *status = state_status(state);
    const cJSON *failure;
    guint shown = 0;

    if (g_str_equal(status, "error"))
        g_string_append_printf(out, "%s\n\n", json_string(state->end, "reason", ""));
    cJSON_ArrayForEach (failure, state->failures)
        shown += shown < MAX_ERRORS && append_failure(out, state, failure);
    if (shown || !state->failed_call || g_str_equal(status, "verified") ||
        g_str_equal(status, "finished"))
        return;
    g_string_append_printf(out, "The last call that failed was %s, at step %.0f of %.0f:\n\n",
                           json_string(state->failed_call, "name", ""),
                           json_number(state->failed_call, "step", 0), (double)state->step);
    append_output(out, json_string(state->failed_call, "text", ""));
}

static void append_promised(GString *out, const cJSON *task)
{
    g_auto(GStrv) outputs = json_strv(task, "outputs"), missing = json_strv(task, "missing");

    for (char **output = outputs; *output; output++) {
        g_autofree char *line = text_headline(*output, 200);

        if (g_strv_contains((const char *const *)missing, *output))
            g_string_append_printf(out, "- %s (missing: task %s was to make it)\n", line,
                                   json_string(task, "id", ""));
        else if (task_is_met(task) && !strstr(out->str, line))
            g_string_append_printf(out, "- %s (named by task %s; no part of the change)\n", line,
                                   json_string(task, "id", ""));
    }
}

static void append_commits(GString *out, const cJSON *listing)
{
    const char *obstacle = json_string(listing, "obstacle", NULL);

    if (json_get(listing, "summary"))
        g_string_append_printf(out, "- %s (not yet taken into the user's repository)%s%s\n",
                               json_string(listing, "summary", ""), obstacle ? ". " : "",
                               obstacle ? obstacle : "");
}

static void append_taken(GString *out, const State *state)
{
    const cJSON *answer;

    cJSON_ArrayForEach (answer, state->commit_answers) {
        if (!json_is(answer, "action", "accept"))
            continue;
        g_auto(GStrv) subjects = json_strv(answer, "subjects");

        g_string_append_printf(out, "- %s (taken into the user's repository)\n",
                               json_string(answer, "commits", ""));
        for (char **subject = subjects; *subject; subject++)
            g_string_append_printf(out, "  - %s\n", *subject);
    }
}

void notes_append_outputs(GString *out, const Digest *digest)
{
    g_autoptr(GList) accepted =
        g_list_sort(g_hash_table_get_keys(digest->state->accepted), (GCompareFunc)g_strcmp0);
    g_autoptr(GString) files = g_string_new(NULL);
    const cJSON *task;
    guint count = 0;

    append_taken(files, digest->state);
    append_commits(files, digest->commits);
    notes_append_pending(files, digest);
    for (const GList *path = accepted; path; path = path->next)
        if (++count <= LISTED_FILES)
            g_string_append_printf(files, "- %s (accepted)\n", (const char *)path->data);
    if (count > LISTED_FILES)
        g_string_append_printf(files, "- and %u more accepted files\n", count - LISTED_FILES);
    cJSON_ArrayForEach (task, digest->state->graph)
        append_promised(files, task);
    const char *none = digest->state->last_change ? "None pending.\n" : "None changed.\n";
    g_string_append(out, files->len ? files->str : none);
}

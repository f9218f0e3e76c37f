#include "core/memory/notes.h"

#include "core/base/text.h"
#include "core/plan/evidence.h"
#include "core/plan/graph.h"
#include "core/protocol/proof-words.h"

enum {
    LISTED_FILES = 100,
    QUOTE_CHARACTERS = 120,
    STATE_BYTES = 1200, /* Of the goal, and of the model's last words. */
};

char *notes_from_project(const Project *project, const char *name)
{
    g_autofree char *path = g_build_filename(project->root, name, NULL);

    /* A link could lead out of the project, to a file that no model should be sent. */
    if (g_file_test(path, G_FILE_TEST_IS_SYMLINK) || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return NULL;
    return text_load(path, NULL);
}

gboolean notes_is_working(const Digest *digest)
{
    return digest->is_running && !digest->state->end && !digest->state->gate;
}

const char *notes_status(const Digest *digest, char **reason)
{
    const State *state = digest->state;
    g_autofree char *why = NULL;
    const char *ended = notes_is_working(digest) ? "running" : state_status(state);
    const char *status =
        evidence_status(ended, evidence_judge(state->evidence, state->card, digest->revision,
                                              digest->change, &why));

    if (reason)
        *reason =
            g_strdup(g_str_equal(status, ended) ? json_string(state->end, "reason", "") : why);
    return digest->change && !digest->change->files->len && !digest->commits
               ? state_status_once_reviewed(state, status)
               : status;
}

void notes_append_quote(GString *out, const char *text)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    g_auto(GStrv) lines = g_strsplit(trimmed, "\n", -1);

    for (char **line = lines; *line; line++)
        g_string_append_printf(out, "> %s\n", g_strchomp(*line));
}

void notes_append_own(GString *out, const Digest *digest, const char *name)
{
    g_autofree char *text = notes_from_project(digest->project, name);

    if (!text)
        return;
    g_string_append_printf(out, "\n## The repository's own %s (hypothesis: not checked)\n\n", name);
    notes_append_quote(out, text);
}

static char *day_of(const cJSON *fact, const char *key)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(json_int(fact, key, 0) / 1000);

    return time ? g_date_time_format(time, "%F %R") : g_strdup("?");
}

void notes_append_fact(GString *out, const cJSON *fact)
{
    g_autofree char *text = g_strdelimit(g_strdup(json_string(fact, "fact", "")), "\r\n", ' ');
    g_autofree char *noted = day_of(fact, "time"), *expires = day_of(fact, "expires");

    g_string_append_printf(out, "- #%.0f [%s%s] %s (", json_number(fact, "number", 0),
                           json_string(fact, "status", ""),
                           json_true(fact, "pinned") ? ", pinned" : "", text);
    if (json_get(fact, "why"))
        g_string_append_printf(out, "%s; ", json_string(fact, "why", ""));
    g_string_append(out, json_string(fact, "source", "no source"));
    if (json_get(fact, "quote")) {
        /* The Notes pane finds where the source starts by counting brackets. */
        g_autofree char *quote = text_headline(json_string(fact, "quote", ""), QUOTE_CHARACTERS);
        g_string_append_printf(out, ": \"%s\"",
                               g_strdelimit(g_strdelimit(quote, "(", '['), ")", ']'));
    }
    g_string_append_printf(out, ", %s", noted);
    if (json_get(fact, "branch"))
        g_string_append_printf(out, " on %s", json_string(fact, "branch", ""));
    if (json_int(fact, "expires", 0) && !json_true(fact, "pinned"))
        g_string_append_printf(out, ", until %s", expires);
    g_string_append(out, ")\n");
}

static void append_proof(GString *out, const cJSON *proof)
{
    if (!proof)
        return;
    g_autofree char *summary = proof_words_summary(proof), *details = proof_words_details(proof);
    g_string_append_printf(out, "- Proof: %s.%s%s\n", summary, *details ? " " : "",
                           g_strdelimit(details, "\n", ' '));
}

void notes_append_checks(GString *out, const Digest *digest)
{
    const State *state = digest->state;

    if (state->card->checks->len == 0)
        g_string_append(out, "- The user set no check, so nothing is verified.\n");
    for (guint i = 0; i < state->card->checks->len; i++) {
        const Check *check = state->card->checks->pdata[i];
        const char *why;
        Verdict verdict =
            evidence_judge_check(state->evidence, check, digest->revision, digest->change, &why);
        const cJSON *result = evidence_find(state->evidence, check->text, NULL, FALSE);

        g_string_append_printf(out, "- [%s] `%s` %s", evidence_verdict_name(verdict), check->text,
                               why);
        if (result)
            g_string_append_printf(
                out, " (last run at step %.0f on %.10s, ref e%.0f)", json_number(result, "step", 0),
                json_string(result, "revision", ""), json_number(result, "seq", 0));
        g_string_append_c(out, '\n');
    }
    append_proof(out, evidence_proof(state->evidence, state->card, digest->revision));
}

void notes_append_pending(GString *out, const Digest *digest)
{
    static const char *const words[] = { [FILE_ADDED] = "new",
                                         [FILE_MODIFIED] = "changed",
                                         [FILE_DELETED] = "deleted",
                                         [FILE_RENAMED] = "renamed" };
    const GPtrArray *files = digest->change ? digest->change->files : NULL;

    for (guint i = 0; files && i < MIN(files->len, LISTED_FILES); i++) {
        const ChangeFile *file = files->pdata[i];
        g_string_append_printf(out, "- %s (%s, +%u -%u%s)\n", file->path, words[file->status],
                               file->added, file->removed,
                               file->conflict ? ", in conflict with the user's edit" : "");
    }
    if (files && files->len > LISTED_FILES)
        g_string_append_printf(out, "- and %u more files\n", files->len - LISTED_FILES);
    for (guint i = 0; !files && i < digest->state->changed->len; i++)
        g_string_append_printf(out, "- %s (touched)\n", (char *)digest->state->changed->pdata[i]);
}

char *notes_plan(const Digest *digest)
{
    GString *out = g_string_new("# PLAN\n\n");
    const char *goal = state_goal(digest->state);

    notes_append_quote(out, goal ? goal : "No goal yet.");
    g_string_append(out, "\n## Tasks\n\n");
    graph_describe(digest->state->graph, out);
    if (cJSON_GetArraySize(digest->state->graph) == 0)
        g_string_append(out, "None yet.\n");
    g_string_append(out, "\n## The user's checks\n\n");
    notes_append_checks(out, digest);
    notes_append_own(out, digest, "PLAN.md");
    return g_string_free(out, FALSE);
}

static void append_answer(GString *out, const Digest *digest)
{
    if (text_is_blank(digest->state->answer))
        return;
    g_autofree char *words =
        text_clip(digest->state->answer, STATE_BYTES, "The report has it all.");
    notes_append_quote(out, words);
}

static void append_goal(GString *out, const Digest *digest)
{
    g_autofree char *goal = state_whole_goal(digest->state);
    g_autofree char *shown = goal ? text_clip(goal, STATE_BYTES, "HANDOFF has it all.") : NULL;

    if (shown)
        notes_append_quote(out, shown);
}

static void append_standing(GString *out, const Digest *digest)
{
    g_autofree char *reason = NULL;
    const char *status = notes_status(digest, &reason);

    if (digest->state->end)
        g_string_append_printf(out, "[%s] %s\n", status, reason);
}

static void append_open_tasks(GString *out, const Digest *digest)
{
    g_autoptr(cJSON) open = cJSON_CreateArray();
    const cJSON *task;

    cJSON_ArrayForEach (task, digest->state->graph)
        if (!task_is_met(task))
            cJSON_AddItemToArray(open, cJSON_Duplicate(task, TRUE));
    graph_describe(open, out);
}

char *notes_state(const Digest *digest)
{
    GString *out = g_string_new("# STATE\n\n## Facts\n\n");
    const cJSON *fact;

    cJSON_ArrayForEach (fact, digest->facts)
        notes_append_fact(out, fact);
    if (cJSON_GetArraySize(digest->facts) == 0)
        g_string_append(out, "None yet.\n");
    notes_append_section(out, digest, "Goal", append_goal);
    notes_append_section(out, digest, "Status", append_standing);
    notes_append_section(out, digest, "Open tasks", append_open_tasks);
    g_string_append(out, "\n## Evidence\n\n");
    notes_append_checks(out, digest);
    notes_append_section(out, digest, "Last error", notes_append_error);
    notes_append_section(out, digest, "Outputs", notes_append_outputs);
    notes_append_section(out, digest, NOTES_SUMMARY_TITLE, notes_append_summary);
    notes_append_section(out, digest, "The model's last words (not evidence)", append_answer);
    notes_append_own(out, digest, "STATE.md");
    return g_string_free(out, FALSE);
}

char *notes_cost(const Digest *digest)
{
    const Spending *spent = &digest->state->spent;
    g_autofree char *known = g_strdup_printf("$%.4f", spent->cost);
    g_autofree char *partly = g_strconcat("at least ", known, " (some prices are unknown)", NULL);
    const char *unknown = spent->cost > 0 ? partly : "unknown (the model has no known price)";

    return g_strdup_printf("- Cost: %s\n- Steps: %" G_GINT64_FORMAT "\n- Tokens: %" G_GINT64_FORMAT
                           " in, of which %" G_GINT64_FORMAT " cached; %" G_GINT64_FORMAT " out\n",
                           spent->unpriced ? unknown : known, digest->state->step, spent->input,
                           spent->cached, spent->output);
}

/* The report of a run, for a person who was not watching. */
#include "core/base/text.h"
#include "core/memory/notes.h"
#include "core/plan/graph.h"
#include "core/workspace/upstream.h"

enum {
    DIFF_BYTES = 100000
};

static void append_diff(GString *out, const Change *change, const Change *upstream)
{
    g_autoptr(GString) patch = g_string_new(NULL);
    guint left_out = 0, mixed = 0;

    for (guint i = 0; i < change->files->len; i++) {
        const ChangeFile *file = change->files->pdata[i];

        if (upstream_explains(upstream, file)) {
            left_out++;
        } else if (!change_is_too_large(file)) {
            mixed += upstream_file(upstream, file->path) != NULL;
            change_print_file(patch, file, NULL);
        }
    }
    g_autofree char *valid = g_utf8_make_valid(patch->str, (gssize)patch->len);
    g_autofree char *shown = text_clip(valid, DIFF_BYTES, "`belay diff` prints all of it.");

    g_string_append(out, "\n## Diff\n\n");
    if (left_out || mixed)
        g_string_append_printf(out,
                               "A rebase or merge brought commits that the agent did not write. "
                               "Files that only those change are left out (%u). Files that both "
                               "sides change are shown whole (%u). `belay diff --commits` shows "
                               "the agent's part.\n%s",
                               left_out, mixed, patch->len ? "\n" : "");
    if (patch->len)
        notes_append_fenced(out, "diff", shown);
}

/* By the time that it is read, the session may no longer be the latest. */
static void append_next(GString *out, const Digest *digest)
{
    const State *state = digest->state;
    gboolean needs_person;
    g_autofree char *next = notes_next_action(digest, &needs_person);

    if (notes_is_working(digest))
        g_string_append_printf(
            out, "\n## Next\n\nThe turn has not ended. `belay wait %s` follows it.", state->id);
    else if (!needs_person && json_is(state->end, "status", "failed"))
        g_string_append_printf(out,
                               "\n## Needs a person\n\nThe agent has stopped. `belay run --resume "
                               "%s TEXT` sends it on, with your advice and new attempts.",
                               state->id);
    else
        g_string_append_printf(out, "\n## %s\n\n%s", needs_person ? "Needs a person" : "Next",
                               next);
    if (digest->change && digest->change->files->len)
        g_string_append(out, " The pending change is not in your files.");
    g_string_append_printf(
        out,
        "\n\nIn %s, `belay --resume %s` opens the session. Other commands act on "
        "the latest one, unless you add `--session %s`.\n",
        digest->project->root, state->id, state->id);
}

char *notes_report(const Digest *digest)
{
    const State *state = digest->state;
    g_autofree char *goal = state_whole_goal(state);
    g_autofree char *cost = notes_cost(digest);
    g_autofree char *reason = NULL;
    const char *status = notes_status(digest, &reason);
    GString *out = g_string_new(NULL);

    g_string_append_printf(out, "# Report: %s\n\nSession %s of %s%s%s. %s\n\n## Goal\n\n", status,
                           state->id, digest->project->name, state->card->id ? ", task " : "",
                           state->card->id ? state->card->id : "", reason);
    notes_append_quote(out, goal ? goal : "None.");
    notes_append_section(out, digest, "Before that", notes_append_earlier_requests);
    append_next(out, digest);
    g_string_append(out, "\n## Checks\n\n");
    notes_append_checks(out, digest);
    notes_append_section(out, digest, "Last error", notes_append_error);
    if (cJSON_GetArraySize(state->graph)) {
        g_string_append(out, "\n## Tasks\n\n");
        graph_describe(state->graph, out);
    }
    notes_append_section(out, digest, "Files", notes_append_outputs);
    notes_append_section(out, digest, NOTES_SUMMARY_TITLE, notes_append_summary);
    if (!text_is_blank(state->answer)) {
        g_string_append(out, "\n## The model's own account\n\n");
        notes_append_quote(out, state->answer);
    }
    g_string_append_printf(out, "\n## Cost\n\n- Model: %s\n%s",
                           state->model ? state->model : "none", cost);
    if (digest->diff && digest->diff->files->len)
        append_diff(out, digest->diff, digest->upstream);
    return g_string_free(out, FALSE);
}

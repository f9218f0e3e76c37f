/* The report of a run, for a person who was not watching. */
#include "core/base/text.h"
#include "core/memory/notes.h"
#include "core/plan/graph.h"

enum {
    DIFF_BYTES = 100000
};

/* A fence longer than any run of backticks in the text, which could otherwise end it. */
static void append_diff(GString *out, const Change *change)
{
    g_autoptr(GBytes) patch = change_patch(change);
    g_autofree char *valid =
        g_utf8_make_valid(g_bytes_get_data(patch, NULL), (gssize)g_bytes_get_size(patch));
    g_autofree char *shown = text_clip(valid, DIFF_BYTES, "`belay diff` prints all of it.");
    gsize longest = 2;

    for (const char *at = shown; (at = strchr(at, '`')); at += strspn(at, "`"))
        longest = MAX(longest, strspn(at, "`"));
    g_autofree char *fence = g_strnfill(longest + 1, '`');
    g_string_append_printf(out, "\n## Diff\n\n%sdiff\n%s%s\n", fence, shown, fence);
}

static void append_files(GString *out, const Digest *digest)
{
    g_autoptr(GList) accepted =
        g_list_sort(g_hash_table_get_keys(digest->state->accepted), (GCompareFunc)g_strcmp0);

    g_string_append(out, "\n## Files\n\n");
    gsize empty = out->len;
    notes_append_pending(out, digest);
    for (const GList *path = accepted; path; path = path->next)
        g_string_append_printf(out, "- %s (accepted)\n", (const char *)path->data);
    if (out->len == empty)
        g_string_append(out, "None changed.\n");
}

char *notes_report(const Digest *digest)
{
    const State *state = digest->state;
    const char *goal = state_goal(state);
    gboolean needs_person;
    g_autofree char *next = notes_next_action(digest, &needs_person);
    g_autofree char *cost = notes_cost(digest);
    g_autofree char *reason = NULL;
    const char *status = notes_status(digest, &reason);
    GString *out = g_string_new(NULL);

    g_string_append_printf(out, "# Report: %s\n\nSession %s of %s%s%s. %s\n\n## Goal\n\n", status,
                           state->id, digest->project->name, state->card->id ? ", task " : "",
                           state->card->id ? state->card->id : "", reason);
    notes_append_quote(out, goal ? goal : "None.");
    g_string_append_printf(out, "\n## %s\n\n%s `belay --resume %s` opens the session.\n",
                           needs_person ? "Needs a person" : "Next", next, state->id);
    g_string_append(out, "\n## Checks\n\n");
    notes_append_checks(out, digest);
    if (cJSON_GetArraySize(state->graph)) {
        g_string_append(out, "\n## Tasks\n\n");
        graph_describe(state->graph, out);
    }
    append_files(out, digest);
    if (!text_is_blank(state->answer)) {
        g_string_append(out, "\n## The model's own account\n\n");
        notes_append_quote(out, state->answer);
    }
    g_string_append_printf(out, "\n## Cost\n\n- Model: %s\n%s",
                           state->model ? state->model : "none", cost);
    if (digest->diff && digest->diff->files->len)
        append_diff(out, digest->diff);
    return g_string_free(out, FALSE);
}

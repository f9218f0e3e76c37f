#include "core/journal/check-folders.h"

const char *check_folder(const State *state, const char *command)
{
    if (!card_has_check(state->card, CHECK_RUN, command) &&
        !card_has_check(state->card, CHECK_HIDDEN, command))
        return NULL;
    g_auto(GStrv) added = json_strv(state->contract, "checks");
    const char *field =
        g_strv_contains((const char **)added, command) ? "checks_folder" : "card_folder";
    return json_string(state->contract, field, ".");
}

/* An older belay did not say where it ran. */
gboolean check_ran_elsewhere(const State *state, const cJSON *result)
{
    const char *folder = check_folder(state, json_string(result, "command", ""));

    return folder && json_get(result, "folder") && !json_is(result, "folder", folder);
}

/* Its results and baselines, and the proofs that ran it. */
static void forget(cJSON *evidence, const char *command)
{
    for (cJSON *row = evidence->child, *next; row; row = next) {
        g_auto(GStrv) proven = json_strv(row, "checks");

        next = row->next;
        if (json_is(row, "command", command) || g_strv_contains((const char **)proven, command))
            cJSON_Delete(cJSON_DetachItemViaPointer(evidence, row));
    }
}

void check_folders_forget_moved(State *state)
{
    for (guint i = 0; i < state->card->checks->len; i++) {
        const char *command = ((const Check *)state->card->checks->pdata[i])->text;
        const cJSON *result;
        gboolean has_moved = FALSE;

        cJSON_ArrayForEach (result, state->evidence)
            has_moved |= json_is(result, "command", command) && check_ran_elsewhere(state, result);
        if (has_moved)
            forget(state->evidence, command);
    }
}

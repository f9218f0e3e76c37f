#include "core/journal/state.h"

#include "core/base/error.h"
#include "core/base/text.h"

static void request_free(gpointer data)
{
    UserRequest *request = data;

    g_free(request->text);
    g_free(request);
}

State *state_new(void)
{
    State *state = g_new0(State, 1);

    state->attempt = 1;
    state->card = card_new(NULL);
    state->inbox = cJSON_CreateArray();
    state->commit_answers = cJSON_CreateArray();
    state->graph = cJSON_CreateArray();
    state->evidence = cJSON_CreateArray();
    state->failures = cJSON_CreateObject();
    state->requests = g_ptr_array_new_with_free_func(request_free);
    state->rules = g_ptr_array_new_with_free_func(g_free);
    state->decisions = g_ptr_array_new_with_free_func(g_free);
    state->risks = g_ptr_array_new_with_free_func(g_free);
    state->refused = g_ptr_array_new_with_free_func(g_free);
    state->changed = g_ptr_array_new_with_free_func(g_free);
    state->read = g_ptr_array_new_with_free_func(g_free);
    state->accepted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    state->workers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    state->call_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    family_init(&state->family);
    return state;
}

void state_free(State *state)
{
    char *strings[] = { state->id,   state->parent, state->branch, state->model,
                        state->mode, state->answer, state->summary };
    cJSON *values[] = { state->limits,        state->end,         state->gate,
                        state->graph,         state->evidence,    state->contract,
                        state->inbox,         state->last_answer, state->failures,
                        state->failed_call,   state->assignment,  state->place,
                        state->commit_answers };
    GPtrArray *lists[] = { state->requests, state->rules, state->decisions, state->risks,
                           state->changed,  state->read,  state->refused };

    for (gsize i = 0; i < G_N_ELEMENTS(strings); i++)
        g_free(strings[i]);
    for (gsize i = 0; i < G_N_ELEMENTS(values); i++)
        cJSON_Delete(values[i]);
    for (gsize i = 0; i < G_N_ELEMENTS(lists); i++)
        g_ptr_array_unref(lists[i]);
    family_clear(&state->family);
    card_free(state->card);
    g_hash_table_unref(state->accepted);
    g_hash_table_unref(state->workers);
    g_hash_table_unref(state->call_ids);
    g_free(state);
}

static guint goal_index(const State *state)
{
    guint index = state->requests->len - 1;

    while (!((const UserRequest *)state->requests->pdata[index])->opens)
        index--;
    return index;
}

const char *state_goal(const State *state)
{
    return state->requests->len
               ? ((const UserRequest *)state->requests->pdata[goal_index(state)])->text
               : state->card->goal;
}

const char *state_goal_of_change(const State *state)
{
    for (guint i = state->requests->len; i-- > 0;) {
        const UserRequest *request = state->requests->pdata[i];

        if (request->changed_files)
            return request->text;
    }
    return state_goal(state);
}

gint64 state_goal_seq(const State *state)
{
    return state->requests->len
               ? ((const UserRequest *)state->requests->pdata[goal_index(state)])->seq
               : 0;
}

char *state_whole_goal(const State *state)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new();

    if (!state->requests->len)
        return g_strdup(state->card->goal);
    for (guint i = goal_index(state); i < state->requests->len; i++)
        g_ptr_array_add(texts, ((const UserRequest *)state->requests->pdata[i])->text);
    return text_join(texts, "\n\n");
}

gboolean state_has_step(const State *state, gint64 step, GError **error)
{
    return (step >= 0 && step <= state->step) ||
           error_set(error, BELAY_ERROR_USAGE,
                     "The steps run from 0, the start, to %" G_GINT64_FORMAT ".", state->step);
}

gboolean state_has_open_request(const State *state)
{
    guint count = state->requests->len;

    return count && !((const UserRequest *)state->requests->pdata[count - 1])->finished;
}

static gboolean took_commits(const State *state)
{
    const cJSON *answer;

    cJSON_ArrayForEach (answer, state->commit_answers)
        if (json_is(answer, "action", "accept"))
            return TRUE;
    return FALSE;
}

const char *state_review_outcome(const State *state)
{
    if (state->last_review <= state->last_change)
        return NULL;
    return g_hash_table_size(state->accepted) || took_commits(state) ? "accepted" : "rejected";
}

gboolean state_is_reviewed_since_end(const State *state)
{
    return state->last_review > json_int(state->end, "seq", G_MAXINT);
}

const char *state_status_once_reviewed(const State *state, const char *status)
{
    const char *outcome = state_review_outcome(state);

    return outcome && g_str_equal(status, "stale") ? outcome : status;
}

const char *state_status(const State *state)
{
    if (json_true(state->end, "ranked"))
        return "ranked";
    return json_string(state->end, "status", state->gate ? "waiting" : "interrupted");
}

/* How each event changes a State, and the replay of a session into one. */
#include "core/base/text.h"
#include "core/journal/check-folders.h"
#include "core/journal/state.h"
#include "core/plan/evidence.h"
#include "core/protocol/events.h"

enum {
    KEPT_ENTRIES = 40,
    SENTENCE_CHARACTERS = 240,
};

static void keep_text(char **field, const cJSON *event, const char *key)
{
    g_free(*field);
    *field = g_strdup(json_string(event, key, NULL));
}

static void keep_json(cJSON **field, const cJSON *value)
{
    cJSON_Delete(*field);
    *field = cJSON_Duplicate(value, TRUE);
}

static void keep_newest(GPtrArray *list, const char *entry)
{
    guint at;

    if (g_ptr_array_find_with_equal_func(list, entry, g_str_equal, &at))
        g_ptr_array_remove_index(list, at);
    else if (list->len == KEPT_ENTRIES)
        g_ptr_array_remove_index(list, 0);
    g_ptr_array_add(list, g_strdup(entry));
}

G_GNUC_PRINTF(2, 3) static void keep_sentence(GPtrArray *list, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    g_autofree char *line = text_headline(text, SENTENCE_CHARACTERS);
    keep_newest(list, line);
}

static void add_unfinished(gpointer name, gpointer task, gpointer risks)
{
    g_autofree char *text =
        g_strdup_printf("Worker %s did not finish: %s", (char *)name, (char *)task);
    g_autofree char *line = text_headline(text, SENTENCE_CHARACTERS);

    json_append_string(risks, line);
}

void state_bequeath(const State *state, cJSON *event)
{
    g_autofree gpointer *accepted = g_hash_table_get_keys_as_array(state->accepted, NULL);

    json_set_strings(event, "decisions", state->decisions);
    json_set_strings(event, "risks", state->risks);
    json_set_string(event, "summary", state->summary);
    json_set_strv(event, "accepted", (char **)accepted);
    g_hash_table_foreach(state->workers, add_unfinished, json_get(event, "risks"));
}

static void fold_session(State *state, const cJSON *event)
{
    g_auto(GStrv) decisions = json_strv(event, "decisions"), risks = json_strv(event, "risks");
    g_auto(GStrv) accepted = json_strv(event, "accepted");

    for (char **decision = decisions; *decision; decision++)
        keep_newest(state->decisions, *decision);
    for (char **risk = risks; *risk; risk++)
        keep_newest(state->risks, *risk);
    for (char **path = accepted; *path; path++)
        g_hash_table_insert(state->accepted, g_strdup(*path), GINT_TO_POINTER(1));
    keep_text(&state->id, event, "session");
    keep_text(&state->parent, event, "parent");
    keep_text(&state->summary, event, "summary");
    keep_text(&state->branch, event, "branch");
    cJSON_Delete(state->place);
    state->place = cJSON_Duplicate(json_get(event, "place"), TRUE);
    state->step = json_int(event, "step", 0);
}

static void fold_branch(State *state, const cJSON *event)
{
    keep_text(&state->branch, event, "branch");
}

static void fold_model(State *state, const cJSON *event)
{
    if (json_get(event, "worker"))
        return;
    keep_text(&state->model, event, "model");
    state->window = json_int(event, "window", 0);
    state->window_is_guessed = json_true(event, "window_guessed");
}

static void fold_mode(State *state, const cJSON *event)
{
    keep_text(&state->mode, event, "mode");
}

static void fold_limits(State *state, const cJSON *event)
{
    keep_json(&state->limits, event);
}

static void fold_card(State *state, const cJSON *event)
{
    g_auto(GStrv) commands = json_strv(event, "checks");

    keep_json(&state->contract, event);
    card_free(state->card);
    state->card = card_new(json_get(event, "card"));
    for (char **command = commands; *command; command++)
        card_add_command(state->card, *command);
    check_folders_forget_moved(state);
}

static void fold_received(State *state, const cJSON *event)
{
    cJSON_AddItemToArray(state->inbox, cJSON_Duplicate(event, TRUE));
}

/* For "user" and "withdrawn", which both name the message that leaves the inbox. */
static void fold_taken(State *state, const cJSON *event)
{
    cJSON *message;

    cJSON_ArrayForEach (message, state->inbox) {
        if (json_int(message, "seq", 0) == json_int(event, "received", -1)) {
            cJSON_Delete(cJSON_DetachItemViaPointer(state->inbox, message));
            return;
        }
    }
}

/* Comments on the change take up the work that made it. What was asked since is part of that. */
static void reopen_goal_of_change(State *state)
{
    const char *goal = state_goal_of_change(state);

    for (guint i = state->requests->len; i-- > 0;) {
        UserRequest *earlier = state->requests->pdata[i];

        earlier->finished = FALSE;
        if (earlier->text == goal)
            break;
        earlier->opens = FALSE;
    }
}

static void note_change(State *state)
{
    gint64 goal = state_goal_seq(state);

    state->last_change = state->seq;
    for (guint i = 0; i < state->requests->len; i++) {
        UserRequest *request = state->requests->pdata[i];

        request->changed_files |= request->opens && request->seq == goal;
    }
}

static void fold_user(State *state, const cJSON *event)
{
    UserRequest *request = g_new0(UserRequest, 1);

    request->text = g_strdup(json_string(event, "text", ""));
    request->seq = state->seq;
    if (json_true(event, "review"))
        reopen_goal_of_change(state);
    request->opens = !state_has_open_request(state);
    g_ptr_array_set_size(state->refused, 0);
    g_ptr_array_add(state->requests, request);
    state->turn_steps = state->attempt_steps = 0;
    state->attempt = 1;
    keep_json(&state->end, NULL);
    keep_json(&state->failed_call, NULL);
    g_clear_pointer(&state->answer, g_free);
}

static void fold_reply(State *state, const cJSON *event)
{
    const cJSON *calls = json_get(event, "calls"), *call;

    state->turn_steps++;
    keep_json(&state->end, NULL);
    cJSON_ArrayForEach (call, calls)
        g_hash_table_insert(state->call_ids, g_strdup(json_string(call, "id", "")), NULL);
    if (json_get(event, "worker"))
        return;
    state->attempt_steps++;
    g_hash_table_remove_all(state->workers); /* Any still listed were killed, and the lead knows. */
    if (cJSON_GetArraySize(calls) == 0)
        keep_text(&state->answer, event, "text");
}

/* The path stays with the call's id until the result tells whether it could be read. */
static void fold_call(State *state, const cJSON *event)
{
    if (json_is(event, "name", "read_file") && json_get(event, "subject"))
        g_hash_table_insert(state->call_ids, g_strdup(json_string(event, "id", "")),
                            g_strdup(json_string(event, "subject", "")));
}

static void fold_result(State *state, const cJSON *event)
{
    g_auto(GStrv) changed = json_strv(event, "changed");
    const char *was_read = g_hash_table_lookup(state->call_ids, json_string(event, "id", ""));

    if (was_read && json_true(event, "ok"))
        keep_newest(state->read, was_read);
    if (*changed)
        note_change(state);
    if (json_is(event, "name", "run_command"))
        state->last_command = state->seq;
    for (char **path = changed; *path; path++)
        keep_newest(state->changed, *path);
    if (json_is(state->gate, "id", json_string(event, "id", "")))
        keep_json(&state->gate, NULL);
    if (!json_true(event, "ok") && !json_get(event, "worker"))
        keep_json(&state->failed_call, event);
    if (json_true(event, "cut_short"))
        keep_sentence(state->risks, "A %s call at step %.0f was cut short, and may be half done.",
                      json_string(event, "name", ""), json_number(event, "step", 0));
}

static void fold_gate(State *state, const cJSON *event)
{
    keep_json(&state->gate, event);
}

static void fold_answer(State *state, const cJSON *event)
{
    const char *subject = json_string(state->gate, "subject", NULL);
    const char *words = json_string(event, "text", "");

    keep_json(&state->last_answer, event);
    if (json_true(event, "moot")) {
        keep_json(&state->gate, NULL);
        return;
    }
    if (json_is(event, "decision", "always") && json_get(state->gate, "rule"))
        g_ptr_array_add(state->rules, g_strdup(json_string(state->gate, "rule", "")));
    if (subject && json_get(event, "by"))
        keep_sentence(state->refused, "%s", subject);
    if (!subject)
        keep_sentence(state->decisions, "Asked \"%s\", the user said: %s",
                      json_string(state->gate, "text", ""), words);
    else
        keep_sentence(state->decisions, "%s: `%s`. %s",
                      json_is(event, "decision", "no") ? "Refused" : "Approved", subject, words);
    keep_json(&state->gate, NULL);
}

static void fold_plan(State *state, const cJSON *event)
{
    keep_json(&state->graph, json_get(event, "tasks"));
    state->last_plan = state->seq;
}

static void fold_by_task(State *state, const cJSON *event)
{
    state->by_task = json_true(event, "on");
}

static void fold_assignment(State *state, const cJSON *event)
{
    keep_json(&state->assignment, event);
}

static void fold_check(State *state, const cJSON *event)
{
    if (!check_ran_elsewhere(state, event))
        evidence_add(state->evidence, event);
}

static void fold_failure(State *state, const cJSON *event)
{
    const char *command = json_string(event, "command", "");

    cJSON_DeleteItemFromObjectCaseSensitive(state->failures, command);
    if (!json_true(event, "ok"))
        json_set_string(state->failures, command, json_string(event, "output", ""));
}

static void fold_compaction(State *state, const cJSON *event)
{
    if (json_get(event, "summary") && !json_get(event, "worker"))
        keep_text(&state->summary, event, "summary");
}

static void fold_attempt(State *state, const cJSON *event)
{
    state->attempt = json_int(event, "attempt", 1);
    state->attempt_steps = 0;
}

/* A file may be accepted hunk by hunk, and a take-back undoes only the last of those. */
static void count_accepts(State *state, const char *path, int more)
{
    int count = GPOINTER_TO_INT(g_hash_table_lookup(state->accepted, path)) + more;

    if (count > 0)
        g_hash_table_insert(state->accepted, g_strdup(path), GINT_TO_POINTER(count));
    else
        g_hash_table_remove(state->accepted, path);
}

static void fold_review(State *state, const cJSON *event)
{
    g_auto(GStrv) paths = json_strv(event, "paths");
    g_autofree char *list = g_strjoinv(", ", paths);

    if (event_moves_take_back(event))
        state->last_review = state->seq;
    if (json_is(event, "action", "reject"))
        keep_sentence(state->decisions, "The user rejected %s%s. %s", *list ? "a change to " : "",
                      json_string(event, "commits", list), json_string(event, "comment", ""));
    else if (json_is(event, "of", "reject"))
        keep_sentence(state->decisions, "The user took back a rejection in %s.", list);
    else if (json_get(event, "commits"))
        keep_sentence(state->decisions, "The user took %s%s.",
                      json_is(event, "action", "take_back") ? "back " : "",
                      json_string(event, "commits", ""));
    for (char **path = paths; *path; path++) {
        if (json_is(event, "action", "accept"))
            count_accepts(state, *path, 1);
        else if (json_is(event, "action", "take_back") && !json_is(event, "of", "reject"))
            count_accepts(state, *path, -1);
    }
}

static void fold_commit_answer(State *state, const cJSON *event)
{
    cJSON *answers = state->commit_answers;

    if (!json_get(event, "commits"))
        return;
    if (json_is(event, "action", "take_back"))
        cJSON_DeleteItemFromArray(answers, cJSON_GetArraySize(answers) - 1);
    else
        cJSON_AddItemToArray(answers, cJSON_Duplicate(event, TRUE));
}

static void fold_undo(State *state, const cJSON *event)
{
    if (json_true(event, "files"))
        keep_sentence(state->decisions, "The user undid the changes after step %.0f.",
                      json_number(event, "step", 0));
}

static void fold_worker_start(State *state, const cJSON *event)
{
    state->workers_started++;
    g_hash_table_insert(state->workers, g_strdup(json_string(event, "name", "")),
                        g_strdup(json_string(event, "task", "")));
}

static void fold_worker_end(State *state, const cJSON *event)
{
    const char *name = json_string(event, "name", "");
    const char *task = g_hash_table_lookup(state->workers, name);

    if (json_get(event, "doubt"))
        keep_sentence(state->risks, "Worker %s: %s Its task: %s", name,
                      json_string(event, "doubt", ""), task ? task : "");
    else if (json_is(event, "role", "research"))
        keep_sentence(state->risks, "Worker %s said, without evidence (ref e%.0f): %s", name,
                      json_number(event, "seq", 0), json_string(event, "summary", ""));
    g_hash_table_remove(state->workers, name);
}

static void fold_end(State *state, const cJSON *event)
{
    gboolean well = json_is(event, "status", "verified") || json_is(event, "status", "finished");

    keep_json(&state->end, event);
    if (json_is(event, "status", "failed")) {
        state->attempt = 1;
        state->attempt_steps = 0;
    }
    /* A plan that waits for approval has not yet done what was asked. */
    for (guint i = 0; well && g_strcmp0(state->mode, "plan") != 0 && i < state->requests->len; i++)
        ((UserRequest *)state->requests->pdata[i])->finished = TRUE;
}

static void fold_tries_start(State *state, const cJSON *event G_GNUC_UNUSED)
{
    state->turn_steps = state->attempt_steps = 0;
    state->attempt = 1;
    keep_json(&state->end, NULL);
}

/* The messages that wait are still the parent's, which passes them on. */
static void fold_forked(State *state, const cJSON *event)
{
    fold_tries_start(state, event);
    cJSON_Delete(state->inbox);
    state->inbox = cJSON_CreateArray();
}

static const struct {
    const char *type;
    void (*fold)(State *state, const cJSON *event);
    gboolean lasts; /* It holds even where the conversation is rewound past it. */
} folds[] = {
    { "reply", fold_reply, FALSE },
    { "call", fold_call, FALSE },
    { "result", fold_result, FALSE },
    { "user", fold_user, FALSE },
    { "approval", fold_gate, FALSE },
    { "question", fold_gate, FALSE },
    { "answer", fold_answer, FALSE },
    { "plan", fold_plan, FALSE },
    { "attempt", fold_attempt, FALSE },
    { "compaction", fold_compaction, FALSE },
    { "worker_start", fold_worker_start, FALSE },
    { "worker_end", fold_worker_end, FALSE },
    { "end", fold_end, FALSE },
    { "tries_start", fold_tries_start, FALSE },
    { "forked", fold_forked, TRUE },
    { "received", fold_received, TRUE },
    { "user", fold_taken, TRUE },
    { "withdrawn", fold_taken, TRUE },
    { "session", fold_session, TRUE },
    { "branch", fold_branch, TRUE },
    { "card", fold_card, TRUE },
    { "model", fold_model, TRUE },
    { "mode", fold_mode, TRUE },
    { "by_task", fold_by_task, TRUE },
    { "assignment", fold_assignment, TRUE },
    { "limits", fold_limits, TRUE },
    { "check", fold_failure, TRUE },
    { "check", fold_check, TRUE },
    { "baseline", fold_check, TRUE },
    { "proof", fold_check, TRUE },
    { "review", fold_review, TRUE },
    { "review", fold_commit_answer, TRUE },
    { "undo", fold_undo, TRUE },
};

/* What was spent stays spent, and a step's number is never used again. */
static void count(State *state, const cJSON *event)
{
    const cJSON *usage = json_get(event, "usage");

    state->seq = json_int(event, "seq", state->seq);
    state->updated_ms = json_int(event, "time", state->updated_ms);
    state->step = MAX(state->step, json_int(event, "step", 0));
    if (!usage)
        return;
    state->spent.input += json_int(usage, "input", 0);
    state->spent.cached += json_int(usage, "cached", 0);
    state->spent.output += json_int(usage, "output", 0);
    state->spent.cost += json_number(usage, "cost", 0);
    state->spent.unpriced |= !json_get(usage, "cost");
}

static void fold(State *state, const cJSON *event, gboolean rewound)
{
    const char *type = json_string(event, "type", "");

    count(state, event);
    family_fold(&state->family, event);
    for (gsize i = 0; i < G_N_ELEMENTS(folds); i++)
        if (g_str_equal(folds[i].type, type) && (folds[i].lasts || !rewound))
            folds[i].fold(state, event);
}

void state_fold(State *state, const cJSON *event)
{
    fold(state, event, FALSE);
}

typedef struct {
    gint64 first, end;
} Span;

typedef struct {
    State *state;
    GArray *rewound; /* Span */
    EventFunc on_event;
    gpointer data;
} Load;

static void load_rewind(const cJSON *event, gpointer data)
{
    Load *load = data;
    Span span = { json_int(event, "from_seq", 0), json_int(event, "seq", 0) };

    if (span.first)
        g_array_append_val(load->rewound, span);
}

static void load_event(const cJSON *event, gpointer data)
{
    Load *load = data;
    gint64 seq = json_int(event, "seq", 0);
    gboolean rewound = FALSE;

    for (guint i = 0; i < load->rewound->len; i++) {
        const Span *span = &g_array_index(load->rewound, Span, i);
        rewound |= seq >= span->first && seq < span->end;
    }
    fold(load->state, event, rewound);
    if (load->on_event && !rewound)
        load->on_event(event, load->data);
}

State *state_load(Db *db, const char *session, EventFunc on_event, gpointer data, GError **error)
{
    g_autoptr(State) state = state_new();
    g_autoptr(GArray) rewound = g_array_new(FALSE, FALSE, sizeof(Span));
    Load load = { .state = state, .rewound = rewound, .on_event = on_event, .data = data };

    if (!journal_replay(db, session, "undo", load_rewind, &load, error) ||
        !journal_replay(db, session, NULL, load_event, &load, error))
        return NULL;
    return g_steal_pointer(&state);
}

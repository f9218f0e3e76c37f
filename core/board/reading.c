#include "core/board/reading.h"

#include "core/base/text.h"
#include "core/protocol/sentence.h"
#include "core/session/beacon.h"
#include "core/session/others.h"
#include "core/session/sessions.h"

enum {
    TASK_BYTES = 4000,
    DETAIL_CHARACTERS = 300,
    RECENT_LINES = 6,
    RECENT_CHARACTERS = 200,
    RECENT_HOURS = 72, /* A weekend. What has waited longer gives way to the sessions at work. */
};

struct Reading {
    BoardProject *source;
    char *id, *key;
    State *state; /* NULL between readings, unless the session is open. */
    cJSON *review;
    GPtrArray *recent; /* Strings, oldest first. */
    gint64 began_ms, worked_ms;
    gboolean is_sent_back; /* Its last message is belay's, on why the change cannot land. */
    /* What was pending when the newest change or review had this seq; -1 to look again. */
    gint64 peeked_at;
    Change *change;
    Footprint *footprint;
    cJSON *commits;
};

Reading *reading_new(BoardProject *source, const char *session)
{
    Reading *reading = g_new0(Reading, 1);

    reading->source = source;
    reading->id = g_strdup(session);
    reading->key = beacon_name(source->project, session);
    reading->recent = g_ptr_array_new_with_free_func(g_free);
    return reading;
}

static void forget_change(Reading *reading)
{
    g_clear_pointer(&reading->change, change_unref);
    g_clear_pointer(&reading->footprint, footprint_unref);
    g_clear_pointer(&reading->commits, cJSON_Delete);
}

void reading_free(Reading *reading)
{
    forget_change(reading);
    g_clear_pointer(&reading->state, state_free);
    cJSON_Delete(reading->review);
    g_ptr_array_unref(reading->recent);
    g_free(reading->id);
    g_free(reading->key);
    g_free(reading);
}

gboolean reading_outdate(Reading *reading, const BoardProject *source)
{
    if (reading->source != source || !reading->change || !reading->change->files->len)
        return FALSE;
    reading->peeked_at = -1;
    return TRUE;
}

/* The journal */

static void note_line(Reading *reading, const char *name, const char *text)
{
    g_autofree char *line = text_headline(text, RECENT_CHARACTERS);

    if (reading->recent->len == RECENT_LINES)
        g_ptr_array_remove_index(reading->recent, 0);
    g_ptr_array_add(reading->recent, g_strjoin(" ", name, line, NULL));
}

static void note_event(const cJSON *event, gpointer data)
{
    static const char *const work[] = {
        "session", "forked", "user", "reply", "end", "review", NULL
    };
    Reading *reading = data;

    if (g_strv_contains(work, json_string(event, "type", "")))
        reading->worked_ms = json_int(event, "time", 0);
    if (json_is(event, "type", "call"))
        note_line(reading, json_string(event, "name", ""), json_string(event, "subject", ""));
    else if (json_is(event, "type", "reply") && !text_is_blank(json_string(event, "text", NULL)))
        note_line(reading, "said:", json_string(event, "text", ""));
    if (json_is(event, "type", "user"))
        reading->is_sent_back = event_is_sent_back(event);
    if (!reading->began_ms || json_is(event, "type", "forked"))
        reading->began_ms = json_int(event, "time", 0);
    if (json_is(event, "type", "review")) {
        cJSON_Delete(reading->review);
        reading->review = cJSON_Duplicate(event, TRUE);
    }
}

/* FALSE where that cannot do: an undo takes back events that are folded already. */
static gboolean fold_news(Reading *reading)
{
    g_autoptr(GString) lines = g_string_new(NULL);

    if (!journal_append_lines(reading->source->db, reading->id, reading->state->seq + 1, lines,
                              NULL))
        return FALSE;
    for (const char *line = lines->str, *end; (end = strchr(line, '\n')); line = end + 1) {
        g_autoptr(cJSON) event = cJSON_ParseWithLength(line, end - line);

        if (!event || json_is(event, "type", "undo"))
            return FALSE;
        state_fold(reading->state, event);
        note_event(event, reading);
    }
    return TRUE;
}

static gboolean read_journal(Reading *reading, GError **error)
{
    if (reading->state && fold_news(reading))
        return TRUE;
    g_clear_pointer(&reading->state, state_free);
    g_ptr_array_set_size(reading->recent, 0);
    reading->peeked_at = -1;
    reading->state = state_load(reading->source->db, reading->id, note_event, reading, error);
    return reading->state != NULL;
}

/* The layer */

static gboolean read_layer(Reading *reading, gboolean in_turn, GError **error)
{
    BoardProject *source = reading->source;
    const State *state = reading->state;
    gint64 moved_at = MAX(state->last_change, state->last_review);

    if (in_turn && !state->gate && reading->peeked_at == moved_at)
        return TRUE;
    forget_change(reading);
    reading->change = sessions_peek(source->project, source->settings, reading->id, error);
    reading->peeked_at = reading->change ? moved_at : -1;
    if (!reading->change)
        return FALSE;
    if (reading->change->files->len && !source->watch) {
        g_autofree char *layer = sessions_layer(source->project, reading->id);

        source->watch = tree_watch_new(source->project, layer, source->settings);
    }
    reading->footprint = footprint_new(reading->change, source->project->root);
    g_autoptr(Commits) commits =
        in_turn && !state->gate
            ? NULL
            : sessions_peek_commits(source->project, source->settings, reading->id);
    reading->commits = commits ? cJSON_Duplicate(commits_listing(commits), TRUE) : NULL;
    return TRUE;
}

/* The row */

static void settle(BoardRow *row, Urgency urgency, const char *state, const char *detail)
{
    gboolean is_old = g_get_real_time() - row->worked_ms * 1000 > RECENT_HOURS * G_TIME_SPAN_HOUR;
    gboolean has_work = row->change->files->len || board_row_has_commits(row);

    row->urgency = urgency != URGENCY_DECISION || !is_old ? urgency
                   : has_work                             ? URGENCY_LEFT
                                                          : URGENCY_DONE;
    row->state = g_strdup(state);
    row->detail = text_headline(detail ? detail : "", DETAIL_CHARACTERS);
}

/* The names of the tries or tasks that it waits for; empty while its own model works. */
static char *name_working_children(const State *state)
{
    const Family *family = &state->family;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    const cJSON *child;

    cJSON_ArrayForEach (child, family->children)
        if (!json_get(child, "status") &&
            (json_get(child, "task") ? state->by_task : family->in_tries))
            g_ptr_array_add(names, (char *)json_string(child, "name", ""));
    return text_join(names, ", ");
}

static void settle_at_work(const Reading *reading, BoardRow *row, const cJSON *beacon)
{
    const State *state = reading->state;
    g_autofree char *children = name_working_children(state);
    const char *status = json_string(beacon, "status", "idle");
    const char *detail = json_string(beacon, "detail", ""), *last = json_string(beacon, "last", "");
    g_autoptr(GString) text = g_string_new(NULL);

    if (*children && row->in_turn && !*detail) {
        status = "running";
        detail = children;
    } else if (g_str_equal(status, "running") && g_str_has_prefix(last, detail)) {
        detail = last;
    } else if (g_str_equal(status, "proving")) {
        detail = "The checks passed. belay finds how much that proves.";
    }
    row->verdict = state->card->checks->len ? VERDICT_UNCHECKED : VERDICT_NONE;
    if (row->in_turn && reading->is_sent_back)
        g_string_append(text, "sent back: it did not pass on your files · ");
    if (row->in_turn && state->attempt > 1)
        g_string_append_printf(text, "attempt %" G_GINT64_FORMAT " · ", state->attempt);
    if (*detail)
        g_string_append(text, detail);
    else
        g_string_append_printf(text, "step %" G_GINT64_FORMAT "%s%s", state->step + 1,
                               *last ? ", after " : "", last);
    settle(row, URGENCY_WORKING, g_str_equal(status, "idle") ? "thinking" : status, text->str);
}

static gboolean is_checked_since_end(const State *state)
{
    const cJSON *newest = state->evidence->child ? state->evidence->child->prev : NULL;

    return json_int(newest, "seq", 0) > json_int(state->end, "seq", 0);
}

/* A verdict holds only for the content that it was given on, so the evidence has the last word. But
 * it knows nothing of the plan, or of a hook that failed the turn. */
static gboolean ending_outranks(const State *state, Verdict verdict)
{
    const char *const verdicts[] = { "verified", "finished", "needs_review", "failed", NULL };

    return !g_strv_contains(verdicts, state_status(state)) || verdict == VERDICT_NONE ||
           (verdict == VERDICT_PASSED && !json_is(state->end, "status", "verified") &&
            (json_true(state->end, "by_plan") || !is_checked_since_end(state)));
}

static const char *reason_for_ending(const State *state)
{
    return state->end ? json_string(state->end, "reason", NULL) : "belay ended during its turn";
}

/* An ending's reason may begin with what the checks say, which is not what holds the change up. */
static const char *name_obstacle(const State *state, const char *of_checks)
{
    const char *reason = reason_for_ending(state);
    g_autofree char *opening = g_strconcat(of_checks, "; ", NULL);

    return !reason ? of_checks : reason + (g_str_has_prefix(reason, opening) ? strlen(opening) : 0);
}

static void settle_pending(BoardRow *row, const State *state, const char *why)
{
    g_autofree char *conflict = change_name_conflicts(row->change);
    const char *rival = row->is_task ? "its lead's files" : "your files";
    const char *sequel = others_reason_waits(state) ? "; the reason waits for its agent" : "";
    g_autofree char *detail = conflict
                                  ? g_strconcat("with ", rival, ", in ", conflict, sequel, NULL)
                                  : g_strconcat(why, sequel, NULL);

    if (conflict)
        settle(row, URGENCY_DECISION, "conflict", detail);
    else if (row->is_task && json_is(state->end, "status", "finished"))
        settle(row, URGENCY_DECISION, "finished", "its change goes through its lead");
    else if (ending_outranks(state, row->verdict))
        settle(row, URGENCY_DECISION, state_status(state), name_obstacle(state, why));
    else
        settle(row, URGENCY_DECISION,
               row->verdict == VERDICT_PASSED ? "verified" : evidence_verdict_name(row->verdict),
               detail);
}

static void settle_spent(BoardRow *row, const State *state)
{
    const char *status = state_status(state);
    gboolean ended_well = g_str_equal(status, "verified") || g_str_equal(status, "finished");
    gboolean is_known =
        state_is_reviewed_since_end(state) || json_is(state->end, "status", "interrupted");

    if (board_row_has_commits(row)) {
        g_autofree char *detail =
            g_strconcat("to take: ", json_string(row->commits, "summary", ""), NULL);

        settle(row, URGENCY_DECISION, "commits", detail);
    } else if (!ended_well && !is_known) {
        settle(row, URGENCY_DECISION, status, reason_for_ending(state));
    } else if (state_review_outcome(state)) {
        settle(row, URGENCY_DONE, state_review_outcome(state), NULL);
    } else {
        /* Nothing says that a pass still holds, and nothing depends on it. */
        settle(row, URGENCY_DONE, ended_well ? "finished" : status, state->answer);
    }
}

/* Tries that begin where it stands carry its change on, so it has none of its own to accept. Those
 * from an earlier step do not. */
static void settle_ranked(BoardRow *row, const State *state)
{
    const cJSON *ranking = json_get(state->family.ranking, "ranking"), *try;
    const cJSON *best = cJSON_GetArrayItem(ranking, 0);
    g_autoptr(GStrvBuilder) ids = g_strv_builder_new();
    const cJSON *child = family_child(&state->family, json_string(best, "session", ""));
    g_autofree char *detail = g_strdup_printf(
        "%s ranks first: %s", json_string(child, "name", "one"), json_string(best, "why", ""));

    if (json_int(state->family.tries, "from_step", state->step) >= state->step) {
        change_unref(row->change);
        row->change = change_new();
        g_clear_pointer(&row->commits, cJSON_Delete);
        g_clear_pointer(&row->proof, cJSON_Delete);
    }
    cJSON_ArrayForEach (try, ranking)
        g_strv_builder_add(ids, json_string(try, "session", ""));
    row->ranking = g_strv_builder_end(ids);
    row->can_continue = FALSE;
    settle(row,
           row->change->files->len || board_row_has_commits(row) ? URGENCY_DECISION : URGENCY_DONE,
           "ranked", detail);
}

static char *judge(Reading *reading, BoardRow *row)
{
    BoardProject *source = reading->source;
    const State *state = reading->state;
    g_autofree char *revision =
        row->change->files->len || state->gate
            ? sessions_peek_revision(source->project, source->settings, state, &source->tree)
            : NULL;
    const cJSON *proof = evidence_proof(state->evidence, state->card, revision);
    char *why = NULL;

    row->verdict = evidence_judge(state->evidence, state->card, revision, row->change, &why);
    if ((row->verdict == VERDICT_PASSED || row->verdict == VERDICT_NEEDS_REVIEW) &&
        evidence_proof_covers(proof, row->change))
        row->proof = cJSON_Duplicate(proof, TRUE);
    if (!source->watch)
        g_clear_pointer(&source->tree, revisions_free);
    return why;
}

static void weigh(Reading *reading, BoardRow *row, const cJSON *beacon)
{
    const State *state = reading->state;
    gboolean is_busy =
        row->in_turn || (json_get(beacon, "status") && !json_is(beacon, "status", "idle"));
    gboolean is_dropped = !is_busy && sessions_is_dropped(reading->source->db, state);
    gboolean at_gate = state->gate && !is_dropped;

    if (is_busy && !at_gate) {
        settle_at_work(reading, row, beacon);
        return;
    }
    g_autofree char *why = judge(reading, row);
    row->can_continue =
        !is_busy && !at_gate && (state_has_open_request(state) || state->inbox->child);
    row->gate = at_gate ? cJSON_Duplicate(state->gate, TRUE) : NULL;
    if (at_gate)
        settle(row, URGENCY_GATE, "waiting",
               json_string(state->gate, "subject", json_string(state->gate, "text", "")));
    else if (state->family.ranking && state->end && !json_is(state->end, "session", state->id))
        settle_ranked(row, state);
    else if (is_dropped && !row->change->files->len && !board_row_has_commits(row))
        settle(row, URGENCY_DONE, "dropped", NULL);
    else if (row->change->files->len)
        settle_pending(row, state, why);
    else if (row->is_task && json_is(state->end, "status", "finished") && !state->last_review &&
             sessions_has_joined(reading->source->db, reading->id))
        settle(row, URGENCY_DONE, "joined", state->answer);
    else
        settle_spent(row, state);
}

static void name_row(const Reading *reading, BoardRow *row, const char *task)
{
    row->id = g_strdup(reading->id);
    row->root = g_strdup(reading->source->project->root);
    row->project = g_strdup(reading->source->project->name);
    row->task = text_clip(task, TASK_BYTES, "");
    row->change = reading->change ? change_ref(reading->change) : change_new();
    row->footprint = reading->footprint ? footprint_ref(reading->footprint) : NULL;
    row->began_ms = row->updated_ms = reading->began_ms;
    row->worked_ms = reading->worked_ms;
    row->cost = -1;
}

static const char *task_of(const State *state)
{
    if (json_get(state->family.forked, "title"))
        return json_string(state->family.forked, "title", "");
    return state_goal(state) ? state_goal(state) : json_string(state->inbox->child, "text", NULL);
}

/* A try or a task is listed below its parent, which has the first task. */
static char *first_task_of(const State *state)
{
    const UserRequest *first = state->requests->len ? state->requests->pdata[0] : NULL;

    return first && first->seq != state_goal_seq(state) && !json_get(state->family.forked, "name")
               ? text_clip(first->text, TASK_BYTES, "")
               : NULL;
}

static void fill_row(Reading *reading, BoardRow *row, const cJSON *beacon)
{
    const State *state = reading->state;

    name_row(reading, row, task_of(state));
    row->first_task = first_task_of(state);
    row->address = g_strdup(json_string(beacon, "address", NULL));
    row->branch = g_strdup(state->branch);
    row->parent = g_strdup(json_string(state->family.forked, "parent", NULL));
    row->name = g_strdup(json_string(state->family.forked, "name", NULL));
    row->is_task = json_get(state->family.forked, "task") != NULL;
    row->answer = state->answer ? text_clip(state->answer, TASK_BYTES, "") : NULL;
    row->recent = text_join(reading->recent, "\n");
    row->updated_ms = state->updated_ms;
    row->step = state->step;
    /* A child counts its steps on from its parent's, and a parent of tries may take none. */
    gboolean has_spent =
        state->step > json_int(state->family.forked, "step", 0) || state->spent.cost > 0;
    row->cost = state->spent.unpriced || !has_spent ? -1 : state->spent.cost;
    row->review = cJSON_Duplicate(reading->review, TRUE);
    row->commits = cJSON_Duplicate(reading->commits, TRUE);
    weigh(reading, row, beacon);
}

BoardRow *reading_take(Reading *reading, gboolean has_server)
{
    /* First, since a turn's end is journalled before the beacon says that it is over. */
    g_autoptr(cJSON) beacon =
        has_server ? beacon_read(reading->source->project, reading->id) : NULL;
    g_autoptr(GError) error = NULL;
    BoardRow *row = board_row_new(reading->key);

    row->in_turn = json_true(beacon, "in_turn");
    row->listens = json_true(beacon, "listens");
    if (read_journal(reading, &error) && reading->state->id && task_of(reading->state) &&
        read_layer(reading, row->in_turn, &error))
        fill_row(reading, row, beacon);
    if (error) {
        forget_change(reading);
        name_row(reading, row,
                 reading->state && task_of(reading->state) ? task_of(reading->state) : "");
        settle(row, URGENCY_DECISION, "error", error->message);
    }
    if (!beacon)
        g_clear_pointer(&reading->state, state_free);
    return row;
}

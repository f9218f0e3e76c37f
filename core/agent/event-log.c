#include "core/agent/event-log.h"

#include "core/base/clock.h"
#include "core/base/text.h"

struct EventLog {
    Db *db;
    char *session, *payer;
    State *state;
    GError *error;
    gboolean is_kept, notes_are_due;
};

EventLog *event_log_new(Db *db, const char *session, gboolean is_new)
{
    EventLog *log = g_new0(EventLog, 1);

    log->db = db;
    log->session = g_strdup(session);
    log->state = state_new();
    log->is_kept = !is_new;
    return log;
}

void event_log_free(EventLog *log)
{
    state_free(log->state);
    g_clear_error(&log->error);
    g_free(log->session);
    g_free(log->payer);
    g_free(log);
}

const State *event_log_state(const EventLog *log)
{
    return log->state;
}

gboolean event_log_load(EventLog *log, EventFunc on_event, gpointer data, GError **error)
{
    g_autoptr(State) loaded = state_load(log->db, log->session, on_event, data, error);

    if (!loaded)
        return FALSE;
    State old = *log->state;
    *log->state = *loaded;
    *loaded = old;
    return TRUE;
}

static gboolean type_is_among(const cJSON *event, const char *const *types)
{
    return g_strv_contains(types, json_string(event, "type", ""));
}

void event_log_set_payer(EventLog *log, const char *payer)
{
    text_assign(&log->payer, payer);
}

const char *event_log_payer(const EventLog *log)
{
    return log->payer;
}

/* Adds an event's cost to the budget that children share. One that is passed up from a child of
 * this session's was added by that child. */
static gboolean pay(EventLog *log, const cJSON *event, GError **error)
{
    double cost = log->payer ? json_number(json_get(event, "usage"), "cost", 0) : 0;

    return cost <= 0 || json_get(event, "child") ||
           journal_add_to_note(log->db, log->payer, SHARED_COST, cost, G_MAXDOUBLE, error);
}

gboolean event_log_keep(EventLog *log, GError **error)
{
    if (!log->payer && !journal_mark_used(log->db, log->session, error))
        return FALSE;
    log->is_kept = TRUE;
    return TRUE;
}

/* The session is listed before the event is stored, so that a kill between the two cannot hide a
 * session that has a message. A message that is only received may still be withdrawn. */
static gboolean list_session(EventLog *log, const cJSON *event, GError **error)
{
    static const char *const uses[] = { "user", "end", NULL };

    /* After tries, the best of them is the latest session. */
    if (json_true(event, "ranked") && !log->payer)
        return event_log_keep(log, error) &&
               journal_mark_used(log->db, json_string(event, "session", ""), error);
    if (type_is_among(event, uses) || (!log->is_kept && json_is(event, "type", "note")))
        return event_log_keep(log, error);
    return log->is_kept || !json_is(event, "type", "received") ||
           journal_mark_used(log->db, log->session, error);
}

gboolean event_log_append(EventLog *log, cJSON *event, const char *whole)
{
    static const char *const unnoted[] = { "reply",      "call", "result", "received",
                                           "compaction", "note", NULL };

    json_set_number(event, "seq", (double)log->state->seq + 1);
    json_set_number(event, "time", (double)clock_wall_ms());
    if (log->error || !list_session(log, event, &log->error) ||
        !journal_append(log->db, log->session, event, whole, &log->error) ||
        !pay(log, event, &log->error))
        return FALSE;
    state_fold(log->state, event);
    log->notes_are_due |= !type_is_among(event, unnoted) || json_get(event, "changed");
    return TRUE;
}

void event_log_break(EventLog *log, const GError *error)
{
    if (!log->error)
        log->error = g_error_copy(error);
}

const GError *event_log_error(const EventLog *log)
{
    return log->error;
}

gboolean event_log_is_worth_keeping(const EventLog *log)
{
    return log->is_kept || log->state->inbox->child;
}

gboolean event_log_notes_are_due(const EventLog *log)
{
    return log->notes_are_due;
}

void event_log_set_notes_due(EventLog *log, gboolean due)
{
    log->notes_are_due = due;
}

/* One session's end of the journal: it stores each event, and keeps the state that they add up to.
 * Needs the session's lock. */
#pragma once
#include "core/journal/state.h"

typedef struct EventLog EventLog;

/* `is_new`: the session is removed on closing, unless something worth keeping happens in it. */
EventLog *event_log_new(Db *db, const char *session, gboolean is_new);
void event_log_free(EventLog *log);

/* It stays at this address for as long as the log lives. */
const State *event_log_state(const EventLog *log);
/* Folds the state from the journal, on opening and after a rewind. See state_load(). */
gboolean event_log_load(EventLog *log, EventFunc on_event, gpointer data, GError **error);

/* Gives the event its "seq" and "time", stores it, and folds it. `whole`: see journal_append().
 * FALSE when it could not be stored, which breaks the log. */
gboolean event_log_append(EventLog *log, cJSON *event, const char *whole);

/* Once something could not be stored, nothing more may happen. The first error is kept. */
void event_log_break(EventLog *log, const GError *error);
const GError *event_log_error(const EventLog *log); /* NULL while it is sound. */

/* While a parent runs the session, it never becomes the latest, and what it spends is added to the
 * note SHARED_COST of `payer`, the session whose budget it shares. NULL ends that. */
#define SHARED_COST "shared cost"
void event_log_set_payer(EventLog *log, const char *payer);
const char *event_log_payer(const EventLog *log);

gboolean event_log_is_worth_keeping(const EventLog *log);
gboolean event_log_keep(EventLog *log, GError **error);

/* Whether PLAN, STATE and HANDOFF may no longer say what the journal does. */
gboolean event_log_notes_are_due(const EventLog *log);
void event_log_set_notes_due(EventLog *log, gboolean due);

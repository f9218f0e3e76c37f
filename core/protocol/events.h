/* The table of events: what a session tells its clients. docs/events.md is made from it.
 * Events are released, so a row only ever gains fields. */
#pragma once
#include "core/base/json.h"
#include "core/protocol/change.h"

typedef struct {
    cJSON *json;    /* Has "type". */
    Change *change; /* With "change" events, and with the answers that return one. */
} Event;

void event_free(Event *event);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Event, event_free)

typedef enum {
    EVENT_JOURNALLED, /* It also has "seq" and "time". */
    EVENT_LIVE,
    EVENT_SNAPSHOT, /* Live, and the newest one is sent to each client that attaches. */
} EventKind;

typedef struct {
    const char *type;
    EventKind kind;
    const char *fields; /* See fields.h. Any event may also have "worker". */
    const char *when;   /* For the manual. */
} EventSpec;

extern const EventSpec event_specs[]; /* Ends with a zeroed row. */

const EventSpec *event_spec(const cJSON *event); /* NULL for an unknown type. */
/* Holds an event against its row. `returns` are more fields that it may have. */
gboolean event_check(const cJSON *event, const char *returns, GError **error);

/* Where BELAY_CHECK_EVENTS names a file, as in the tests, a failure of that check is added to it.
 */
void event_check_for_tests(const cJSON *event, const char *returns);

/* Whether it is an accept, a reject or a take-back, which moves what "take_back" would take back.
 */
gboolean event_moves_take_back(const cJSON *event);

/* The "fatal" event for an error. */
cJSON *event_fatal(const GError *error);
/* The exit code for the status of an "end". */
int event_exit_code(const char *status);

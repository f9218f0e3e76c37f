/* The table of requests: what a client may ask of a session. docs/events.md is made from it.
 * Requests are internal, so both ends must have the same table: see protocol_version(). */
#pragma once
#include "core/base/json.h"

/* What a request must have before it is served. */
typedef enum {
    NEEDS_NOTHING,      /* It is served at once. */
    NEEDS_VIEW_IF_FREE, /* During a command or a check it is served at once, without the view. */
    NEEDS_VIEW,         /* It waits for a running command or check. */
    NEEDS_IDLE,         /* The view too, and it is refused during a turn. */
} Need;

typedef struct {
    const char *type;
    Need need;
    const char *fields;  /* See fields.h. Every request also has "request", its number. */
    const char *returns; /* What its "done" event may have besides the usual. */
    const char *does;    /* For the manual. */
} RequestSpec;

extern const RequestSpec request_specs[]; /* Ends with a zeroed row. */

/* The request's row, if it has exactly the fields of that row. */
const RequestSpec *request_check(const cJSON *request, GError **error);

/* belay's version, and a hash of both tables. g_free() it. */
char *protocol_version(void);

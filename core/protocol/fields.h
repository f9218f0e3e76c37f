/* The fields of an event or a request, as the protocol's tables write them:
 *
 *     "step:count paths?:texts decision:yes|always|no"
 *
 * A ? marks a field that may be missing. The types are text, number, count (a whole number from 0),
 * switch, texts (a list of text), list and object; or the words that the field may be, with bars
 * between them. */
#pragma once
#include "core/base/json.h"

typedef struct {
    char *name, *type;
    gboolean is_optional;
} Field;

GArray *fields_read(const char *fields); /* Of Field. */

/* FALSE, with BELAY_ERROR_USAGE, for a field of `object` that is missing, unknown, there twice or
 * of another type. `what` names the object in the message. */
gboolean fields_check(const cJSON *object, const char *fields, const char *what, GError **error);

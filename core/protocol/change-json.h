/* A change as JSON, for its way from a session to a client. */
#pragma once
#include "core/base/json.h"
#include "core/protocol/change.h"

/* The field of a line that carries the change of its Event. */
#define CHANGE_FIELD "$change"

/* `base` is a change that both ends have; or NULL. The contents of its files are not sent again. */
cJSON *change_to_json(const Change *change, const Change *base);
Change *change_from_json(const cJSON *json, const Change *base);

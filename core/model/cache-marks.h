/* Asking Claude to cache a request. Other models cache without being asked. */
#pragma once
#include "core/model/wire.h"

gboolean cache_marks_last_an_hour(const WireTarget *target, const ModelRequest *request);
/* The value for a "cache_control" member; NULL when the request is to have none. */
cJSON *cache_mark_new(const WireTarget *target, const ModelRequest *request);
/* The encoded values of a request's last message, as an array that is ready for a mark; NULL
 * unless the target wants one there. */
cJSON *cache_marks_last_values(const WireTarget *target, const ModelRequest *request,
                               const GString *values);

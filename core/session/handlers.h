/* Which function serves which request. */
#pragma once
#include "core/session/request.h"

/* NULL for "interrupt" and "stop", which the server itself serves. */
Handler *handlers_find(const char *type);

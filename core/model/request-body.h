/* The body of a request, in the format of its target. */
#pragma once
#include "core/model/wire.h"

/* Only messages that are new to the target are encoded. */
GString *request_body_write(const WireTarget *target, const ModelRequest *request);

/* The body of a request, in the format of its target. */
#pragma once
#include "core/model/wire.h"

/* Only messages that are new to the target are encoded. */
GString *request_body_write(const WireTarget *target, const ModelRequest *request);
/* After that: marks the echo of the request's reply, so that it goes back only to this target. */
void request_body_sign_echo(const WireTarget *target, const ModelRequest *request, cJSON *echo);

/* The words in which servers say why a reply stopped. */
#pragma once
#include "core/model/partial-reply.h"

/* Records the reason, which may be empty. Of several, the gravest counts. */
void stop_reason_read(PartialReply *partial, const char *reason);

/* Turning a reply that has arrived into a message. */
#pragma once
#include "core/model/partial-reply.h"

/* Once. Recovers calls that were printed as text, and marks those that must not run. */
ModelReply *reply_finish(PartialReply *partial);

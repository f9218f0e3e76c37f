/* Reading a reply in the Chat Completions format, with the oddities of its many servers. */
#pragma once
#include "core/model/partial-reply.h"

/* Takes one event, or a whole reply that was not streamed. */
void wire_chat_read(PartialReply *partial, const cJSON *event);

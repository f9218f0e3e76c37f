/* Tools for a server that cannot pass them on. The system prompt describes them, and each reply is
 * one JSON object, a call or an answer. Where the server can, it holds the model to that shape. */
#pragma once
#include "core/model/partial-reply.h"

char *prompt_tools_system_prompt(const ModelRequest *request);
char *prompt_tools_schema(const ModelRequest *request);
/* A reply or a result as the model sees it here; NULL for a message that stays as it is. */
Message *prompt_tools_message(const Message *message);
/* Before reply_finish(): unwraps an answer, and has a call that never ends count as a broken one.
 */
void prompt_tools_read(PartialReply *partial);

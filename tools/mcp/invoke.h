/* Calls a server's tool for the model. The protocol runs on a thread of its own, so that the
 * call's thread is free to put the server's questions to the user, and to keep the time. */
#pragma once
#include "tools/mcp/client.h"

/* The result of tools/call. Fails as call_ask() does when a question has no answer yet. */
cJSON *mcp_invoke(Call *call, McpClient *client, const char *server, const char *tool,
                  GError **error);

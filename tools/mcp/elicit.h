/* Elicitation: a server asks the user to fill in a form, or to open a page. Each field is a
 * question, and nothing is sent before a gate has shown all of it. The model sees neither. */
#pragma once
#include "core/agent/tool.h"

/* The result for the server. `asked` is a set of strings that lasts for the call, and starts empty.
 * `resends`: the answer can reach the server only with a second call, so the gate asks for that
 * too. NULL, with an error as call_ask() gives, when the user has neither agreed nor refused. */
cJSON *mcp_elicit(Call *call, const char *server, const cJSON *params, GHashTable *asked,
                  gboolean resends, GError **error);

/* What a server said of itself when it last started, kept so that a session which calls none of its
 * tools need not start it: {"tools", "dropped", "instructions", "version"}. Any thread. */
#pragma once
#include "tools/mcp/config.h"

/* NULL when there is none, or when it is older than a day or than its own "seconds". */
cJSON *mcp_catalogue_load(const McpConfig *config);
/* It is only a cache, so a failure is not reported: the server is then started sooner. */
void mcp_catalogue_save(const McpConfig *config, const cJSON *catalogue);
void mcp_catalogue_forget(const McpConfig *config);

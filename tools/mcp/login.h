/* Signs the user in to an MCP server on HTTP: OAuth's authorization code, with PKCE. */
#pragma once
#include "tools/mcp/config.h"

/* Calls `show` with the address that the user must open, waits for the browser, and stores the
 * tokens. For `pasted_fd`, see redirect_wait(). */
gboolean mcp_login(const McpConfig *config, void (*show)(const char *address), int pasted_fd,
                   GError **error);

/* Finds out who signs users in to an MCP server (RFC 9728 and RFC 8414). Any thread. */
#pragma once
#include "tools/mcp/config.h"

/* The authorization server's metadata, checked, with two more fields: "resource", which names the
 * MCP server to it, and "scope", which the MCP server asks for. */
cJSON *mcp_discover_authorization(const McpConfig *config, GError **error);

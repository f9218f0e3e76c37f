/* A running MCP server, in whichever revision of the protocol it speaks. Those up to 2025-11-25
 * begin with a handshake; from 2026-07-28 on, each request says what the handshake said.
 * One thread at a time. Errors go on from "The MCP server NAME ". */
#pragma once
#include "tools/mcp/transport.h"

typedef struct McpConnection McpConnection;

/* `within` gives the deadline and the cancel flag. `known_version` is what the server spoke the
 * last time, or NULL. `config` must outlive the connection. */
McpConnection *mcp_connection_open(const McpConfig *config, McpReceiver receiver,
                                   const char *known_version, McpExchange within, GError **error);
void mcp_connection_close(McpConnection *connection);

/* Asks for the tools, and returns a catalogue: see catalogue.h. */
cJSON *mcp_connection_list(McpConnection *connection, McpExchange within, GError **error);
/* The whole response, which may hold an error. `within` may bring more headers. */
cJSON *mcp_connection_request_take(McpConnection *connection, McpExchange within,
                                   const char *method, cJSON *params, GError **error);
/* Tells the server that the last request is no longer awaited. */
void mcp_connection_cancel(McpConnection *connection);
/* Opens the stream of the server's own messages, if it has any to send. TRUE if some may have been
 * missed. */
gboolean mcp_connection_listen(McpConnection *connection, Cancel *cancel);
void mcp_connection_drain(McpConnection *connection);

/* Takes the result out of a response (or NULL), or sets `error` from it. */
cJSON *mcp_result_of(cJSON *response, GError **error);
McpExchange mcp_within(gint64 ms, Cancel *cancel);

/* A transport to one MCP server. One thread at a time. */
#pragma once
#include "tools/mcp/config.h"

/* The most that a server may send in answer to one message. */
#define MCP_REPLY_LIMIT ((gsize)32 << 20)

/* One message out and, if it is a request, its response back. */
typedef struct {
    const cJSON *message;
    const char *version; /* Of the protocol; NULL until it is agreed. */
    gint64 deadline_us;  /* Monotonic. */
    Cancel *cancel;
    cJSON *response; /* Out; the caller frees it. */
} McpExchange;

typedef struct McpTransport McpTransport;

struct McpTransport {
    /* BELAY_ERROR_NOT_FOUND: the server is gone or has forgotten us, and did not get the message,
     * which may be sent again over a new transport. Errors go on from "The MCP server NAME ". */
    gboolean (*exchange)(McpTransport *transport, McpExchange *exchange, GError **error);
    void (*close)(McpTransport *transport);
};

/* `config` must outlive the transport. The first starts the server, which ends when belay does. */
McpTransport *mcp_stdio_open(const McpConfig *config, GError **error);
McpTransport *mcp_http_open(const McpConfig *config);

/* For the transports. */

gboolean mcp_exchange_is_waiting(const McpExchange *exchange); /* For a response. */
gint64 mcp_exchange_left_ms(const McpExchange *exchange);
/* Takes a message from the server. Returns what to send back if it was a request; else NULL. */
char *mcp_exchange_receive(McpExchange *exchange, const char *text, gsize length);
/* Both set `error` and return FALSE. */
gboolean mcp_fail_late(GError **error);
gboolean mcp_fail_flood(GError **error);

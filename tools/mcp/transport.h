/* A transport to one MCP server. One thread at a time. */
#pragma once
#include "tools/mcp/config.h"

/* The most that a server may send in answer to one message. */
#define MCP_REPLY_LIMIT ((gsize)32 << 20)

/* Takes the requests and notifications that a server sends of its own accord. Any thread. */
typedef struct {
    /* Returns the response to a request; NULL sends nothing. It may wait for a person. */
    cJSON *(*receive)(gpointer data, const cJSON *message);
    gpointer data;
} McpReceiver;

/* One message out and, if it is a request, its response back. */
typedef struct {
    const cJSON *message;
    char **headers;     /* The protocol's own, for HTTP; or NULL. */
    gint64 deadline_ms; /* By clock_steady_ms(). */
    Cancel *cancel;
    cJSON *response; /* Out; the caller frees it. */
} McpExchange;

typedef struct McpTransport McpTransport;

struct McpTransport {
    /* BELAY_ERROR_NOT_FOUND: the server is gone or has forgotten us, and did not get the message,
     * which may be sent again over a new transport. Errors go on from "The MCP server NAME ". */
    gboolean (*exchange)(McpTransport *transport, McpExchange *exchange, GError **error);
    /* Opens the stream of the server's own messages, unless it is open. The exchange's message is
     * the request that opens it, or NULL in the revisions that need none. TRUE if the stream had
     * broken, so that messages may have been missed. */
    gboolean (*listen)(McpTransport *transport, McpExchange *exchange);
    /* Hands the receiver what has arrived, without waiting. NULL where that happens by itself. */
    void (*drain)(McpTransport *transport);
    void (*close)(McpTransport *transport);
};

/* `config` must outlive the transport. The first starts the server, which ends when belay does. */
McpTransport *mcp_stdio_open(const McpConfig *config, McpReceiver receiver, GError **error);
McpTransport *mcp_http_open(const McpConfig *config, McpReceiver receiver);

/* For the transports. */

gboolean mcp_exchange_is_waiting(const McpExchange *exchange); /* For a response. */
gint64 mcp_exchange_left_ms(const McpExchange *exchange);
/* Takes a message from the server. Returns what to send back if it was a request; else NULL. */
char *mcp_exchange_receive(McpExchange *exchange, const McpReceiver *receiver, const char *text,
                           gsize length);
/* Both set `error` and return FALSE. */
gboolean mcp_fail_late(GError **error);
gboolean mcp_fail_flood(GError **error);

/* The protocol with one MCP server. It is started when first needed, and again after it fails.
 * Any thread; requests take turns. */
#pragma once
#include "tools/mcp/config.h"

typedef struct McpClient McpClient;

/* `config` must outlive it. */
McpClient *mcp_client_new(const McpConfig *config, const Settings *settings);
void mcp_client_free(McpClient *client);

/* See catalogue.h. Starts the server if no saved one will do. */
cJSON *mcp_client_catalogue(McpClient *client, Cancel *cancel, GError **error);
/* The catalogue, if the server's tools have changed since one was last returned; else NULL. Starts
 * nothing, and waits only when the server has announced a change. */
cJSON *mcp_client_changes(McpClient *client, Cancel *cancel, GError **error);

/* A call of a tool. The caller keeps its time, since only it knows how long a person takes. */
typedef struct {
    const char *tool;
    const cJSON *arguments;
    const char *written; /* The arguments as they are to be sent. */
    Cancel *cancel;
    gint restart; /* Atomic. Set before `cancel` is raised, it has the server stopped too. */

    /* These come on any thread. */
    void (*on_sent)(gpointer data); /* The server has the request, and its time runs. */
    /* The result for the params of an elicitation; NULL when there will be none. */
    cJSON *(*ask)(gpointer data, const cJSON *params);
    void (*on_end)(gpointer data); /* Makes `ask` return, now and from now on. */
    gpointer data;
} McpCall;

/* The result of tools/call. */
cJSON *mcp_client_call(McpClient *client, McpCall *call, GError **error);
gint64 mcp_client_timeout_ms(const McpClient *client);

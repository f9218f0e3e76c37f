/* The MCP servers that the user, a trusted project and an editor have set up. */
#pragma once
#include "core/agent/tool.h"

typedef struct {
    char *name;
    char *url; /* NULL for a server on stdio. */
    char **headers;
    gboolean signs_in; /* It is on HTTP, and has no Authorization header of its own. */
    char *client_id, *client_secret, *scope; /* For signing in; each may be NULL. */
    guint16 callback_port;                   /* 0 for any. */
    char **argv, **environment;
    char *folder;
    char **tools; /* Those to offer; empty for all. */
} McpConfig;

/* Each is an McpConfig. An entry that is wrong becomes a warning. Where `env` has a policy,
 * it is told the secrets in the entries. */
GPtrArray *mcp_configs_load(const ToolEnv *env, GPtrArray *warnings);
/* Changes whenever the server's tools are likely to: with its settings, or a file they name. */
char *mcp_config_fingerprint(const McpConfig *config);

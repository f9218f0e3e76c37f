/* JSON-RPC 2.0 messages, which MCP and ACP both speak. Every result is the caller's. */
#pragma once
#include "core/base/json.h"

typedef enum {
    RPC_NOT_JSON = -32700,
    RPC_INVALID_REQUEST = -32600,
    RPC_NO_SUCH_METHOD = -32601,
    RPC_INVALID_PARAMS = -32602,
    RPC_INTERNAL = -32603,
} RpcCode;

/* An `id` of 0 makes a notification. `params` may be NULL. */
cJSON *rpc_request_take(gint64 id, const char *method, cJSON *params);
/* `id` is that of the request, or NULL if it had none. */
cJSON *rpc_result_take(const cJSON *id, cJSON *result);
cJSON *rpc_error(const cJSON *id, RpcCode code, const char *message);

/* Calls `on_line` for each line that the last `fresh` bytes of `buffer` complete, and leaves only
 * the unfinished one in it. */
void rpc_split_lines(GString *buffer, gsize fresh,
                     void (*on_line)(gpointer data, const char *line, gsize length), gpointer data);

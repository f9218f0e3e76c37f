#include "core/net/rpc.h"

static cJSON *message_take(cJSON *id)
{
    cJSON *message = cJSON_CreateObject();

    json_set_string(message, "jsonrpc", "2.0");
    json_set_take(message, "id", id);
    return message;
}

static cJSON *response_take(const cJSON *id, const char *key, cJSON *value)
{
    cJSON *message = message_take(id ? cJSON_Duplicate(id, TRUE) : cJSON_CreateNull());

    json_set_take(message, key, value);
    return message;
}

cJSON *rpc_request_take(gint64 id, const char *method, cJSON *params)
{
    cJSON *message = message_take(id ? cJSON_CreateNumber((double)id) : NULL);

    json_set_string(message, "method", method);
    json_set_take(message, "params", params);
    return message;
}

cJSON *rpc_result_take(const cJSON *id, cJSON *result)
{
    return response_take(id, "result", result);
}

cJSON *rpc_error(const cJSON *id, RpcCode code, const char *message)
{
    cJSON *error = cJSON_CreateObject();

    json_set_number(error, "code", code);
    json_set_string(error, "message", message);
    return response_take(id, "error", error);
}

void rpc_split_lines(GString *buffer, gsize fresh,
                     void (*on_line)(gpointer data, const char *line, gsize length), gpointer data)
{
    const char *line = buffer->str, *end = line + buffer->len, *at = end - fresh;

    for (; (at = memchr(at, '\n', end - at)); line = ++at)
        if (at - line > (at > line && at[-1] == '\r'))
            on_line(data, line, at - line);
    if (line > buffer->str)
        g_string_erase(buffer, 0, line - buffer->str);
}

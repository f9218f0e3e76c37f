#include "tools/mcp/transport.h"

#include "core/base/clock.h"
#include "core/base/error.h"

gboolean mcp_exchange_is_waiting(const McpExchange *exchange)
{
    return json_get(exchange->message, "id") && !exchange->response;
}

gint64 mcp_exchange_left_ms(const McpExchange *exchange)
{
    return MAX(exchange->deadline_ms - clock_steady_ms(), 0);
}

/* json_parse() refuses a NUL, but here one is only a character of a tool's output. */
static cJSON *parse_output(const char *text, gsize length)
{
    static const char replacement[] = { 'f', 'f', 'f', 'd' };
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)length);

    for (char *at = valid; (at = strchr(at, '\\')) && at[1]; at += 2)
        if (g_str_has_prefix(at, "\\u0000"))
            memcpy(at + 2, replacement, sizeof replacement);
    return json_parse(valid, -1, NULL);
}

char *mcp_exchange_receive(McpExchange *exchange, const McpReceiver *receiver, const char *text,
                           gsize length)
{
    g_autoptr(cJSON) message = parse_output(text, length);
    const cJSON *id = json_get(message, "id");

    if (json_get(message, "method")) {
        g_autoptr(cJSON) reply = receiver->receive(receiver->data, message);
        return reply ? json_print(reply) : NULL;
    }
    /* A server that cannot read a request cannot repeat its id. */
    gboolean is_ours = !id || cJSON_IsNull(id)
                           ? cJSON_IsObject(json_get(message, "error"))
                           : cJSON_Compare(id, json_get(exchange->message, "id"), TRUE);
    if (is_ours && mcp_exchange_is_waiting(exchange))
        exchange->response = g_steal_pointer(&message);
    return NULL;
}

gboolean mcp_fail_late(GError **error)
{
    return error_set(error, BELAY_ERROR_FAILED,
                     "did not answer in time ([mcp] timeout_seconds, start_seconds).");
}

gboolean mcp_fail_flood(GError **error)
{
    return error_set(error, BELAY_ERROR_FAILED, "sent more than the limit of %zu MiB.",
                     MCP_REPLY_LIMIT >> 20);
}

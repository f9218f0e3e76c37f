#include "tools/mcp/connection.h"

#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/net/rpc.h"
#include "tools/mcp/headers.h"

#define STATELESS_VERSION "2026-07-28"
#define META "io.modelcontextprotocol/"

enum {
    PROBE_MS = 3000, /* Some older servers on stdio ignore a method that they do not know. */
    NOTICE_MS = 200,
    LISTEN_MS = 500,
    MAX_PAGES = 100,
    /* Only the revisions without a handshake have these codes. */
    STATELESS_ERROR_FIRST = -32022,
    STATELESS_ERROR_LAST = -32020,
};

static const char *const handshake_versions[] = { "2025-11-25", "2025-06-18", "2025-03-26",
                                                  "2024-11-05", NULL };

struct McpConnection {
    const McpConfig *config;
    McpReceiver receiver;
    McpTransport *transport;
    char *version;   /* NULL during a handshake. */
    cJSON *greeting; /* The result of initialize or of server/discover. */
    gint64 last_id;
};

McpExchange mcp_within(gint64 ms, Cancel *cancel)
{
    return (McpExchange){ .deadline_ms = clock_steady_ms() + ms, .cancel = cancel };
}

cJSON *mcp_result_of(cJSON *response, GError **error)
{
    if (cJSON_IsObject(json_get(response, "result")))
        return cJSON_DetachItemFromObjectCaseSensitive(response, "result");
    if (response)
        error_set(error, BELAY_ERROR_ARGUMENT, "answered with an error: %s",
                  json_string(json_get(response, "error"), "message", "no reason given"));
    return NULL;
}

/* Messages */

static gboolean is_stateless(const McpConnection *connection)
{
    return g_strcmp0(connection->version, STATELESS_VERSION) == 0;
}

static void introduce(cJSON *object, const char *version_key, const char *info_key,
                      const char *capabilities_key, const char *version)
{
    cJSON *self = cJSON_AddObjectToObject(object, info_key);

    json_set_string(self, "name", PACKAGE_NAME);
    json_set_string(self, "version", PACKAGE_VERSION);
    json_set_string(object, version_key, version);
    json_set_take(object, capabilities_key,
                  json_parse("{\"elicitation\":{\"form\":{},\"url\":{}}}", -1, NULL));
}

static cJSON *message_take(const McpConnection *connection, gint64 id, const char *method,
                           cJSON *params)
{
    if (id && is_stateless(connection))
        introduce(cJSON_AddObjectToObject(params, "_meta"), META "protocolVersion",
                  META "clientInfo", META "clientCapabilities", connection->version);
    return rpc_request_take(id, method, params);
}

static char **headers_for(const McpConnection *connection, const McpExchange *exchange)
{
    g_autoptr(GStrvBuilder) headers = g_strv_builder_new();
    const char *name = json_string(json_get(exchange->message, "params"), "name", NULL);

    if (connection->version)
        mcp_headers_add(headers, "MCP-Protocol-Version", connection->version);
    if (is_stateless(connection)) {
        mcp_headers_add(headers, "Mcp-Method", json_string(exchange->message, "method", ""));
        if (name)
            mcp_headers_add(headers, "Mcp-Name", name);
        if (exchange->headers)
            g_strv_builder_addv(headers, (const char **)exchange->headers);
    }
    return g_strv_builder_end(headers);
}

static gboolean send_take(McpConnection *connection, McpExchange exchange, cJSON *message,
                          cJSON **response, GError **error)
{
    exchange.message = message;
    g_auto(GStrv) headers = headers_for(connection, &exchange);
    exchange.headers = headers;
    gboolean ok = connection->transport->exchange(connection->transport, &exchange, error);

    if (ok && response)
        *response = exchange.response;
    else
        cJSON_Delete(exchange.response);
    cJSON_Delete(message);
    return ok;
}

cJSON *mcp_connection_request_take(McpConnection *connection, McpExchange within,
                                   const char *method, cJSON *params, GError **error)
{
    cJSON *response = NULL;

    send_take(connection, within, message_take(connection, ++connection->last_id, method, params),
              &response, error);
    return response;
}

void mcp_connection_cancel(McpConnection *connection)
{
    /* Without a session, the closed stream has said so. */
    if (connection->config->url && is_stateless(connection))
        return;
    cJSON *params = cJSON_CreateObject();
    json_set_number(params, "requestId", (double)connection->last_id);
    send_take(connection, mcp_within(NOTICE_MS, NULL),
              rpc_request_take(0, "notifications/cancelled", params), NULL, NULL);
}

gboolean mcp_connection_listen(McpConnection *connection, Cancel *cancel)
{
    const cJSON *tools = json_get(json_get(connection->greeting, "capabilities"), "tools");
    McpExchange exchange = mcp_within(LISTEN_MS, cancel);
    g_autoptr(cJSON) message = NULL;

    /* In the older revisions the stream also carries elicitations, so it is always wanted. */
    if (is_stateless(connection)) {
        if (!json_true(tools, "listChanged"))
            return FALSE;
        cJSON *params = json_parse("{\"notifications\":{\"toolsListChanged\":true}}", -1, NULL);
        message = message_take(connection, ++connection->last_id, "subscriptions/listen", params);
    }
    exchange.message = message;
    g_auto(GStrv) headers = headers_for(connection, &exchange);
    exchange.headers = headers;
    return connection->transport->listen(connection->transport, &exchange);
}

void mcp_connection_drain(McpConnection *connection)
{
    if (connection->transport->drain)
        connection->transport->drain(connection->transport);
}

/* Agreeing on a revision */

static void set_version(McpConnection *connection, const char *version)
{
    text_assign(&connection->version, version);
}

static gboolean open_transport(McpConnection *connection, GError **error)
{
    const McpConfig *config = connection->config;

    if (connection->transport)
        connection->transport->close(connection->transport);
    connection->transport = config->url ? mcp_http_open(config, connection->receiver)
                                        : mcp_stdio_open(config, connection->receiver, error);
    return connection->transport != NULL;
}

/* The revisions that a response says the server speaks. */
static char **offered_versions(const cJSON *response)
{
    const cJSON *result = json_get(response, "result");

    return result ? json_strv(result, "supportedVersions")
                  : json_strv(json_get(json_get(response, "error"), "data"), "supported");
}

static gboolean offers_stateless(const cJSON *response)
{
    g_auto(GStrv) offered = offered_versions(response);

    return g_strv_contains((const char **)offered, STATELESS_VERSION);
}

/* Sets the greeting if the server speaks the revision without a handshake. FALSE when no response
 * came at all. */
static gboolean discover(McpConnection *connection, McpExchange within, GError **error)
{
    set_version(connection, STATELESS_VERSION);
    g_autoptr(cJSON) response = mcp_connection_request_take(connection, within, "server/discover",
                                                            cJSON_CreateObject(), error);

    /* A server that refuses the request and yet names this revision is asked once more. */
    if (json_get(response, "error") && offers_stateless(response)) {
        cJSON_Delete(response);
        response = mcp_connection_request_take(connection, within, "server/discover",
                                               cJSON_CreateObject(), error);
    }
    if (offers_stateless(response))
        connection->greeting = mcp_result_of(response, NULL);
    return response != NULL;
}

static gboolean fail_version(const char *version, GError **error)
{
    return error_set(error, BELAY_ERROR_FAILED,
                     "speaks only another revision of the protocol (%s), and belay speaks those "
                     "up to " STATELESS_VERSION ". Use a release of the server that speaks one of "
                     "them.",
                     version ? version : "unnamed");
}

static gboolean shake_hands(McpConnection *connection, McpExchange within, GError **error)
{
    cJSON *params = cJSON_CreateObject();

    set_version(connection, NULL);
    introduce(params, "protocolVersion", "clientInfo", "capabilities", handshake_versions[0]);
    g_autoptr(cJSON) response =
        mcp_connection_request_take(connection, within, "initialize", params, error);
    gint64 code = json_int(json_get(response, "error"), "code", 0);
    g_auto(GStrv) offered = offered_versions(response);

    /* The server was too slow for the probe, or has changed since it was last started. */
    if (code == RPC_NO_SUCH_METHOD || (code && *offered) ||
        (code >= STATELESS_ERROR_FIRST && code <= STATELESS_ERROR_LAST))
        return discover(connection, within, error) &&
               (connection->greeting || fail_version(*offered, error));
    if (!(connection->greeting = mcp_result_of(response, error)))
        return FALSE;
    const char *version = json_string(connection->greeting, "protocolVersion", NULL);
    if (!version || !g_strv_contains(handshake_versions, version))
        return fail_version(version, error);
    set_version(connection, version);
    return send_take(connection, within, rpc_request_take(0, "notifications/initialized", NULL),
                     NULL, error);
}

static gboolean agree(McpConnection *connection, const char *known_version, McpExchange within,
                      GError **error)
{
    McpExchange probe = within;

    if (known_version && g_strv_contains(handshake_versions, known_version))
        return shake_hands(connection, within, error);
    if (!connection->config->url && !known_version)
        probe.deadline_ms = clock_steady_ms() + MIN(PROBE_MS, mcp_exchange_left_ms(&within) / 2);
    gboolean answered = discover(connection, probe, NULL);
    if (connection->greeting)
        return TRUE;
    /* Some older servers exit when their first request is not the handshake. */
    gboolean has_ended = !answered && mcp_exchange_left_ms(&probe) > 0;
    return cancel_allows(within.cancel, error) &&
           (!has_ended || open_transport(connection, error)) &&
           shake_hands(connection, within, error);
}

McpConnection *mcp_connection_open(const McpConfig *config, McpReceiver receiver,
                                   const char *known_version, McpExchange within, GError **error)
{
    McpConnection *connection = g_new(McpConnection, 1);

    *connection = (McpConnection){ .config = config, .receiver = receiver };
    if (open_transport(connection, error) && agree(connection, known_version, within, error))
        return connection;
    mcp_connection_close(connection);
    return NULL;
}

void mcp_connection_close(McpConnection *connection)
{
    if (connection->transport)
        connection->transport->close(connection->transport);
    cJSON_Delete(connection->greeting);
    g_free(connection->version);
    g_free(connection);
}

/* Listing */

static void add_page(const McpConnection *connection, const cJSON *page, cJSON *catalogue)
{
    gboolean has_headers = connection->config->url && is_stateless(connection);
    const cJSON *listed = json_get(page, "tools"), *tool;

    cJSON_ArrayForEach (tool, listed) {
        if (has_headers && !mcp_headers_marks_are_valid(json_get(tool, "inputSchema")))
            json_append_string(json_get(catalogue, "dropped"), json_string(tool, "name", ""));
        else
            cJSON_AddItemToArray(json_get(catalogue, "tools"), cJSON_Duplicate(tool, TRUE));
    }
    /* A program's tools change with its files, which the catalogue's name covers. */
    if (has_headers)
        json_set_number(catalogue, "seconds", json_number(page, "ttlMs", 0) / 1000);
}

cJSON *mcp_connection_list(McpConnection *connection, McpExchange within, GError **error)
{
    g_autoptr(cJSON) catalogue = json_parse("{\"tools\":[],\"dropped\":[]}", -1, NULL);
    g_autofree char *cursor = NULL;

    json_set_string(catalogue, "version", connection->version);
    json_set_copy(catalogue, "instructions", json_get(connection->greeting, "instructions"));
    for (int page = 0; page < MAX_PAGES; page++) {
        cJSON *params = cJSON_CreateObject();
        json_set_string(params, "cursor", cursor);
        g_autoptr(cJSON) response =
            mcp_connection_request_take(connection, within, "tools/list", params, error);
        if (json_int(json_get(response, "error"), "code", 0) == RPC_NO_SUCH_METHOD)
            return g_steal_pointer(&catalogue);
        g_autoptr(cJSON) result = mcp_result_of(response, error);
        if (!result)
            return NULL;
        add_page(connection, result, catalogue);
        text_assign(&cursor, json_string(result, "nextCursor", ""));
        if (!*cursor)
            return g_steal_pointer(&catalogue);
    }
    error_set(error, BELAY_ERROR_FAILED, "lists more than %d pages of tools.", MAX_PAGES);
    return NULL;
}

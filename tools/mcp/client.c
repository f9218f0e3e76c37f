#include "tools/mcp/client.h"

#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/net/rpc.h"
#include "tools/mcp/transport.h"

enum {
    START_SECONDS = 30,
    TIMEOUT_SECONDS = 120,
    LONGEST_SECONDS = 24 * 60 * 60,
    NOTICE_MS = 200,
    MAX_PAGES = 100,
    CATALOGUE_FORMAT = 1,
    CATALOGUE_SECONDS = 24 * 60 * 60,
    /* The revisions without a handshake refuse one with these codes. */
    NEWER_ERA_FIRST = -32022,
    NEWER_ERA_LAST = -32020,
};

static const char *const versions[] = { "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05",
                                        NULL };

struct McpClient {
    const McpConfig *config;
    gint64 start_ms, timeout_ms;
    char *catalogue_path;
    GMutex lock;
    McpTransport *transport; /* NULL while it is not running. */
    char *version;
    gint64 last_id;
};

static gint64 setting_ms(const Settings *settings, const char *key, gint64 fallback)
{
    gint64 seconds = settings_count(settings, "mcp", key, fallback);

    return (seconds ? MIN(seconds, LONGEST_SECONDS) : LONGEST_SECONDS) * 1000;
}

McpClient *mcp_client_new(const McpConfig *config, const Settings *settings)
{
    McpClient *client = g_new0(McpClient, 1);
    g_autofree char *fingerprint = mcp_config_fingerprint(config);
    g_autofree char *name = g_strdup_printf("mcp/%.32s.json", fingerprint);

    client->config = config;
    client->start_ms = setting_ms(settings, "start_seconds", START_SECONDS);
    client->timeout_ms = setting_ms(settings, "timeout_seconds", TIMEOUT_SECONDS);
    client->catalogue_path = paths_state(name);
    g_mutex_init(&client->lock);
    return client;
}

static void stop(McpClient *client)
{
    if (client->transport)
        client->transport->close(client->transport);
    client->transport = NULL;
    g_clear_pointer(&client->version, g_free);
}

void mcp_client_free(McpClient *client)
{
    stop(client);
    g_mutex_clear(&client->lock);
    g_free(client->catalogue_path);
    g_free(client);
}

static McpExchange within(gint64 ms, Cancel *cancel)
{
    return (McpExchange){ .deadline_us = g_get_monotonic_time() + ms * 1000, .cancel = cancel };
}

static gboolean notify_take(McpClient *client, McpExchange exchange, const char *method,
                            cJSON *params, GError **error)
{
    g_autoptr(cJSON) message = rpc_request_take(0, method, params);

    exchange.message = message;
    exchange.version = client->version;
    return client->transport->exchange(client->transport, &exchange, error);
}

/* The whole response, which may hold an error. */
static cJSON *ask_take(McpClient *client, McpExchange exchange, const char *method, cJSON *params,
                       GError **error)
{
    g_autoptr(cJSON) message = rpc_request_take(++client->last_id, method, params);

    exchange.message = message;
    exchange.version = client->version;
    if (!client->transport->exchange(client->transport, &exchange, error))
        g_clear_pointer(&exchange.response, cJSON_Delete);
    return exchange.response;
}

static cJSON *result_of(cJSON *response, GError **error)
{
    if (cJSON_IsObject(json_get(response, "result")))
        return cJSON_DetachItemFromObjectCaseSensitive(response, "result");
    if (response)
        error_set(error, BELAY_ERROR_ARGUMENT, "answered with an error: %s",
                  json_string(json_get(response, "error"), "message", "no reason given"));
    return NULL;
}

static gboolean check_version(const cJSON *response, GError **error)
{
    const cJSON *refusal = json_get(response, "error");
    const char *version = json_string(json_get(response, "result"), "protocolVersion", "unnamed");
    gint64 code = json_int(refusal, "code", 0);
    g_auto(GStrv) offered = json_strv(json_get(refusal, "data"), "supported");

    if (refusal ? !*offered && code != RPC_NO_SUCH_METHOD &&
                      (code < NEWER_ERA_FIRST || code > NEWER_ERA_LAST)
                : g_strv_contains(versions, version))
        return TRUE;
    return error_set(error, BELAY_ERROR_FAILED,
                     "speaks only another revision of the protocol (%s), and belay speaks those "
                     "up to %s. Use a release of the server that speaks one of them.",
                     !refusal   ? version
                     : *offered ? offered[0]
                                : "a newer one",
                     versions[0]);
}

static cJSON *shake_hands(McpClient *client, McpExchange exchange, GError **error)
{
    cJSON *params = cJSON_CreateObject();
    cJSON *self = cJSON_AddObjectToObject(params, "clientInfo");

    json_set_string(self, "name", PACKAGE_NAME);
    json_set_string(self, "version", PACKAGE_VERSION);
    json_set_string(params, "protocolVersion", versions[0]);
    cJSON_AddObjectToObject(params, "capabilities");
    g_autoptr(cJSON) response = ask_take(client, exchange, "initialize", params, error);
    g_autoptr(cJSON) result =
        response && check_version(response, error) ? result_of(response, error) : NULL;
    if (!result)
        return NULL;
    client->version = g_strdup(json_string(result, "protocolVersion", NULL));
    return notify_take(client, exchange, "notifications/initialized", NULL, error)
               ? g_steal_pointer(&result)
               : NULL;
}

static gboolean list_tools(McpClient *client, McpExchange exchange, cJSON *tools, GError **error)
{
    g_autofree char *cursor = NULL;

    for (int page = 0; page < MAX_PAGES; page++) {
        cJSON *params = cJSON_CreateObject();
        json_set_string(params, "cursor", cursor);
        g_autoptr(cJSON) response = ask_take(client, exchange, "tools/list", params, error);
        if (json_int(json_get(response, "error"), "code", 0) == RPC_NO_SUCH_METHOD)
            return TRUE;
        g_autoptr(cJSON) result = result_of(response, error);
        if (!result)
            return FALSE;
        const cJSON *listed = json_get(result, "tools"), *tool;
        cJSON_ArrayForEach (tool, listed)
            cJSON_AddItemToArray(tools, cJSON_Duplicate(tool, TRUE));
        g_free(cursor);
        cursor = g_strdup(json_string(result, "nextCursor", ""));
        if (!*cursor)
            return TRUE;
    }
    return error_set(error, BELAY_ERROR_FAILED, "lists more than %d pages of tools.", MAX_PAGES);
}

/* It is only a cache: without it the server is started sooner. */
static void save_catalogue(const McpClient *client, cJSON *catalogue)
{
    g_autofree char *folder = g_path_get_dirname(client->catalogue_path);

    json_set_number(catalogue, "format", CATALOGUE_FORMAT);
    json_set_number(catalogue, "saved", (double)time(NULL));
    g_autofree char *text = json_print(catalogue);
    if (paths_make_folder(folder, NULL))
        g_file_set_contents(client->catalogue_path, text, -1, NULL);
}

/* Returns the catalogue. */
static cJSON *start(McpClient *client, Cancel *cancel, GError **error)
{
    McpExchange exchange = within(client->start_ms, cancel);
    g_autoptr(cJSON) catalogue = cJSON_CreateObject();

    client->transport =
        client->config->url ? mcp_http_open(client->config) : mcp_stdio_open(client->config, error);
    g_autoptr(cJSON) greeting = client->transport ? shake_hands(client, exchange, error) : NULL;
    if (!greeting ||
        !list_tools(client, exchange, cJSON_AddArrayToObject(catalogue, "tools"), error)) {
        stop(client);
        return NULL;
    }
    json_set_string(catalogue, "instructions", json_string(greeting, "instructions", NULL));
    save_catalogue(client, catalogue);
    return g_steal_pointer(&catalogue);
}

static void name_server(const McpClient *client, GError **error)
{
    if (error && !error_is(*error, BELAY_ERROR_CANCELLED))
        g_prefix_error(error, "The MCP server %s ", client->config->name);
}

cJSON *mcp_client_catalogue(McpClient *client, Cancel *cancel, GError **error)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&client->lock);
    g_autoptr(cJSON) saved = json_load(client->catalogue_path, NULL);

    if (json_int(saved, "format", 0) == CATALOGUE_FORMAT &&
        time(NULL) - json_int(saved, "saved", 0) < CATALOGUE_SECONDS)
        return g_steal_pointer(&saved);
    cJSON *catalogue = start(client, cancel, error);
    name_server(client, error);
    return catalogue;
}

static cJSON *try_call(McpClient *client, const char *tool, const cJSON *arguments, Cancel *cancel,
                       GError **error)
{
    g_autoptr(cJSON) catalogue = client->transport ? NULL : start(client, cancel, error);

    if (!client->transport)
        return NULL;
    cJSON *params = cJSON_CreateObject();
    json_set_string(params, "name", tool);
    json_set_copy(params, "arguments", arguments);
    g_autoptr(cJSON) response =
        ask_take(client, within(client->timeout_ms, cancel), "tools/call", params, error);
    if (response)
        return result_of(response, error);

    cJSON *notice = cJSON_CreateObject();
    json_set_number(notice, "requestId", (double)client->last_id);
    notify_take(client, within(NOTICE_MS, NULL), "notifications/cancelled", notice, NULL);
    /* One that hangs or floods would do the same to the next call. */
    if (!cancel_is_raised(cancel))
        stop(client);
    return NULL;
}

cJSON *mcp_client_call(McpClient *client, const char *tool, const cJSON *arguments, Cancel *cancel,
                       GError **error)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&client->lock);
    GError *problem = NULL;
    cJSON *result = try_call(client, tool, arguments, cancel, &problem);

    if (error_is(problem, BELAY_ERROR_NOT_FOUND)) {
        g_clear_error(&problem);
        result = try_call(client, tool, arguments, cancel, &problem);
    }
    name_server(client, &problem);
    if (problem)
        g_propagate_error(error, problem);
    return result;
}

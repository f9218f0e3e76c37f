#include "tools/mcp/client.h"

#include "core/base/error.h"
#include "core/net/rpc.h"
#include "tools/mcp/catalogue.h"
#include "tools/mcp/connection.h"
#include "tools/mcp/headers.h"

enum {
    START_SECONDS = 30,
    TIMEOUT_SECONDS = 120,
    LONGEST_SECONDS = 24 * 60 * 60,
    MAX_ROUNDS = 10,
    HEADER_MISMATCH = -32020,
    VISIT_REQUIRED =
        -32042, /* In 2025-11-25: the user must open a page before the call can work. */
};

struct McpClient {
    const McpConfig *config;
    gint64 start_ms, timeout_ms;

    GMutex lock;
    McpConnection *connection; /* NULL while it is not running. */
    cJSON *catalogue;          /* The latest; NULL before the first. */
    gboolean has_news;         /* Its tools are not those that were last handed out. */
    gint list_changed;         /* Atomic: the server has announced a change. */

    GMutex call_lock; /* Held while the server's question is put to `call`. */
    McpCall *call;
};

static gint64 setting_ms(const Settings *settings, const char *key, gint64 fallback)
{
    gint64 seconds = settings_count(settings, "mcp", key, fallback);

    return (seconds ? MIN(seconds, LONGEST_SECONDS) : LONGEST_SECONDS) * 1000;
}

McpClient *mcp_client_new(const McpConfig *config, const Settings *settings)
{
    McpClient *client = g_new0(McpClient, 1);

    client->config = config;
    client->start_ms = setting_ms(settings, "start_seconds", START_SECONDS);
    client->timeout_ms = setting_ms(settings, "timeout_seconds", TIMEOUT_SECONDS);
    g_mutex_init(&client->lock);
    g_mutex_init(&client->call_lock);
    return client;
}

gint64 mcp_client_timeout_ms(const McpClient *client)
{
    return client->timeout_ms;
}

static void stop(McpClient *client)
{
    g_clear_pointer(&client->connection, mcp_connection_close);
}

void mcp_client_free(McpClient *client)
{
    stop(client);
    g_mutex_clear(&client->lock);
    g_mutex_clear(&client->call_lock);
    cJSON_Delete(client->catalogue);
    g_free(client);
}

static void name_server(const McpClient *client, GError **error)
{
    if (error && *error && !error_is(*error, BELAY_ERROR_CANCELLED))
        g_prefix_error(error, "The MCP server %s ", client->config->name);
}

/* What the server sends of its own accord */

/* Outside a call there is nobody to ask. */
static cJSON *elicit(McpClient *client, const cJSON *params)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&client->call_lock);

    return client->call ? client->call->ask(client->call->data, params)
                        : json_parse("{\"action\":\"cancel\"}", -1, NULL);
}

static cJSON *receive(gpointer data, const cJSON *message)
{
    McpClient *client = data;
    const cJSON *id = json_get(message, "id");

    if (json_is(message, "method", "notifications/tools/list_changed"))
        g_atomic_int_set(&client->list_changed, TRUE);
    if (!id)
        return NULL;
    if (json_is(message, "method", "ping"))
        return rpc_result_take(id, cJSON_CreateObject());
    if (!json_is(message, "method", "elicitation/create"))
        return rpc_error(id, RPC_NO_SUCH_METHOD, "belay offers no such method.");
    cJSON *answer = elicit(client, json_get(message, "params"));
    return answer ? rpc_result_take(id, answer) : NULL;
}

/* The list of tools */

static gboolean list(McpClient *client, McpExchange within, GError **error)
{
    g_atomic_int_set(&client->list_changed, FALSE);
    cJSON *catalogue = mcp_connection_list(client->connection, within, error);

    if (!catalogue)
        return FALSE;
    client->has_news |=
        !cJSON_Compare(json_get(catalogue, "tools"), json_get(client->catalogue, "tools"), TRUE);
    cJSON_Delete(client->catalogue);
    client->catalogue = catalogue;
    return TRUE;
}

/* Only the list at the start is saved: later ones belong to the state of this connection. */
static gboolean start(McpClient *client, Cancel *cancel, GError **error)
{
    McpExchange within = mcp_within(client->start_ms, cancel);

    client->connection =
        mcp_connection_open(client->config, (McpReceiver){ receive, client },
                            json_string(client->catalogue, "version", NULL), within, error);
    if (client->connection)
        mcp_connection_listen(client->connection, cancel);
    if (!client->connection || !list(client, within, error)) {
        stop(client);
        return FALSE;
    }
    mcp_catalogue_save(client->config, client->catalogue);
    return TRUE;
}

cJSON *mcp_client_catalogue(McpClient *client, Cancel *cancel, GError **error)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&client->lock);

    if (!client->catalogue && !(client->catalogue = mcp_catalogue_load(client->config)))
        start(client, cancel, error);
    name_server(client, error);
    client->has_news = FALSE;
    return cJSON_Duplicate(client->catalogue, TRUE);
}

cJSON *mcp_client_changes(McpClient *client, Cancel *cancel, GError **error)
{
    cJSON *catalogue = NULL;

    /* While another actor calls the server, the news can wait. */
    if (!g_mutex_trylock(&client->lock))
        return NULL;
    if (client->connection) {
        mcp_connection_drain(client->connection);
        if (g_atomic_int_get(&client->list_changed))
            list(client, mcp_within(client->start_ms, cancel), error);
        if (cancel_is_raised(cancel))
            g_atomic_int_set(&client->list_changed, TRUE);
    }
    if (client->has_news)
        catalogue = cJSON_Duplicate(client->catalogue, TRUE);
    client->has_news = FALSE;
    g_mutex_unlock(&client->lock);
    name_server(client, error);
    return catalogue;
}

/* Calls */

static char **argument_headers(const McpClient *client, const McpCall *call)
{
    g_autoptr(GStrvBuilder) headers = g_strv_builder_new();
    const cJSON *tools = json_get(client->catalogue, "tools"), *tool;

    cJSON_ArrayForEach (tool, tools)
        if (json_is(tool, "name", call->tool))
            mcp_headers_add_arguments(headers, json_get(tool, "inputSchema"), call->arguments);
    return g_strv_builder_end(headers);
}

static cJSON *send_call(McpClient *client, McpCall *call, const cJSON *input, GError **error)
{
    McpExchange within = mcp_within(LONGEST_SECONDS * 1000, call->cancel);
    g_auto(GStrv) headers = within.headers = argument_headers(client, call);
    cJSON *params = cJSON_Duplicate(input, TRUE);

    json_set_string(params, "name", call->tool);
    json_set_take(params, "arguments", cJSON_CreateRaw(call->written));
    call->on_sent(call->data);
    cJSON *response =
        mcp_connection_request_take(client->connection, within, "tools/call", params, error);
    if (response)
        return response;
    mcp_connection_cancel(client->connection);
    /* One that hangs or floods would do the same to the next call. */
    if (!cancel_is_raised(call->cancel) || g_atomic_int_get(&call->restart))
        stop(client);
    return NULL;
}

static cJSON *ask_or_fail(McpClient *client, const cJSON *params, GError **error)
{
    cJSON *answer = elicit(client, params);

    if (!answer)
        error_set(error, BELAY_ERROR_CANCELLED, "The server's question was not answered.");
    return answer;
}

/* Fills `input` with what the next round must bring. */
static gboolean gather_input(McpClient *client, const cJSON *result, cJSON *input, GError **error)
{
    const cJSON *requests = json_get(result, "inputRequests"), *request;
    cJSON *responses = cJSON_IsObject(requests) && requests->child
                           ? cJSON_AddObjectToObject(input, "inputResponses")
                           : NULL;

    json_set_copy(input, "requestState", json_get(result, "requestState"));
    for (request = responses ? requests->child : NULL; request; request = request->next) {
        if (!json_is(request, "method", "elicitation/create"))
            return error_set(error, BELAY_ERROR_FAILED, "needs %s, which belay does not offer.",
                             json_string(request, "method", "input"));
        cJSON *answer = ask_or_fail(client, json_get(request, "params"), error);
        if (!answer)
            return FALSE;
        json_set_take(responses, request->string, answer);
    }
    return TRUE;
}

static gboolean visit_pages(McpClient *client, const cJSON *refusal, GError **error)
{
    const cJSON *pages = json_get(json_get(refusal, "data"), "elicitations"), *page;

    cJSON_ArrayForEach (page, pages) {
        g_autoptr(cJSON) answer = ask_or_fail(client, page, error);

        if (!answer)
            return FALSE;
        if (!json_is(answer, "action", "accept"))
            return error_set(error, BELAY_ERROR_REFUSED,
                             "needs the user to open a page first, and they declined.");
    }
    return TRUE;
}

static cJSON *try_call(McpClient *client, McpCall *call, GError **error)
{
    g_autoptr(cJSON) input = cJSON_CreateObject();

    if (!client->connection && !start(client, call->cancel, error))
        return NULL;
    if (mcp_connection_listen(client->connection, call->cancel))
        g_atomic_int_set(&client->list_changed, TRUE);
    for (int round = 0; round < MAX_ROUNDS; round++) {
        g_autoptr(cJSON) response = send_call(client, call, input, error);
        const cJSON *result = json_get(response, "result"), *refusal = json_get(response, "error");
        gboolean goes_on;

        if (json_int(refusal, "code", 0) == HEADER_MISMATCH && round == 0) {
            goes_on = list(client, mcp_within(client->start_ms, call->cancel), error);
        } else if (json_int(refusal, "code", 0) == VISIT_REQUIRED) {
            goes_on = visit_pages(client, refusal, error);
        } else if (json_is(result, "resultType", "input_required")) {
            cJSON_Delete(input);
            input = cJSON_CreateObject();
            goes_on = gather_input(client, result, input, error);
        } else {
            return mcp_result_of(response, error);
        }
        if (!goes_on)
            return NULL;
    }
    error_set(error, BELAY_ERROR_FAILED, "still wants more input after %d rounds.", MAX_ROUNDS);
    return NULL;
}

static void set_call(McpClient *client, McpCall *call)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&client->call_lock);

    client->call = call;
}

cJSON *mcp_client_call(McpClient *client, McpCall *call, GError **error)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&client->lock);
    GError *problem = NULL;

    set_call(client, call);
    cJSON *result = try_call(client, call, &problem);
    if (error_is(problem, BELAY_ERROR_NOT_FOUND)) {
        g_clear_error(&problem);
        result = try_call(client, call, &problem);
    }
    call->on_end(call->data);
    set_call(client, NULL);
    name_server(client, &problem);
    if (problem)
        g_propagate_error(error, problem);
    return result;
}

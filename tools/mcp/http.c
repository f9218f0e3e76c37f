/* Streamable HTTP: a POST for each message, answered by JSON or by a stream of events. */
#include <poll.h>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/net/http.h"
#include "core/net/sse.h"
#include "tools/mcp/transport.h"

enum {
    RETRY_MS = 1000,
    FAREWELL_MS = 500,
};

typedef struct {
    McpTransport transport;
    const McpConfig *config;
    Http *http;
    char *session, *version;
} HttpTransport;

typedef struct {
    HttpTransport *remote;
    McpExchange *exchange;
    Sse *sse;
    GString *json;
    char *last_id; /* Of the stream's events so far, to resume from. */
    gint64 retry_ms;
} McpReply;

static void add_header(GStrvBuilder *headers, const char *name, const char *value)
{
    g_autofree char *header = g_strconcat(name, ": ", value, NULL);

    if (value)
        g_strv_builder_add(headers, header);
}

static gboolean transfer(const HttpTransport *remote, Http *http, HttpRequest request,
                         const char *last_id, Cancel *cancel, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    g_strv_builder_addv(builder, (const char **)remote->config->headers);
    add_header(builder, "Accept", "application/json, text/event-stream");
    add_header(builder, "Content-Type", request.body ? "application/json" : NULL);
    add_header(builder, "Mcp-Session-Id", remote->session);
    add_header(builder, "MCP-Protocol-Version", remote->version);
    add_header(builder, "Last-Event-ID", last_id);
    g_auto(GStrv) headers = g_strv_builder_end(builder);

    request.url = remote->config->url;
    request.headers = (const char *const *)headers;
    request.body_length = request.body ? strlen(request.body) : 0;
    request.timeout_ms = MAX(request.timeout_ms, 1);
    request.max_bytes = MCP_REPLY_LIMIT;
    return http_send(http, &request, cancel, error);
}

static void take_event(gpointer data, G_GNUC_UNUSED const char *event, const char *text,
                       gsize length)
{
    McpReply *reply = data;
    g_autofree char *answer = mcp_exchange_receive(reply->exchange, text, length);

    if (answer && mcp_exchange_left_ms(reply->exchange)) {
        g_autoptr(Http) beside = http_new();
        HttpRequest post = { .body = answer, .timeout_ms = mcp_exchange_left_ms(reply->exchange) };
        transfer(reply->remote, beside, post, NULL, reply->exchange->cancel, NULL);
    }
}

static void keep_session(HttpTransport *remote)
{
    if (!remote->session)
        remote->session = g_strdup(http_header(remote->http, "Mcp-Session-Id"));
}

static gboolean take_body(gpointer data, const char *bytes, gsize length)
{
    McpReply *reply = data;
    const char *type = http_header(reply->remote->http, "Content-Type");

    keep_session(reply->remote);
    if (type && strcasestr(type, "text/event-stream"))
        sse_feed(reply->sse, bytes, length);
    else
        g_string_append_len(reply->json, bytes, (gssize)length);
    return mcp_exchange_is_waiting(reply->exchange);
}

static gboolean fail_status(const McpReply *reply, GError **error)
{
    int status = http_status(reply->remote->http);
    g_autofree char *words = text_headline(http_body(reply->remote->http)->str, 200);

    if (status == 401 || status == 403)
        return error_set(error, BELAY_ERROR_FAILED,
                         "refuses access (HTTP %d). Give it a token in \"headers\"; belay does "
                         "not sign in by OAuth.",
                         status);
    return error_set(error, BELAY_ERROR_FAILED, "answered HTTP %d. %s", status, words);
}

static gboolean fail_transfer(GError *problem, GError **error)
{
    if (problem->domain != HTTP_ERROR)
        return error_set(error, problem->code, "%s", problem->message);
    if (problem->code == CURLE_OPERATION_TIMEDOUT)
        return mcp_fail_late(error);
    if (problem->code == CURLE_FILESIZE_EXCEEDED)
        return mcp_fail_flood(error);
    return error_set(error, BELAY_ERROR_FAILED, "cannot be reached: %s.", problem->message);
}

/* Posts `body`, or without one takes up the stream again. TRUE unless there is no way on. */
static gboolean receive(McpReply *reply, const char *body, GError **error)
{
    HttpTransport *remote = reply->remote;
    g_autoptr(Sse) sse = reply->sse = sse_new(take_event, reply);
    g_autoptr(GString) json = reply->json = g_string_new(NULL);
    g_autoptr(GError) problem = NULL;
    HttpRequest request = { .body = body, .on_body = take_body, .data = reply };

    request.timeout_ms = mcp_exchange_left_ms(reply->exchange);
    transfer(remote, remote->http, request, reply->last_id, reply->exchange->cancel, &problem);
    if (sse_last_id(sse)) {
        g_free(reply->last_id);
        reply->last_id = g_strdup(sse_last_id(sse));
    }
    reply->retry_ms = sse_retry_ms(sse, reply->retry_ms);
    if (problem)
        return (reply->last_id && (g_error_matches(problem, HTTP_ERROR, CURLE_PARTIAL_FILE) ||
                                   g_error_matches(problem, HTTP_ERROR, CURLE_RECV_ERROR))) ||
               fail_transfer(problem, error);

    int status = http_status(remote->http);
    if (status == 404 && body && remote->session)
        return error_set(error, BELAY_ERROR_NOT_FOUND, "has forgotten the session.");
    const GString *whole = status / 100 == 2 ? json : http_body(remote->http);
    sse_end(sse);
    if (status != 401 && status != 403)
        take_event(reply, "", whole->str, whole->len);
    return status / 100 == 2 || reply->exchange->response || fail_status(reply, error);
}

static gboolean resume(McpReply *reply, GError **error)
{
    struct pollfd cancelled = { .fd = cancel_fd(reply->exchange->cancel), .events = POLLIN };
    gint64 left_ms = mcp_exchange_left_ms(reply->exchange);

    if (!reply->last_id)
        return error_set(error, BELAY_ERROR_FAILED, "ended its reply without an answer.");
    if (reply->retry_ms >= left_ms)
        return mcp_fail_late(error);
    poll(&cancelled, 1, (int)MIN(reply->retry_ms, G_MAXINT));
    return receive(reply, NULL, error);
}

static gboolean http_exchange(McpTransport *transport, McpExchange *exchange, GError **error)
{
    HttpTransport *remote = (HttpTransport *)transport;
    g_autofree char *body = json_print(exchange->message);
    McpReply reply = { .remote = remote, .exchange = exchange, .retry_ms = RETRY_MS };

    if (!remote->version)
        remote->version = g_strdup(exchange->version);
    gboolean ok = receive(&reply, body, error);
    while (ok && mcp_exchange_is_waiting(exchange))
        ok = resume(&reply, error);
    g_free(reply.last_id);
    return ok;
}

static void http_close(McpTransport *transport)
{
    HttpTransport *remote = (HttpTransport *)transport;

    if (remote->session)
        transfer(remote, remote->http,
                 (HttpRequest){ .method = "DELETE", .timeout_ms = FAREWELL_MS }, NULL, NULL, NULL);
    http_free(remote->http);
    g_free(remote->session);
    g_free(remote->version);
    g_free(remote);
}

McpTransport *mcp_http_open(const McpConfig *config)
{
    HttpTransport *remote = g_new(HttpTransport, 1);

    *remote = (HttpTransport){ { http_exchange, http_close }, config, http_new(), NULL, NULL };
    return &remote->transport;
}

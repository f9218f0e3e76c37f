/* Streamable HTTP: a POST for each message, answered by JSON or by a stream of events. */
#include <poll.h>

#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/net/http.h"
#include "core/net/sse.h"
#include "tools/mcp/oauth.h"
#include "tools/mcp/tokens.h"
#include "tools/mcp/transport.h"

enum {
    RETRY_MS = 1000,
    FAREWELL_MS = 500,
    ANSWER_MS = 30000,
};

/* The stream of the server's own messages, which a thread reads. */
typedef struct {
    GThread *thread; /* NULL before the first. */
    cJSON *message;
    char **headers;
    Cancel *stop, *opened;
    gint has_ended;      /* Atomic. */
    gboolean is_refused; /* The server has no such stream. */
} HttpListener;

typedef struct {
    McpTransport transport;
    const McpConfig *config;
    McpReceiver receiver;
    Http *http;
    char *session; /* Set by the handshake, before there is a listener. */
    char **farewell_headers;
    HttpListener listener;
} HttpTransport;

typedef struct {
    HttpTransport *remote;
    Http *http;
    McpExchange *exchange;
    gboolean is_endless;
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

static gboolean send_with(const McpReply *reply, HttpRequest request, const char *token,
                          GError **error)
{
    const HttpTransport *remote = reply->remote;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autofree char *bearer = token ? g_strconcat("Bearer ", token, NULL) : NULL;

    g_strv_builder_addv(builder, (const char **)remote->config->headers);
    g_strv_builder_addv(builder, (const char **)reply->exchange->headers);
    add_header(builder, "Authorization", bearer);
    add_header(builder, "Accept", "application/json, text/event-stream");
    add_header(builder, "Content-Type", request.body ? "application/json" : NULL);
    add_header(builder, "Mcp-Session-Id", remote->session);
    add_header(builder, "Last-Event-ID", request.body ? NULL : reply->last_id);
    g_auto(GStrv) headers = g_strv_builder_end(builder);

    request.url = remote->config->url;
    request.headers = (const char *const *)headers;
    request.body_length = request.body ? strlen(request.body) : 0;
    request.timeout_ms = reply->is_endless ? 0 : MAX(mcp_exchange_left_ms(reply->exchange), 1);
    request.max_bytes = MCP_REPLY_LIMIT;
    return http_send(reply->http, &request, reply->exchange->cancel, error);
}

static gboolean find_token(const McpConfig *config, const char *refused, char **token,
                           GError **error)
{
    g_autoptr(GError) problem = NULL;

    *token = config->signs_in ? mcp_tokens_access(config->url, refused, &problem) : NULL;
    return !problem || error_set(error, BELAY_ERROR_FAILED,
                                 "has a sign-in that cannot be used. %s The user can renew it with "
                                 "`belay mcp login %s`.",
                                 problem->message, config->name);
}

/* The token is looked up each time, so that a sign-in or sign-out elsewhere holds at once. */
static gboolean transfer(const McpReply *reply, HttpRequest request, GError **error)
{
    const McpConfig *config = reply->remote->config;
    g_autofree char *token = NULL, *renewed = NULL;

    if (!find_token(config, NULL, &token, error) || !send_with(reply, request, token, error))
        return FALSE;
    if (!token || http_status(reply->http) != 401)
        return TRUE;
    return find_token(config, token, &renewed, error) &&
           (!renewed || g_str_equal(renewed, token) || send_with(reply, request, renewed, error));
}

static void take_event(gpointer data, G_GNUC_UNUSED const char *event, const char *text,
                       gsize length)
{
    McpReply *reply = data;
    g_autofree char *answer =
        mcp_exchange_receive(reply->exchange, &reply->remote->receiver, text, length);

    if (answer && (reply->is_endless || mcp_exchange_left_ms(reply->exchange))) {
        g_autoptr(Http) beside = http_new();
        McpExchange post = { .headers = reply->exchange->headers,
                             .deadline_ms = clock_steady_ms() + ANSWER_MS,
                             .cancel = reply->exchange->cancel };
        transfer(&(McpReply){ .remote = reply->remote, .http = beside, .exchange = &post },
                 (HttpRequest){ .body = answer }, NULL);
    }
}

static gboolean take_body(gpointer data, const char *bytes, gsize length)
{
    McpReply *reply = data;
    const char *type = http_header(reply->http, "Content-Type");

    if (!reply->remote->session && json_is(reply->exchange->message, "method", "initialize"))
        reply->remote->session = g_strdup(http_header(reply->http, "Mcp-Session-Id"));
    if (type && strcasestr(type, "text/event-stream"))
        sse_feed(reply->sse, bytes, length);
    else
        g_string_append_len(reply->json, bytes, (gssize)length);
    return reply->is_endless || mcp_exchange_is_waiting(reply->exchange);
}

static gboolean fail_status(const McpReply *reply, GError **error)
{
    const McpConfig *config = reply->remote->config;
    int status = http_status(reply->http);
    const char *challenge = http_header(reply->http, "WWW-Authenticate");
    g_autofree char *scope = oauth_challenge_value(challenge, "scope");
    g_autofree char *words = text_headline(http_body(reply->http)->str, 200);

    if (status != 401 && !(status == 403 && (scope || !config->signs_in)))
        return error_set(error, BELAY_ERROR_FAILED, "answered HTTP %d. %s", status, words);
    if (!config->signs_in)
        return error_set(error, BELAY_ERROR_FAILED,
                         "refuses the token in its \"headers\" (HTTP %d).", status);
    if (scope)
        mcp_tokens_want_scope(config->url, scope);
    return error_set(error, BELAY_ERROR_FAILED,
                     "needs a sign-in%s (HTTP %d), which `belay mcp login %s` gives.",
                     status == 403 ? " with more rights" : "", status, config->name);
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

    transfer(reply, request, &problem);
    if (sse_last_id(sse)) {
        text_assign(&reply->last_id, sse_last_id(sse));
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
    McpReply reply = {
        .remote = remote, .http = remote->http, .exchange = exchange, .retry_ms = RETRY_MS
    };

    g_strfreev(remote->farewell_headers);
    remote->farewell_headers = g_strdupv(exchange->headers);
    gboolean ok = receive(&reply, body, error);
    while (ok && mcp_exchange_is_waiting(exchange))
        ok = resume(&reply, error);
    g_free(reply.last_id);
    return ok;
}

/* The stream of the server's own messages */

static size_t note_opened(G_GNUC_UNUSED char *line, size_t size, size_t count, void *opened)
{
    cancel_raise(opened);
    return size * count;
}

static void watch_for_opening(gpointer data, CURL *handle)
{
    curl_easy_setopt(handle, CURLOPT_HEADERFUNCTION, note_opened);
    curl_easy_setopt(handle, CURLOPT_HEADERDATA, ((McpReply *)data)->remote->listener.opened);
}

static gpointer read_stream(gpointer data)
{
    HttpTransport *remote = data;
    HttpListener *listener = &remote->listener;
    g_autoptr(Http) http = http_new();
    g_autofree char *body = listener->message ? json_print(listener->message) : NULL;
    McpExchange exchange = { .headers = listener->headers, .cancel = listener->stop };
    McpReply reply = { .remote = remote, .http = http, .exchange = &exchange, .is_endless = TRUE };
    g_autoptr(Sse) sse = reply.sse = sse_new(take_event, &reply);
    g_autoptr(GString) json = reply.json = g_string_new(NULL);
    HttpRequest request = {
        .body = body, .on_body = take_body, .on_set_up = watch_for_opening, .data = &reply
    };

    transfer(&reply, request, NULL);
    listener->is_refused = http_status(http) / 100 == 4 && http_status(http) != 401;
    g_atomic_int_set(&listener->has_ended, TRUE);
    cancel_raise(listener->opened);
    return NULL;
}

static void join_listener(HttpListener *listener)
{
    if (listener->thread)
        g_thread_join(g_steal_pointer(&listener->thread));
    g_clear_pointer(&listener->message, cJSON_Delete);
    g_clear_pointer(&listener->headers, g_strfreev);
}

static gboolean http_listen(McpTransport *transport, McpExchange *exchange)
{
    HttpTransport *remote = (HttpTransport *)transport;
    HttpListener *listener = &remote->listener;
    gboolean had_one = listener->thread != NULL;
    struct pollfd fds[] = { { .fd = cancel_fd(listener->opened), .events = POLLIN },
                            { .fd = cancel_fd(exchange->cancel), .events = POLLIN } };

    /* In the older revisions, a server without a session has nobody to send to. */
    if ((!exchange->message && !remote->session) ||
        (had_one && !g_atomic_int_get(&listener->has_ended)))
        return FALSE;
    join_listener(listener);
    if (listener->is_refused)
        return FALSE;
    listener->message = cJSON_Duplicate(exchange->message, TRUE);
    listener->headers = g_strdupv(exchange->headers);
    g_atomic_int_set(&listener->has_ended, FALSE);
    cancel_reset(listener->opened);
    listener->thread = g_thread_new("mcp-listen", read_stream, remote);
    /* What the server sends before the stream is open is lost. */
    poll(fds, G_N_ELEMENTS(fds), (int)mcp_exchange_left_ms(exchange));
    return had_one;
}

static void http_close(McpTransport *transport)
{
    HttpTransport *remote = (HttpTransport *)transport;
    McpExchange farewell = { .headers = remote->farewell_headers,
                             .deadline_ms = clock_steady_ms() + FAREWELL_MS };

    cancel_raise(remote->listener.stop);
    join_listener(&remote->listener);
    if (remote->session)
        transfer(&(McpReply){ .remote = remote, .http = remote->http, .exchange = &farewell },
                 (HttpRequest){ .method = "DELETE" }, NULL);
    cancel_free(remote->listener.stop);
    cancel_free(remote->listener.opened);
    http_free(remote->http);
    g_strfreev(remote->farewell_headers);
    g_free(remote->session);
    g_free(remote);
}

McpTransport *mcp_http_open(const McpConfig *config, McpReceiver receiver)
{
    HttpTransport *remote = g_new(HttpTransport, 1);

    *remote = (HttpTransport){
        .transport = { .exchange = http_exchange, .listen = http_listen, .close = http_close },
        .config = config,
        .receiver = receiver,
        .http = http_new(),
        .listener = { .stop = cancel_new(), .opened = cancel_new() },
    };
    return &remote->transport;
}

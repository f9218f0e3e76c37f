#include "core/net/http.h"

#include "core/base/clock.h"
#include "core/base/error.h"

enum {
    CONNECT_TIMEOUT_MS = 8000,
    LINGER_MS = 200, /* How long the rest of a body is awaited, to keep the connection. */
    MAX_REDIRECTS = 8,
    LONGEST_POLL_MS = 60000,
};

struct Http {
    CURLM *multi;
    CURL *easy;
    GString *body;

    /* Of the transfer under way. */
    const HttpRequest *request;
    gint64 received, heard_at_ms;
    gboolean has_enough, is_too_large;
};

GQuark http_error_quark(void)
{
    return g_quark_from_static_string("belay-http-error");
}

Http *http_new(void)
{
    Http *http = g_new0(Http, 1);

    http->body = g_string_new(NULL);
    return http;
}

void http_free(Http *http)
{
    if (http->easy) {
        curl_easy_cleanup(http->easy);
        curl_multi_cleanup(http->multi);
    }
    g_string_free(http->body, TRUE);
    g_free(http);
}

int http_status(const Http *http)
{
    long status = 0;

    if (http->easy)
        curl_easy_getinfo(http->easy, CURLINFO_RESPONSE_CODE, &status);
    return (int)status;
}

gboolean http_was_sent(const Http *http)
{
    long bytes = 0;

    if (http->easy)
        curl_easy_getinfo(http->easy, CURLINFO_REQUEST_SIZE, &bytes);
    return bytes > 0;
}

const char *http_header(const Http *http, const char *name)
{
    struct curl_header *header;

    if (!http->easy || curl_easy_header(http->easy, name, 0, CURLH_HEADER, -1, &header))
        return NULL;
    return header->value;
}

const GString *http_body(const Http *http)
{
    return http->body;
}

gboolean http_is_loopback(const char *url)
{
    g_autofree char *host = NULL;

    if (!g_uri_split_network(url, G_URI_FLAGS_NONE, NULL, &host, NULL, NULL))
        return FALSE;
    return !g_ascii_strcasecmp(host, "localhost") || g_str_equal(host, "::1") ||
           (g_str_has_prefix(host, "127.") && g_hostname_is_ip_address(host));
}

static size_t receive(char *bytes, size_t size, size_t count, void *data)
{
    Http *http = data;
    const HttpRequest *request = http->request;
    gsize length = size * count;

    if (http->has_enough)
        return length;
    http->received += (gint64)length;
    http->is_too_large = request->max_bytes && http->received > request->max_bytes;
    if (http->is_too_large)
        return 0;
    if (request->on_body && http_status(http) / 100 == 2)
        http->has_enough = !request->on_body(request->data, bytes, length);
    else
        g_string_append_len(http->body, bytes, (gssize)length);
    http->heard_at_ms = clock_steady_ms();
    return length;
}

static const char *variable(const char *name)
{
    const char *value = g_getenv(name);

    return value && *value ? value : NULL;
}

/* The curl program reads these variables, but its library leaves them to the caller. */
void http_trust_authorities(CURL *handle, const char *ca_file)
{
    if (!ca_file)
        ca_file =
            variable("CURL_CA_BUNDLE") ? variable("CURL_CA_BUNDLE") : variable("SSL_CERT_FILE");
    if (ca_file) {
        curl_easy_setopt(handle, CURLOPT_CAINFO, ca_file);
        curl_easy_setopt(handle, CURLOPT_PROXY_CAINFO, ca_file);
    }
    if (variable("SSL_CERT_DIR"))
        curl_easy_setopt(handle, CURLOPT_CAPATH, variable("SSL_CERT_DIR"));
}

static void set_up(Http *http, struct curl_slist *headers)
{
    const HttpRequest *request = http->request;
    CURL *easy = http->easy;

    curl_easy_reset(easy);
    curl_easy_setopt(easy, CURLOPT_URL, request->url);
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, PACKAGE_NAME "/" PACKAGE_VERSION);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L); /* Else a cancel waits for a name lookup. */
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)request->timeout_ms);
    curl_easy_setopt(easy, CURLOPT_FOLLOWLOCATION, request->follow_redirects ? 1L : 0L);
    curl_easy_setopt(easy, CURLOPT_MAXREDIRS, (long)MAX_REDIRECTS);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, http);
    http_trust_authorities(easy, request->ca_file);
    if (http_is_loopback(request->url))
        curl_easy_setopt(easy, CURLOPT_PROXY, "");
    if (request->body) {
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body_length);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request->body);
    }
    if (request->on_set_up)
        request->on_set_up(request->data, easy);
}

static gint64 patience_left_ms(const Http *http)
{
    gint64 patience_ms = http->has_enough ? LINGER_MS : http->request->stall_ms;

    return patience_ms ? http->heard_at_ms + patience_ms - clock_steady_ms() : LONGEST_POLL_MS;
}

static CURLcode run(Http *http, Cancel *cancel)
{
    for (;;) {
        int running = 0, queued;
        curl_multi_perform(http->multi, &running);
        if (!running) {
            const CURLMsg *message = curl_multi_info_read(http->multi, &queued);
            return message ? message->data.result : CURLE_FAILED_INIT;
        }
        gint64 left_ms = patience_left_ms(http);
        if (left_ms <= 0)
            return CURLE_OPERATION_TIMEDOUT;

        struct curl_waitfd cancelled = { .fd = cancel_fd(cancel), .events = CURL_WAIT_POLLIN };
        curl_multi_poll(http->multi, &cancelled, 1, (int)MIN(left_ms, LONGEST_POLL_MS), NULL);
        if (cancelled.revents)
            return CURLE_ABORTED_BY_CALLBACK;
    }
}

static void start_curl(Http *http)
{
    static GMutex lock;

    g_mutex_lock(&lock); /* The first handle initialises the library. */
    http->easy = curl_easy_init();
    http->multi = curl_multi_init();
    g_mutex_unlock(&lock);
}

gboolean http_send(Http *http, const HttpRequest *request, Cancel *cancel, GError **error)
{
    if (!cancel_allows(cancel, error))
        return FALSE;
    if (!http->easy)
        start_curl(http);
    http->request = request;
    http->received = 0;
    http->heard_at_ms = clock_steady_ms();
    http->has_enough = http->is_too_large = FALSE;
    g_string_free(http->body, TRUE);
    http->body = g_string_new(NULL);

    /* Waiting for "100 Continue" would cost a round trip, or a second where none comes. */
    struct curl_slist *headers = curl_slist_append(NULL, "Expect:");
    for (const char *const *header = request->headers; header && *header; header++)
        headers = curl_slist_append(headers, *header);
    set_up(http, headers);
    curl_multi_add_handle(http->multi, http->easy);
    CURLcode code = run(http, cancel);
    curl_multi_remove_handle(http->multi, http->easy);
    curl_slist_free_all(headers);

    if (code == CURLE_OK || http->has_enough)
        return TRUE;
    if (!cancel_allows(cancel, error))
        return FALSE;
    if (http->is_too_large)
        code = CURLE_FILESIZE_EXCEEDED;
    g_set_error_literal(error, HTTP_ERROR, (int)code, curl_easy_strerror(code));
    return FALSE;
}

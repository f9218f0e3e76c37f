#include "core/net/proxy-request.h"

#define TOKEN_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "!#$%&'*+-.^_`|~"
#define MAX_CHUNK_DIGITS 15

/* These speak of one connection, and so end at the proxy (RFC 9110, section 7.6.1). */
static const char *const hop_fields[] = {
    "connection",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "upgrade",
    NULL,
};

GQuark proxy_error_quark(void)
{
    return g_quark_from_static_string("belay-proxy-error");
}

static gboolean refuse(GError **error, int status, const char *why)
{
    g_set_error_literal(error, PROXY_ERROR, status, why);
    return FALSE;
}

gsize proxy_head_length(const char *bytes, gsize length)
{
    for (gsize i = 1; i < length; i++)
        if (bytes[i] == '\n' &&
            (bytes[i - 1] == '\n' || (i > 1 && bytes[i - 1] == '\r' && bytes[i - 2] == '\n')))
            return i + 1;
    return 0;
}

static gboolean has_control(const char *bytes, gsize length)
{
    for (gsize i = 0; i < length; i++)
        if (g_ascii_iscntrl(bytes[i]) && bytes[i] != '\t')
            return TRUE;
    return FALSE;
}

/* The lines before the empty one, without their ends. NULL if there is none, or if one holds a
 * control character. */
static GPtrArray *split_lines(const char *head, gsize length)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);

    for (const char *at = head, *end; (end = memchr(at, '\n', head + length - at)); at = end + 1) {
        gsize size = end - at - (end > at && end[-1] == '\r');
        if (has_control(at, size))
            return NULL;
        if (!size)
            break;
        g_ptr_array_add(lines, g_strndup(at, size));
    }
    return lines->len ? g_steal_pointer(&lines) : NULL;
}

/* In lower case; NULL if the line is no field. */
static char *field_name(const char *line)
{
    gsize length = strspn(line, TOKEN_CHARACTERS);

    return length && line[length] == ':' ? g_ascii_strdown(line, (gssize)length) : NULL;
}

static gboolean read_url(ProxyRequest *request, const char *url, GError **error)
{
    if (g_ascii_strncasecmp(url, "http://", strlen("http://")) != 0)
        return refuse(error, 400, "This is a proxy. Ask for an http:// address, or use CONNECT.");
    const char *authority = url + strlen("http://");
    gsize length = strcspn(authority, "/?#");

    if (!host_of_url(url, &request->host))
        return refuse(error, 400, "The address names no host.");
    request->path = g_strconcat(authority[length] == '/' ? "" : "/", authority + length, NULL);
    return TRUE;
}

static gboolean read_first_line(ProxyRequest *request, const char *line, GError **error)
{
    g_auto(GStrv) words = g_strsplit(line, " ", 4);

    if (g_strv_length(words) != 3 || !*words[0] || words[0][strspn(words[0], TOKEN_CHARACTERS)] ||
        strchr(line, '\t') ||
        !(g_str_equal(words[2], "HTTP/1.1") || g_str_equal(words[2], "HTTP/1.0")))
        return refuse(error, 400, "That is no HTTP/1 request.");
    request->method = g_strdup(words[0]);
    request->version = g_strdup(words[2]);
    /* Its reply repeats the request, with what the proxy has added to it. */
    if (g_ascii_strcasecmp(words[0], "TRACE") == 0)
        return refuse(error, 405, "TRACE is not passed on.");
    request->is_tunnel = g_ascii_strcasecmp(words[0], "CONNECT") == 0;
    if (!request->is_tunnel)
        return read_url(request, words[1], error);
    return (host_parse(words[1], &request->host, NULL) && request->host.port &&
            !host_is_pattern(&request->host)) ||
           refuse(error, 400, "CONNECT takes HOST:PORT.");
}

static gboolean read_body_size(ProxyRequest *request, const char *name, const char *line)
{
    g_autofree char *value = g_strstrip(g_strdup(strchr(line, ':') + 1));
    guint64 bytes;

    if (g_str_equal(name, "transfer-encoding")) {
        request->body_bytes = PROXY_BODY_IN_CHUNKS;
        return g_ascii_strcasecmp(value, "chunked") == 0 &&
               g_str_equal(request->version, "HTTP/1.1");
    }
    if (!g_ascii_string_to_unsigned(value, 10, 0, G_MAXINT64, &bytes, NULL))
        return FALSE;
    request->body_bytes = (gint64)bytes;
    return TRUE;
}

static gboolean read_fields(ProxyRequest *request, const GPtrArray *lines, GError **error)
{
    guint sizes = 0;

    for (guint i = 1; i < lines->len; i++) {
        const char *line = lines->pdata[i];
        g_autofree char *name = field_name(line);

        if (!name)
            return refuse(error, 400, "A line of the request's head is no field.");
        if ((g_str_equal(name, "content-length") || g_str_equal(name, "transfer-encoding")) &&
            (sizes++ || !read_body_size(request, name, line)))
            return refuse(error, 400, "The request does not say plainly where its body ends.");
        if (!g_strv_contains(hop_fields, name) && !g_str_equal(name, "host"))
            g_string_append_printf(request->fields, "%s\r\n", line);
    }
    return TRUE;
}

ProxyRequest *proxy_request_parse(const char *head, gsize length, GError **error)
{
    g_autoptr(ProxyRequest) request = g_new0(ProxyRequest, 1);
    g_autoptr(GPtrArray) lines = split_lines(head, length);

    request->fields = g_string_new(NULL);
    if (!lines) {
        refuse(error, 400, "That is no HTTP/1 request.");
        return NULL;
    }
    if (!read_first_line(request, lines->pdata[0], error) ||
        (!request->is_tunnel && !read_fields(request, lines, error)))
        return NULL;
    return g_steal_pointer(&request);
}

void proxy_request_free(ProxyRequest *request)
{
    g_free(request->method);
    g_free(request->path);
    g_free(request->version);
    g_string_free(request->fields, TRUE);
    g_free(request);
}

/* Host is the one that was judged, whatever the client said: a server with many sites would follow
 * the client's. */
char *proxy_request_head(const ProxyRequest *request, const char *proxy_fields)
{
    NetHost host = request->host;

    host.port = host.port == 80 ? 0 : host.port;
    g_autofree char *authority = host_text(&host);
    return g_strdup_printf("%s %s%s%s %s\r\nHost: %s\r\n%s%sConnection: close\r\n\r\n",
                           request->method, proxy_fields ? "http://" : "",
                           proxy_fields ? authority : "", request->path, request->version,
                           authority, request->fields->str, proxy_fields ? proxy_fields : "");
}

char *proxy_reply_head(const char *head, gsize length, int *status)
{
    g_autoptr(GPtrArray) lines = split_lines(head, length);
    const char *first = lines ? lines->pdata[0] : "", *space = strchr(first, ' ');

    if (!lines || !space || !g_str_has_prefix(first, "HTTP/1.") ||
        strspn(space + 1, G_CSET_DIGITS) != 3)
        return NULL;
    GString *out = g_string_new(NULL);
    *status = (int)g_ascii_strtoll(space + 1, NULL, 10);
    for (guint i = 0; i < lines->len; i++) {
        g_autofree char *name = field_name(lines->pdata[i]);
        if (!name || !g_strv_contains(hop_fields, name))
            g_string_append_printf(out, "%s\r\n", (const char *)lines->pdata[i]);
    }
    g_string_append(out, *status < 200 ? "\r\n" : "Connection: close\r\n\r\n");
    return g_string_free(out, FALSE);
}

gint64 proxy_chunk_size(const char *line, gsize length)
{
    gint64 size = 0;
    gsize digits = 0;

    if (length < 3 || memcmp(line + length - 2, "\r\n", 2) != 0 || has_control(line, length - 2))
        return -1;
    for (; digits < MAX_CHUNK_DIGITS && g_ascii_isxdigit(line[digits]); digits++)
        size = size * 16 + g_ascii_xdigit_value(line[digits]);
    return digits && strchr(";\r", line[digits]) ? size : -1;
}

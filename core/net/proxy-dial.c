#include "core/net/proxy-dial.h"

#include <curl/curl.h>
#include <fcntl.h>
#include <netdb.h>

#include "core/net/address.h"

#define CONNECT_TIMEOUT_MS 30000L
/* Stands for the addresses that were checked. No resolver knows a name under .invalid. */
#define CHECKED_NAME "checked.invalid"

GArray *dial_resolve(const NetHost *host)
{
    GArray *addresses = host_list_new();
    struct addrinfo *found = NULL;

    if (getaddrinfo(host->name, NULL, &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, &found))
        return addresses;
    for (const struct addrinfo *one = found; one; one = one->ai_next) {
        char text[NI_MAXHOST];
        NetHost address;
        if (getnameinfo(one->ai_addr, one->ai_addrlen, text, sizeof text, NULL, 0,
                        NI_NUMERICHOST) == 0 &&
            host_parse(text, &address, NULL)) {
            address.port = host->port;
            host_list_add(addresses, &address);
        }
    }
    freeaddrinfo(found);
    return addresses;
}

/* Programs disagree on which letter case wins. As for curl, it is the lower. */
static const char *read_variable(char **environment, const char *name)
{
    g_autofree char *upper = g_ascii_strup(name, -1);
    const char *value = g_environ_getenv(environment, name);

    if (!value || !*value)
        value = g_environ_getenv(environment, upper);
    return value && *value ? value : NULL;
}

/* An entry of no_proxy is *, a range of addresses, or a host with all the names under it. */
static gboolean is_exempt(const char *entry, const NetHost *host)
{
    NetHost exempt;

    if (g_str_equal(entry, "*") || address_is_in_range(host->name, entry))
        return TRUE;
    if (!host_parse(entry + strspn(entry, "*."), &exempt, NULL) ||
        (exempt.port && exempt.port != host->port))
        return FALSE;
    g_autofree char *ending = g_strconcat(".", exempt.name, NULL);
    return g_str_equal(host->name, exempt.name) || g_str_has_suffix(host->name, ending);
}

const char *dial_find_upstream(char **environment, const ProxyRequest *request)
{
    const char *upstream =
        read_variable(environment, request->is_tunnel ? "https_proxy" : "http_proxy");
    const char *exempt = read_variable(environment, "no_proxy");
    g_auto(GStrv) entries = g_strsplit_set(exempt ? exempt : "", ", ", -1);

    for (char **entry = entries; *entry; entry++)
        if (is_exempt(*entry, &request->host))
            return NULL;
    return upstream ? upstream : read_variable(environment, "all_proxy");
}

static int stop_if_cancelled(void *cancel, G_GNUC_UNUSED curl_off_t down_total,
                             G_GNUC_UNUSED curl_off_t down, G_GNUC_UNUSED curl_off_t up_total,
                             G_GNUC_UNUSED curl_off_t up)
{
    return cancel_is_raised(cancel);
}

/* libcurl tries several addresses side by side, and speaks both CONNECT and SOCKS. `what` names the
 * other end in an error. */
static int connect_to(const NetHost *host, const char *through, struct curl_slist *resolved,
                      const char *what, const Cancel *cancel, GError **error)
{
    g_autofree char *authority = host_text(host);
    g_autofree char *url = g_strconcat("http://", authority, NULL);
    CURL *handle = curl_easy_init();
    curl_socket_t connected = CURL_SOCKET_BAD;
    long status = 0;

    curl_easy_setopt(handle, CURLOPT_URL, url);
    curl_easy_setopt(handle, CURLOPT_CONNECT_ONLY, 1L);
    curl_easy_setopt(handle, CURLOPT_RESOLVE, resolved);
    curl_easy_setopt(handle, CURLOPT_PROXY, through);
    curl_easy_setopt(handle, CURLOPT_NOPROXY, "");
    curl_easy_setopt(handle, CURLOPT_HTTPPROXYTUNNEL, 1L);
    curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT_MS, CONNECT_TIMEOUT_MS);
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, stop_if_cancelled);
    curl_easy_setopt(handle, CURLOPT_XFERINFODATA, cancel);
    CURLcode code = curl_easy_perform(handle);
    curl_easy_getinfo(handle, CURLINFO_ACTIVESOCKET, &connected);
    curl_easy_getinfo(handle, CURLINFO_HTTP_CONNECTCODE, &status);
    int fd = code == CURLE_OK ? fcntl(connected, F_DUPFD_CLOEXEC, 0) : -1;
    curl_easy_cleanup(handle);

    if (fd < 0 && status >= 300)
        g_set_error(error, PROXY_ERROR, 502, "The user's own proxy answered %ld for %s.", status,
                    authority);
    else if (fd < 0)
        g_set_error(error, PROXY_ERROR, 502, "Cannot reach %s: %s.", what,
                    code ? curl_easy_strerror(code) : "Too many files are open");
    return fd;
}

int dial_directly(const NetHost *host, const GArray *addresses, const Cancel *cancel,
                  GError **error)
{
    g_autoptr(GString) entry = g_string_new(NULL);
    g_autofree char *what = host_text(host);

    if (!addresses->len) {
        g_set_error(error, PROXY_ERROR, 502, "Cannot find the address of %s.", host->name);
        return -1;
    }
    g_string_printf(entry, CHECKED_NAME ":%d", host->port);
    for (guint i = 0; i < addresses->len; i++) {
        const char *address = g_array_index(addresses, NetHost, i).name;
        g_string_append_printf(entry, strchr(address, ':') ? "%c[%s]" : "%c%s", i ? ',' : ':',
                               address);
    }
    return connect_to(&(NetHost){ .name = CHECKED_NAME, .port = host->port }, "",
                      &(struct curl_slist){ entry->str, NULL }, what, cancel, error);
}

static char *authorization(const char *user_and_password)
{
    if (!user_and_password)
        return g_strdup("");
    g_autofree char *pair =
        g_strconcat(user_and_password, strchr(user_and_password, ':') ? "" : ":", NULL);
    g_autofree char *encoded = g_base64_encode((const guchar *)pair, strlen(pair));

    return g_strdup_printf("Proxy-Authorization: Basic %s\r\n", encoded);
}

int dial_upstream(const char *upstream, const ProxyRequest *request, char **proxy_fields,
                  const Cancel *cancel, GError **error)
{
    g_autofree char *url = g_strconcat(strstr(upstream, "://") ? "" : "http://", upstream, NULL);
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_NONE, NULL);
    gboolean is_socks = uri && g_str_has_prefix(g_uri_get_scheme(uri), "socks");
    NetHost proxy;

    *proxy_fields = NULL;
    if (is_socks)
        return connect_to(&request->host, url, NULL, "it through the user's own proxy", cancel,
                          error);
    if (!uri || !g_str_equal(g_uri_get_scheme(uri), "http") || !host_of_url(url, &proxy)) {
        g_set_error_literal(error, PROXY_ERROR, 502,
                            "The proxy that the user's environment names is no http:// or "
                            "socks5:// address.");
        return -1;
    }
    if (request->is_tunnel) {
        /* Without a port, libcurl would take 1080. */
        g_autofree char *whole = g_uri_join(G_URI_FLAGS_NONE, "http", g_uri_get_userinfo(uri),
                                            proxy.name, proxy.port, "", NULL, NULL);
        return connect_to(&request->host, whole, NULL, "the user's own proxy", cancel, error);
    }
    /* Proxies commonly allow CONNECT to port 443 alone, so plain HTTP stays plain. */
    *proxy_fields = authorization(g_uri_get_userinfo(uri));
    return connect_to(&proxy, "", NULL, "the user's own proxy", cancel, error);
}

#include "tools/mcp/discovery.h"

#include "core/base/error.h"
#include "core/net/http.h"
#include "tools/mcp/oauth.h"

#define RESOURCE_METADATA "/.well-known/oauth-protected-resource"
#define OAUTH_METADATA "/.well-known/oauth-authorization-server"
#define OPENID_METADATA "/.well-known/openid-configuration"

enum {
    PROBE_MS = 15000,
    PROBE_BYTES = 1 << 20,
};

typedef struct {
    char *origin; /* In lower case, and without a default port. */
    char *path;   /* Without a slash at its end. */
} UrlParts;

static void url_parts_clear(UrlParts *parts)
{
    g_free(parts->origin);
    g_free(parts->path);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UrlParts, url_parts_clear)

/* Both parts are empty for what is no URL. */
static UrlParts split_url(const char *url)
{
    g_autoptr(GUri) uri =
        g_uri_parse(url, G_URI_FLAGS_ENCODED | G_URI_FLAGS_SCHEME_NORMALIZE, NULL);

    if (!uri || !g_uri_get_host(uri))
        return (UrlParts){ g_strdup(""), g_strdup("") };
    int port = g_uri_get_port(uri), usual = g_str_equal(g_uri_get_scheme(uri), "https") ? 443 : 80;
    g_autofree char *origin =
        g_uri_join(G_URI_FLAGS_ENCODED, g_uri_get_scheme(uri), NULL, g_uri_get_host(uri),
                   port == usual ? -1 : port, "", NULL, NULL);
    const char *path = g_uri_get_path(uri);
    return (UrlParts){ g_ascii_strdown(origin, -1),
                       g_strndup(path, strlen(path) - g_str_has_suffix(path, "/")) };
}

/* Codes and tokens travel only over TLS. A server on this machine may do without, but a server
 * elsewhere must not steer belay to a port of this machine. */
static gboolean is_safe(const McpConfig *config, const char *url, GError **error)
{
    g_auto(UrlParts) parts = split_url(url);

    if (http_is_loopback(url)
            ? http_is_loopback(config->url) && g_str_has_prefix(parts.origin, "http")
            : g_str_has_prefix(parts.origin, "https://"))
        return TRUE;
    return error_set(
        error, BELAY_ERROR_FAILED,
        "Signing in would use \"%s\", which is not an https address of another machine.", url);
}

static gboolean ignore_body(G_GNUC_UNUSED gpointer data, G_GNUC_UNUSED const char *bytes,
                            G_GNUC_UNUSED gsize length)
{
    return FALSE;
}

/* The WWW-Authenticate header with which the server meets a request that has no token. */
static gboolean fetch_challenge(const McpConfig *config, char **challenge, GError **error)
{
    static const char body[] = "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/list\"}";
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autoptr(Http) http = http_new();
    g_autoptr(GError) problem = NULL;

    g_strv_builder_addv(builder, (const char **)config->headers);
    g_strv_builder_add(builder, "Accept: application/json, text/event-stream");
    g_strv_builder_add(builder, "Content-Type: application/json");
    g_auto(GStrv) headers = g_strv_builder_end(builder);
    HttpRequest request = { .url = config->url,
                            .headers = (const char *const *)headers,
                            .body = body,
                            .body_length = strlen(body),
                            .timeout_ms = PROBE_MS,
                            .max_bytes = PROBE_BYTES,
                            .on_body = ignore_body };
    if (!http_send(http, &request, NULL, &problem))
        return error_set(error, BELAY_ERROR_FAILED, "The MCP server %s cannot be reached: %s.",
                         config->name, problem->message);
    *challenge = g_strdup(http_header(http, "WWW-Authenticate"));
    return TRUE;
}

/* NULL unless the document is there and has `key`. */
static cJSON *fetch_document(const char *key, const char *start, const char *middle,
                             const char *end)
{
    g_autofree char *url = g_strconcat(start, middle, end, NULL);
    g_autoptr(cJSON) document = oauth_request(url, NULL, NULL, NULL, NULL);

    return json_get(document, key) ? g_steal_pointer(&document) : NULL;
}

/* A server of revision 2025-03-26 has no such document, and signs users in itself. */
static cJSON *describe_resource(const McpConfig *config, const char *challenge, GError **error)
{
    g_autofree char *named = oauth_challenge_value(challenge, "resource_metadata");
    g_auto(UrlParts) server = split_url(config->url);
    cJSON *document;

    if (named)
        return is_safe(config, named, error) ? oauth_request(named, NULL, NULL, NULL, error) : NULL;
    if ((document = fetch_document("resource", server.origin, RESOURCE_METADATA, server.path)) ||
        (*server.path &&
         (document = fetch_document("resource", server.origin, RESOURCE_METADATA, ""))))
        return document;
    document = cJSON_CreateObject();
    json_set_printf(document, "resource", "%s%s", server.origin, server.path);
    json_append_string(cJSON_AddArrayToObject(document, "authorization_servers"), server.origin);
    return document;
}

/* Otherwise a server could have the user sign in to another one, and be sent that token. */
static gboolean is_own_resource(const McpConfig *config, const char *resource, GError **error)
{
    g_auto(UrlParts) server = split_url(config->url), named = split_url(resource);

    if (g_str_equal(server.origin, named.origin) && g_str_has_prefix(server.path, named.path) &&
        strchr("/", server.path[strlen(named.path)]))
        return TRUE;
    return error_set(error, BELAY_ERROR_FAILED,
                     "The MCP server %s asks for a token for \"%s\", which is not its own address.",
                     config->name, resource);
}

static cJSON *describe_issuer(const McpConfig *config, const char *issuer, GError **error)
{
    g_auto(UrlParts) parts = split_url(issuer);
    cJSON *metadata = fetch_document("issuer", parts.origin, OAUTH_METADATA, parts.path);

    if (!metadata)
        metadata = fetch_document("issuer", parts.origin, OPENID_METADATA, parts.path);
    if (!metadata && *parts.path)
        metadata = fetch_document("issuer", parts.origin, parts.path, OPENID_METADATA);
    if (!metadata)
        error_set(error, BELAY_ERROR_FAILED,
                  "The MCP server %s offers no sign-in that belay can find: %s has no OAuth "
                  "metadata. If it needs a token, give that in \"headers\".",
                  config->name, issuer);
    return metadata;
}

static gboolean check_metadata(const McpConfig *config, const cJSON *metadata, const char *issuer,
                               GError **error)
{
    static const char *const optional[] = { "registration_endpoint", "revocation_endpoint" };
    g_auto(GStrv) methods = json_strv(metadata, "code_challenge_methods_supported");
    g_auto(UrlParts) asked = split_url(issuer),
                     said = split_url(json_string(metadata, "issuer", ""));

    if (!g_str_equal(asked.origin, said.origin) || !g_str_equal(asked.path, said.path))
        return error_set(error, BELAY_ERROR_FAILED, "The metadata of %s names another issuer, %s.",
                         issuer, json_string(metadata, "issuer", ""));
    if (!g_strv_contains((const char **)methods, "S256"))
        return error_set(error, BELAY_ERROR_FAILED,
                         "%s does not offer PKCE with S256, without which a sign-in is not safe.",
                         issuer);
    for (gsize i = 0; i < G_N_ELEMENTS(optional); i++)
        if (!is_safe(config, json_string(metadata, optional[i], issuer), error))
            return FALSE;
    return is_safe(config, json_string(metadata, "authorization_endpoint", ""), error) &&
           is_safe(config, json_string(metadata, "token_endpoint", ""), error);
}

cJSON *mcp_discover_authorization(const McpConfig *config, GError **error)
{
    g_autofree char *challenge = NULL;

    if (!is_safe(config, config->url, error) || !fetch_challenge(config, &challenge, error))
        return NULL;
    g_autoptr(cJSON) resource = describe_resource(config, challenge, error);
    g_auto(GStrv) issuers = json_strv(resource, "authorization_servers");
    const char *issuer = *issuers ? *issuers : "";
    if (!resource || !is_own_resource(config, json_string(resource, "resource", ""), error) ||
        !is_safe(config, issuer, error))
        return NULL;
    g_autoptr(cJSON) metadata = describe_issuer(config, issuer, error);
    if (!metadata || !check_metadata(config, metadata, issuer, error))
        return NULL;

    g_auto(GStrv) supported = json_strv(resource, "scopes_supported");
    g_autofree char *all = g_strjoinv(" ", supported);
    g_autofree char *named = oauth_challenge_value(challenge, "scope");
    json_set_string(metadata, "scope", named ? named : all);
    json_set_copy(metadata, "resource", json_get(resource, "resource"));
    return g_steal_pointer(&metadata);
}

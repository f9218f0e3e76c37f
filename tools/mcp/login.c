#include "tools/mcp/login.h"

#include <sys/random.h>

#include "core/base/error.h"
#include "core/base/text.h"
#include "tools/mcp/discovery.h"
#include "tools/mcp/oauth.h"
#include "tools/mcp/redirect.h"
#include "tools/mcp/tokens.h"

enum {
    SECRET_BYTES = 32, /* Also the length of a SHA-256 digest. */
    REASON_CHARACTERS = 200,
};

static char *base64url(const guchar *bytes)
{
    char *text = g_base64_encode(bytes, SECRET_BYTES);

    *strchrnul(text, '=') = '\0';
    return g_strdelimit(g_strdelimit(text, "+", '-'), "/", '_');
}

static char *random_text(void)
{
    guchar bytes[SECRET_BYTES];

    if (getrandom(bytes, sizeof bytes, 0) != sizeof bytes)
        g_error("The kernel gives no random bytes.");
    return base64url(bytes);
}

static char *challenge_for(const char *verifier)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    guchar digest[SECRET_BYTES];

    g_checksum_update(checksum, (const guchar *)verifier, -1);
    g_checksum_get_digest(checksum, digest, &(gsize){ sizeof digest });
    return base64url(digest);
}

static gboolean lists(const cJSON *metadata, const char *key, const char *value)
{
    g_auto(GStrv) values = json_strv(metadata, key);

    return g_strv_contains((const char **)values, value);
}

/* Without the list, a server takes client_secret_basic (RFC 8414). */
static const char *secret_method(const cJSON *metadata)
{
    const char *key = "token_endpoint_auth_methods_supported";

    return !lists(metadata, key, "client_secret_basic") &&
                   lists(metadata, key, "client_secret_post")
               ? "client_secret_post"
               : "client_secret_basic";
}

/* RFC 7591. Each sign-in registers anew, since its redirect has another port. */
static cJSON *register_client(const McpConfig *config, const cJSON *metadata, const char *redirect,
                              const char *scope, GError **error)
{
    const char *endpoint = json_string(metadata, "registration_endpoint", NULL);
    const char *methods = "token_endpoint_auth_methods_supported";
    g_autoptr(cJSON) request = json_parse(
        "{\"client_name\":\"" PACKAGE_NAME "\",\"application_type\":\"native\",\"response_types\":"
        "[\"code\"],\"grant_types\":[\"authorization_code\",\"refresh_token\"]}",
        -1, NULL);

    if (!endpoint) {
        error_set(
            error, BELAY_ERROR_USAGE,
            "%s does not register clients by itself. Register one there, with the redirect "
            "http://127.0.0.1:PORT/callback, and give the server %s \"oauth\": {\"clientId\": "
            "ID, \"callbackPort\": PORT}.",
            json_string(metadata, "issuer", ""), config->name);
        return NULL;
    }
    json_append_string(cJSON_AddArrayToObject(request, "redirect_uris"), redirect);
    json_set_string(request, "scope", *scope ? scope : NULL);
    json_set_string(request, "token_endpoint_auth_method",
                    !json_get(metadata, methods) || lists(metadata, methods, "none")
                        ? "none"
                        : secret_method(metadata));
    g_autofree char *body = json_print(request);
    g_autoptr(cJSON) client = oauth_request(endpoint, "application/json", body, NULL, error);
    if (client && !json_string(client, "client_id", NULL)) {
        error_set(error, BELAY_ERROR_FAILED, "%s gave no client_id.", endpoint);
        return NULL;
    }
    return g_steal_pointer(&client);
}

/* Fills in who belay is to the authorization server. */
static gboolean identify(const McpConfig *config, const cJSON *metadata, const cJSON *earlier,
                         const char *redirect, cJSON *record, GError **error)
{
    const char *id = config->client_id, *secret = config->client_secret, *method = NULL;
    g_autoptr(cJSON) client = NULL;

    /* A client's secret is for one authorization server, whatever the MCP server names later. */
    if (id && secret && json_is(earlier, "client_id", id) &&
        !json_is(earlier, "issuer", json_string(metadata, "issuer", "")))
        return error_set(error, BELAY_ERROR_FAILED,
                         "The MCP server %s now has its sign-in at %s, and your clientId was used "
                         "with %s. If that is right, run `belay mcp logout %s` first.",
                         config->name, json_string(metadata, "issuer", ""),
                         json_string(earlier, "issuer", ""), config->name);
    if (!id) {
        client =
            register_client(config, metadata, redirect, json_string(record, "scope", ""), error);
        if (!client)
            return FALSE;
        id = json_string(client, "client_id", NULL);
        secret = json_string(client, "client_secret", NULL);
        method = json_string(client, "token_endpoint_auth_method", NULL);
    }
    json_set_string(record, "client_id", id);
    json_set_string(record, "client_secret", secret);
    json_set_string(record, "auth_method",
                    !secret  ? "none"
                    : method ? method
                             : secret_method(metadata));
    return TRUE;
}

/* What was granted or asked for before is kept, so that a wider sign-in loses nothing. */
static char *choose_scope(const McpConfig *config, const cJSON *metadata, const cJSON *earlier)
{
    g_autofree char *before = oauth_join_scopes(json_string(earlier, "scope", ""),
                                                json_string(earlier, "wanted_scope", ""));
    g_autofree char *scope = oauth_join_scopes(
        config->scope ? config->scope : json_string(metadata, "scope", ""), before);

    return oauth_join_scopes(scope, *scope && lists(metadata, "scopes_supported", "offline_access")
                                        ? "offline_access"
                                        : "");
}

static char *authorization_address(const cJSON *metadata, const cJSON *record, const char *redirect,
                                   const char *state, const char *verifier)
{
    const char *endpoint = json_string(metadata, "authorization_endpoint", "");
    const char *scope = json_string(record, "scope", "");
    g_autofree char *challenge = challenge_for(verifier);
    g_autoptr(cJSON) fields = cJSON_CreateObject();

    json_set_string(fields, "response_type", "code");
    json_set_copy(fields, "client_id", json_get(record, "client_id"));
    json_set_string(fields, "redirect_uri", redirect);
    json_set_string(fields, "state", state);
    json_set_string(fields, "code_challenge", challenge);
    json_set_string(fields, "code_challenge_method", "S256");
    json_set_copy(fields, "resource", json_get(record, "resource"));
    json_set_string(fields, "scope", *scope ? scope : NULL);
    g_autofree char *query = oauth_encode_form(fields);
    return g_strconcat(endpoint, strchr(endpoint, '?') ? "&" : "?", query, NULL);
}

/* RFC 9207: an answer from another issuer is not acted on, and not even shown. */
static const char *code_in(GHashTable *answer, const cJSON *metadata, GError **error)
{
    const char *issuer = g_hash_table_lookup(answer, "iss");
    const char *code = g_hash_table_lookup(answer, "code");
    const char *reason = g_hash_table_lookup(answer, "error_description");

    if (issuer ? !json_is(metadata, "issuer", issuer)
               : json_true(metadata, "authorization_response_iss_parameter_supported")) {
        error_set(error, BELAY_ERROR_FAILED, "The answer to the sign-in did not come from %s.",
                  json_string(metadata, "issuer", ""));
        return NULL;
    }
    reason = reason ? reason : g_hash_table_lookup(answer, "error");
    g_autofree char *words = text_headline(reason ? reason : "no code came", REASON_CHARACTERS);
    if (!code)
        error_set(error, BELAY_ERROR_FAILED, "The sign-in was refused: %s.", words);
    return code;
}

gboolean mcp_login(const McpConfig *config, void (*show)(const char *address), int pasted_fd,
                   GError **error)
{
    static const char *const kept[] = { "issuer", "resource", "token_endpoint",
                                        "revocation_endpoint" };
    g_autoptr(cJSON) metadata = mcp_discover_authorization(config, error);
    g_autoptr(Redirect) redirect = metadata ? redirect_open(config->callback_port, error) : NULL;

    if (!redirect)
        return FALSE;
    g_autoptr(cJSON) earlier = mcp_tokens_load(config->url, NULL);
    g_autoptr(cJSON) record = cJSON_CreateObject(), grant = cJSON_CreateObject();
    g_autofree char *scope = choose_scope(config, metadata, earlier);
    for (gsize i = 0; i < G_N_ELEMENTS(kept); i++)
        json_set_string(record, kept[i], json_string(metadata, kept[i], NULL));
    json_set_string(record, "scope", scope);
    if (!identify(config, metadata, earlier, redirect_uri(redirect), record, error))
        return FALSE;

    g_autofree char *state = random_text(), *verifier = random_text();
    g_autofree char *address =
        authorization_address(metadata, record, redirect_uri(redirect), state, verifier);
    show(address);
    g_autoptr(GHashTable) answer = redirect_wait(redirect, state, pasted_fd, error);
    const char *code = answer ? code_in(answer, metadata, error) : NULL;
    if (!code)
        return FALSE;
    json_set_string(grant, "grant_type", "authorization_code");
    json_set_string(grant, "code", code);
    json_set_string(grant, "redirect_uri", redirect_uri(redirect));
    json_set_string(grant, "code_verifier", verifier);
    return mcp_tokens_obtain(config->url, record, grant, error);
}

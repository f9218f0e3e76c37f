#include "tools/mcp/oauth.h"

#include "core/base/error.h"
#include "core/base/string-list.h"
#include "core/base/text.h"
#include "core/net/http.h"

enum {
    TIMEOUT_MS = 15000,
    MAX_REPLY_BYTES = 1 << 20,
    REASON_CHARACTERS = 200,
};

/* The request cannot be cancelled: a renewal that is cut short would lose the only refresh token.
 */
cJSON *oauth_request(const char *url, const char *content_type, const char *body,
                     const char *header, GError **error)
{
    g_autoptr(Http) http = http_new();
    g_autoptr(GError) problem = NULL;
    g_autofree char *type = body ? g_strconcat("Content-Type: ", content_type, NULL) : NULL;
    HttpRequest request = {
        .url = url,
        .headers = (const char *const[]){ "Accept: application/json", type, header, NULL },
        .body = body,
        .body_length = body ? strlen(body) : 0,
        .timeout_ms = TIMEOUT_MS,
        .max_bytes = MAX_REPLY_BYTES,
    };

    if (!http_send(http, &request, NULL, &problem)) {
        error_set(error, BELAY_ERROR_SERVER, "%s cannot be reached: %s.", url, problem->message);
        return NULL;
    }
    int status = http_status(http);
    g_autoptr(cJSON) reply = json_parse(http_body(http)->str, (gssize)http_body(http)->len, NULL);
    if (status / 100 == 2)
        return cJSON_IsObject(reply) ? g_steal_pointer(&reply) : cJSON_CreateObject();
    g_autofree char *reason =
        text_headline(json_string(reply, "error_description", json_string(reply, "error", "")),
                      REASON_CHARACTERS);
    error_set(error, status == 400 || status == 401 ? BELAY_ERROR_REFUSED : BELAY_ERROR_FAILED,
              "%s answered HTTP %d%s%s.", url, status, *reason ? ": " : "", reason);
    return NULL;
}

char *oauth_encode_form(const cJSON *fields)
{
    GString *form = g_string_new(NULL);
    const cJSON *field;

    cJSON_ArrayForEach (field, fields) {
        if (!cJSON_IsString(field))
            continue;
        g_string_append_printf(form, "%s%s=", form->len ? "&" : "", field->string);
        g_string_append_uri_escaped(form, field->valuestring, NULL, FALSE);
    }
    return g_string_free(form, FALSE);
}

static char *basic_header(const cJSON *client)
{
    g_autofree char *id = g_uri_escape_string(json_string(client, "client_id", ""), NULL, FALSE);
    g_autofree char *secret =
        g_uri_escape_string(json_string(client, "client_secret", ""), NULL, FALSE);
    g_autofree char *pair = g_strconcat(id, ":", secret, NULL);
    g_autofree char *encoded = g_base64_encode((const guchar *)pair, strlen(pair));

    return g_strconcat("Authorization: Basic ", encoded, NULL);
}

cJSON *oauth_post_form(const char *url, const cJSON *client, const cJSON *fields, GError **error)
{
    g_autoptr(cJSON) all = cJSON_Duplicate(fields, TRUE);
    g_autofree char *header =
        json_is(client, "auth_method", "client_secret_basic") ? basic_header(client) : NULL;

    json_set_copy(all, "client_id", json_get(client, "client_id"));
    if (json_is(client, "auth_method", "client_secret_post"))
        json_set_copy(all, "client_secret", json_get(client, "client_secret"));
    g_autofree char *form = oauth_encode_form(all);
    return oauth_request(url, "application/x-www-form-urlencoded", form, header, error);
}

char *oauth_join_scopes(const char *first, const char *second)
{
    g_autofree char *both = g_strconcat(first, " ", second, NULL);
    g_auto(GStrv) scopes = g_strsplit(both, " ", -1);
    g_autoptr(GPtrArray) kept = g_ptr_array_new();

    for (char **scope = scopes; *scope; scope++)
        if (**scope && !string_list_has(kept, *scope))
            g_ptr_array_add(kept, *scope);
    return text_join(kept, " ");
}

char *oauth_challenge_value(const char *header, const char *name)
{
    g_autoptr(GRegex) parameter = g_regex_new(
        "([\\w-]+)\\s*=\\s*(?|\"((?:[^\"\\\\]|\\\\.)*)\"|([^\\s,]*))", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    for (g_regex_match(parameter, header ? header : "", 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *key = g_match_info_fetch(match, 1);

        if (g_ascii_strcasecmp(key, name) == 0)
            return g_match_info_fetch(match, 2);
    }
    return NULL;
}

/* The pieces of OAuth 2.1 that the sign-in and the renewal of a token share. Any thread. */
#pragma once
#include "core/base/json.h"

/* GET without a body, else POST. `header` may be NULL. Redirects are not followed. Returns the
 * reply's JSON object, or an empty one. Fails with BELAY_ERROR_REFUSED for HTTP 400 and 401. */
cJSON *oauth_request(const char *url, const char *content_type, const char *body,
                     const char *header, GError **error);
/* Posts `fields` as a form, as the client that "client_id", "client_secret" and "auth_method" in
 * `client` describe. */
cJSON *oauth_post_form(const char *url, const cJSON *client, const cJSON *fields, GError **error);

/* An object of strings as NAME=VALUE&NAME=VALUE. */
char *oauth_encode_form(const cJSON *fields);
/* Each scope of two lists, once. */
char *oauth_join_scopes(const char *first, const char *second);
/* A parameter of a WWW-Authenticate header, which may be NULL; NULL when it is absent. */
char *oauth_challenge_value(const char *header, const char *name);

/* The sign-in to an MCP server, kept by its URL in the state folder, which the agent cannot read.
 * Any thread, and any number of belays at once.
 *
 * A record has "format", "issuer", "resource", "token_endpoint", "revocation_endpoint",
 * "client_id", "client_secret", "auth_method", "scope", "access_token", "refresh_token", "expires"
 * (in seconds since 1970), and "wanted_scope", which the next sign-in asks for as well. */
#pragma once
#include "core/base/json.h"

/* An empty object when there is none. NULL for a file that is damaged, or of a newer format. */
cJSON *mcp_tokens_load(const char *url, GError **error);

/* The access token to send; NULL when signed out. It is renewed first if it has expired, or if it
 * is `refused`, which may be NULL. A failed renewal sets `error`. */
char *mcp_tokens_access(const char *url, const char *refused, GError **error);
/* Gets tokens for `grant`, an object of form fields, and stores them with `record`. */
gboolean mcp_tokens_obtain(const char *url, cJSON *record, const cJSON *grant, GError **error);
/* Notes that the server wants `scope`. */
void mcp_tokens_want_scope(const char *url, const char *scope);
/* Deletes the record. `revoked` says whether the authorization server has also ended its tokens. */
gboolean mcp_tokens_forget(const char *url, gboolean *revoked, GError **error);

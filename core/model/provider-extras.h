/* What a company adds to every request to a provider: headers, members of the body, and a
 * certificate authority of its own. Any thread. */
#pragma once
#include "core/base/json.h"
#include "core/base/settings.h"

typedef struct {
    GPtrArray *headers; /* "Name: value" */
    GPtrArray *secrets; /* The values among them that must not be shown. */
    cJSON *body;        /* An object; or NULL. */
    char *ca_file;      /* Or NULL. */
} ProviderExtras;

/* Fills in zeroed extras from the settings' `group`, and from `headers_variable` unless that is
 * NULL. Fails with BELAY_ERROR_USAGE. Clear them in either case. */
gboolean provider_extras_read(ProviderExtras *extras, const Settings *settings, const char *group,
                              const char *headers_variable, GError **error);
void provider_extras_clear(ProviderExtras *extras);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProviderExtras, provider_extras_clear)

/* Whether one of the headers has the name that `line` starts with. */
gboolean provider_extras_replace(const ProviderExtras *extras, const char *line);

/* Lays a `body`, which may be NULL, over a request's object as in RFC 7386: objects are merged, a
 * null removes its member, and other values replace it. */
void provider_extras_merge(cJSON *object, const cJSON *patch);

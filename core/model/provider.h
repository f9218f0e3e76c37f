/* A server as the settings describe it, with the connection to it and its key. */
#pragma once
#include "core/model/key.h"
#include "core/model/listener.h"
#include "core/model/provider-extras.h"
#include "core/model/wire.h"
#include "core/net/http.h"

typedef struct {
    char *name;           /* "custom" for a bare base URL. */
    const Preset *preset; /* Or NULL. */
    const WireFormat *format;
    guint quirks;
    char *base_url;        /* NULL for the embedded server until it runs. */
    const char *other_url; /* To try if nothing listens there; or NULL. */
    gboolean is_embedded;
    gboolean is_near; /* On this machine or its network: slow, perhaps, and worth probing. */

    KeySource key_source;
    const char *key_variable; /* Where a missing key would go; or NULL. */
    char *key;                /* NULL until it is read. */
    gboolean key_withheld;    /* The project's settings chose the host. */
    gboolean key_is_token;    /* It goes as "Authorization: Bearer" in any format. */
    ProviderExtras extras;

    Http *http;
    gboolean was_reached;
} Provider;

gboolean provider_is_chosen(const Settings *settings);
/* The provider of the model `spec`, which may be NULL, NAME or PROVIDER:NAME. `name`, unless NULL,
 * gets the NAME, a pointer into `spec`. Touches no network. */
Provider *provider_open(const Settings *settings, const char *spec, const char **name,
                        GError **error);
void provider_free(Provider *provider);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Provider, provider_free)

gboolean provider_read_key(Provider *provider, Cancel *cancel, GError **error);
/* Sends the request with this URL and its headers. Read the key first. `path` is under the
 * base URL, or beside its last part if it starts with "^". Fails as http_send() does. */
gboolean provider_send(Provider *provider, const char *path, const HttpRequest *request,
                       Cancel *cancel, GError **error);

/* The caller frees both. */
char *provider_address(const Provider *provider);                  /* Without a password. */
char *provider_redact(const Provider *provider, const char *text); /* Without the key. */

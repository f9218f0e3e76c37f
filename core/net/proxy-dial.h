/* Connects the proxy to a host: directly, or through the proxy that belay itself is told to use.
 * Any thread. Errors are PROXY_ERRORs, and never hold that other proxy's address or password. */
#pragma once
#include "core/base/cancel.h"
#include "core/net/proxy-request.h"

/* The addresses of `host`, each with its port. Empty if it has none. Cannot be cancelled. */
GArray *dial_resolve(const NetHost *host);

/* The URL of the proxy that `environment` names for this request; NULL to go directly. Borrowed. */
const char *dial_find_upstream(char **environment, const ProxyRequest *request);

/* Both return a socket that does not block, or -1. */

/* To the first of `addresses` that answers. No name is resolved again. */
int dial_directly(const NetHost *host, const GArray *addresses, const Cancel *cancel,
                  GError **error);
/* `proxy_fields` is set as for proxy_request_head(): to NULL if the socket leads to the host. */
int dial_upstream(const char *upstream, const ProxyRequest *request, char **proxy_fields,
                  const Cancel *cancel, GError **error);

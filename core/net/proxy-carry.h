/* Moves one connection's bytes between a client of the proxy and a server. Each wait also ends when
 * the cancel is raised. */
#pragma once
#include "core/base/cancel.h"
#include "core/net/proxy-request.h"

/* A socket that does not block, and what has been read from it but not yet used. */
typedef struct {
    int fd;
    const Cancel *cancel;
    gsize length;
    char bytes[PROXY_HEAD_LIMIT];
} ProxySocket;

ProxySocket *proxy_socket_new_take(int fd, const Cancel *cancel);
void proxy_socket_free(ProxySocket *peer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProxySocket, proxy_socket_free)

/* NULL with a PROXY_ERROR, also for a head that is too large or too slow to come. */
ProxyRequest *carry_read_request(ProxySocket *client, GError **error);
/* Answers in place of a server. `error` is a PROXY_ERROR. */
void carry_refusal(ProxySocket *client, const GError *error);
/* Carries a tunnel until both sides have closed, or else one request and its reply. Nothing that
 * the client sends after that request is passed on. `proxy_fields` is as for proxy_request_head().
 */
void carry_exchange(ProxySocket *client, ProxySocket *server, const ProxyRequest *request,
                    const char *proxy_fields);

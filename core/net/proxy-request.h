/* Reads and rewrites the heads of the HTTP messages that pass through the proxy. Pure. */
#pragma once
#include "core/net/host.h"

#define PROXY_HEAD_LIMIT ((gsize)64 << 10)
#define PROXY_BODY_IN_CHUNKS (-1)

/* What the proxy answers in place of a server. The code is an HTTP status. */
#define PROXY_ERROR (proxy_error_quark())
GQuark proxy_error_quark(void);

typedef struct {
    NetHost host;       /* With its port. */
    gboolean is_tunnel; /* CONNECT, which has none of the fields below. */
    char *method, *path, *version;
    GString *fields;   /* Those to pass on, each with its CRLF. Host is not among them. */
    gint64 body_bytes; /* Or PROXY_BODY_IN_CHUNKS. */
} ProxyRequest;

/* The length of the head that `bytes` start with, up to and with its empty line; 0 if that has not
 * come yet. */
gsize proxy_head_length(const char *bytes, gsize length);

/* NULL with a PROXY_ERROR for whatever two servers might read differently. */
ProxyRequest *proxy_request_parse(const char *head, gsize length, GError **error);
void proxy_request_free(ProxyRequest *request);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProxyRequest, proxy_request_free)
/* The head to send on. `proxy_fields` is NULL for the host itself, and else the lines that another
 * proxy gets besides. */
char *proxy_request_head(const ProxyRequest *request, const char *proxy_fields);

/* A reply's head as the client is to get it; NULL if it is none. */
char *proxy_reply_head(const char *head, gsize length, int *status);
/* The size in the line that starts a chunk; -1 if it is no such line. */
gint64 proxy_chunk_size(const char *line, gsize length);

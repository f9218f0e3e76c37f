/* Talks to envd, the daemon in an E2B sandbox. Any thread. */
#pragma once
#include "core/remote/transport.h"

/* Its channels keep it for as long as they need it. */
typedef struct Envd Envd;

/* `brand` begins the names of headers: "E2b". `token` may be NULL. */
Envd *envd_new(const char *url, const char *brand, const char *sandbox, const char *token);
void envd_unref(Envd *envd);

gboolean envd_upload(Envd *envd, int fd, const char *path, Cancel *cancel, GError **error);

/* As in Transport. A failure to start shows as a channel that ends, with the reason on its stderr.
 */
gboolean envd_connect(Envd *envd, Channel *channel, GError **error);
void envd_disconnect(Channel *channel);
/* When it last carried data, by the monotonic clock. A running command keeps that recent.
 */
gint64 envd_last_use_us(Envd *envd);

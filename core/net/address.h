/* Which addresses are not the public internet's, and which hosts the user has named. Pure. */
#pragma once
#include <glib.h>
#include <sys/socket.h>

/* Loopback, local networks, link-local and other reserved ranges, also when wrapped in IPv6. */
gboolean address_is_private(const struct sockaddr *address);
/* The same for what a host's name alone tells: a literal address, or localhost. */
gboolean address_name_is_private(const char *host);
/* Whether `text` has `place` (HOST or HOST:PORT) whole, not as a part of a longer one. */
gboolean address_is_named(const char *text, const char *place);
/* Whether a literal address is in a range such as 10.0.0.0/8. FALSE if either is anything else. */
gboolean address_is_in_range(const char *address, const char *range);

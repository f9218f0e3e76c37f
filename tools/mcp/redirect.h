/* Where the browser comes back to after a sign-in: a port on loopback (RFC 8252). */
#pragma once
#include <glib.h>

typedef struct Redirect Redirect;

/* `port` 0 takes a free one. */
Redirect *redirect_open(guint16 port, GError **error);
void redirect_free(Redirect *redirect);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Redirect, redirect_free)

const char *redirect_uri(const Redirect *redirect);
/* The parameters of the first visit that carries `state`. A browser on another machine cannot make
 * that visit, so its address may also come as a line on `pasted_fd`. */
GHashTable *redirect_wait(Redirect *redirect, const char *state, int pasted_fd, GError **error);

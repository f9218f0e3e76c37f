/* A session's socket, and the token that a client must present there. Both are in the session's
 * folder, which only the user can enter and no confined command can read. The token is needed since
 * Landlock cannot keep a command from connecting to a socket whose path it knows. */
#pragma once
#include <glib.h>
#include <sys/types.h>

/* For the holder of the session's lock. Replaces what a killed server left. Returns the listening
 * descriptor, and the new token in `token`; or -1. */
int socket_listen(const char *session_folder, char **token, GError **error);

/* The next client's descriptor; -1 if none waits, or it is another user's. */
int socket_accept(int listener);

/* -1 where no server listens. */
int socket_connect(const char *session_folder, char **token);
/* The process at the other end; 0 if it cannot be told. */
pid_t socket_peer(int socket);
gboolean socket_peer_is_suspended(int socket);

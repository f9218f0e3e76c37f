/* A way to another machine: ssh, or E2B's protocol. All that it must do is start a bash there and
 * carry that bash's three streams. */
#pragma once
#include "core/base/cancel.h"
#include "core/sandbox/spec.h"

/* For `bash -l -c`: the login shell finds the account's toolchains, and the next reads its stdin.
 */
#define CHANNEL_PROGRAM "exec bash --norc -s"

typedef struct {
    int in, out, err; /* belay's ends: stream sockets. */
    gpointer carrier; /* The transport's own. */
} Channel;

/* Makes the sockets. The transport gets the other ends in `far`: stdin, stdout and stderr. */
gboolean channel_make(Channel *channel, int far[3], GError **error);
void channel_close(Channel *channel);
/* Writes all of it to a stream socket, waiting as needed. FALSE once the other end has gone. */
gboolean channel_send(int socket, const char *bytes, gsize length);

/* `way` is what `open` returned. One thread at a time, but where a comment says otherwise. */
typedef struct {
    gboolean (*serves)(const char *name);
    /* Reaches no network. `folder` is for its files, and `spec` outlives it. */
    gpointer (*open)(const SandboxSpec *spec, const char *folder, GError **error);
    void (*close)(gpointer way);
    const char *(*title)(gconstpointer way);  /* As in SandboxOps. */
    const char *(*folder)(gconstpointer way); /* The user's choice of a folder there, or "". */
    gboolean (*examine)(gconstpointer way, GString *fix);
    /* A sentence on what to try when a channel ended with these last words; or NULL. */
    char *(*advise)(gconstpointer way, const char *words);

    gboolean (*connect)(gpointer way, Channel *channel, GError **error);
    void (*disconnect)(gpointer way, Channel *channel); /* Any thread. */

    /* For a machine that belay makes, and that ends with the session. Else all four are NULL. */

    /* Makes one, unless the last still lives. `is_lost` is set if there was a last. */
    gboolean (*wake)(gpointer way, gboolean *is_lost, Cancel *cancel, GError **error);
    void (*touch)(gpointer way, Cancel *cancel); /* It is about to be used, after a pause maybe. */
    /* Lets commands reach everything, or just `hosts` (of NetHost). */
    gboolean (*set_network)(gpointer way, gboolean everything, const GArray *hosts, GError **error);
    /* Stores a file there, faster than a channel would. */
    gboolean (*upload)(gpointer way, int fd, const char *path, Cancel *cancel, GError **error);

    /* These two may be NULL. */

    int (*forward)(gpointer way, int port, int wanted, GArray *relays); /* As in JobOps. */
    /* A shell command for this machine, which runs `script` there on a terminal. */
    char *(*on_terminal)(gconstpointer way, const char *script);
} Transport;

extern const Transport ssh_transport, e2b_transport;

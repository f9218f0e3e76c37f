/* belay's end of the socket to a runner. Several threads may send to one runner. */
#pragma once
#include <glib.h>

#include "core/base/fd.h"
#include "core/sandbox/wire.h"

#define STRINGS(...) ((const char *const[]){ __VA_ARGS__, NULL })

typedef struct {
    int socket;
    GPid pid;       /* Of a runner that is belay's own child; else 0. */
    int life;       /* Of one that the mounter started: the reply socket of that request. */
    GArray *relays; /* Reply sockets of relays that end with the runner. */
} Runner;

/* Starts a runner on the host, which keeps `lock_fd` open. */
Runner *runner_spawn(int lock_fd, GError **error);
/* Has `mounter` run `arguments`, which must lead to a runner on its stdin. The message may bring
 * FD_NETWORK. If the runner does not answer, the error holds what was printed. */
Runner *runner_spawn_through(const Runner *mounter, WireMessage message, const GPtrArray *arguments,
                             GError **error);
/* The same without waiting for it, and with no word on why it failed. */
Runner *runner_spawn_ahead(const Runner *mounter, WireMessage message, const GPtrArray *arguments,
                           GError **error);
gboolean runner_answers(const Runner *runner); /* Waits for one that is still starting. */
/* Returns once the runner, and all that it started, has ended. */
void runner_free(Runner *runner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Runner, runner_free)
gboolean runner_is_alive(const Runner *runner);

/* Sends a request, whose descriptors stay the caller's. Returns its reply socket, or -1. */
int runner_send(const Runner *runner, WireMessage message, const char *const *strings);
/* Waits for a WIRE_DONE and closes `reply`. Returns FD_OBJECT if it came, else 0; or -1 and errno.
 */
int runner_await(int reply);
int runner_call(const Runner *runner, WireMessage message, const char *const *strings);
/* Ends a request that lasts, waits until it has ended, and closes `reply`. */
void runner_end_request(int reply);

/* Has `runner` join connections to `listener` with its own `port`, until the reply socket, which is
 * added to `relays`, is ended. Closes `listener`. */
void runner_relay(const Runner *runner, int listener, int port, GArray *relays);
/* Makes the host's `port` appear on the loopback of `box`. FALSE with errno. */
gboolean runner_bridge(const Runner *box, const Runner *mounter, int port, GArray *relays);
GArray *runner_relays_new(void); /* Freeing it ends them. */

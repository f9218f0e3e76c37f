/* belay-runner serves the requests of wire.h on its stdin, and ends all that it started when that
 * socket closes. belay keeps up to three: the mounter, which mounts and starts bubblewrap; one as
 * pid 1 inside bubblewrap; and one on the host. It links libc alone, so that it forks fast. */
#pragma once
#include <stdio.h>
#include <sys/types.h>

#include "core/sandbox/wire.h"

typedef struct {
    WireMessage message;
    char **strings; /* Ends with NULL. */
    int answer_fd;  /* Out: goes back as FD_OBJECT; or -1. */
} RunnerRequest;

/* A file of strings, as a list that ends with NULL; or NULL. One free() frees it all. */
char **read_strings(int fd);

/* These answer a request with 0 or an errno. */
int mounts_isolate(RunnerRequest *request);
int mounts_overlay(RunnerRequest *request);
int mounts_hide(RunnerRequest *request);
int mounts_unmount(RunnerRequest *request);

/* These run in a process of their own, which adopts its orphaned descendants. */
int supervise(RunnerRequest *request);
int relay(RunnerRequest *request);

/* Confines this process and what it runs by the request's FD_RULESET and flags. Without network
 * access, some calls on sockets then wait for sockets_answer() on the descriptor `calls`, which is
 * readable while one waits. It is -1 where the kernel cannot do that. */
bool restrict_self(const WireMessage *message, int *calls);
/* For WIRE_PRETEND_CHOWN, in a box. */
bool restrict_pretend_chown(void);
/* `reachable` is FD_REACHABLE's strings with WIRE_CHECK_CONNECTS, and else NULL. */
void sockets_answer(int calls, const WireMessage *message, char *const *reachable);

/* The descendants of a subreaper: of this process, unless another is named. */

typedef struct {
    pid_t *pids;
    size_t count, room;
} Descendants;

/* Parents before their children; stops soon after `max`. Free `pids`. */
Descendants descendants_list(pid_t head, size_t max);
/* Kills and reaps them. With `spare_helpers`, not those in this process's own session. */
void descendants_end(bool spare_helpers);
/* Opens /proc/PID/NAME, or returns NULL. */
FILE *proc_open(pid_t pid, const char *name);
/* Readable when a child has changed state, until descendants_drain(). */
int descendants_watch(void);
void descendants_drain(int watch);

/* Watching a running command. */

int64_t usage_free_mib(const WireMessage *message);
/* The limit that they are past, or LIMIT_COUNT. */
Limit usage_limit_passed(const Descendants *descendants, const WireMessage *message,
                         int64_t free_at_start_mib);
/* Sends a WIRE_PORT for each port that they have newly begun to listen on. */
void ports_report(const Descendants *descendants, int reply);
/* Whether a process that is not among them listens on `port`, at any address. */
bool ports_has_outside_listener(const Descendants *descendants, int port);
/* The same for an abstract Unix socket, named as in /proc/net/unix: with an @ for each NUL. */
bool ports_has_outside_abstract(const Descendants *descendants, const char *name);

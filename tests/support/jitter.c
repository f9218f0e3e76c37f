/* A preload that makes some of belay's threads pause at random, wherever they meet another thread
 * or process. A test that leans on who comes first then fails here, and not once a month in CI. */
#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    LONGEST_PAUSE_US = 150000,
    CALLS_PER_PAUSE = 5
};

static unsigned random_below(unsigned limit)
{
    unsigned number = 0;

    return getrandom(&number, sizeof number, 0) < 0 ? 0 : number % limit;
}

/* Half of the threads never pause, so that they can overtake the others. */
static void maybe_pause(void)
{
    static _Thread_local enum {
        UNDECIDED,
        QUICK,
        SLOW
    } pace;
    int saved = errno;

    if (pace == UNDECIDED)
        pace = !strcmp(program_invocation_short_name, "belay") && random_below(2) ? SLOW : QUICK;
    if (pace == SLOW && !random_below(CALLS_PER_PAUSE))
        usleep(random_below(LONGEST_PAUSE_US) >> random_below(4));
    errno = saved;
}

#define PAUSE_BEFORE(type, name, parameters, arguments)                                            \
    type name parameters                                                                           \
    {                                                                                              \
        __typeof__(name) *real = NULL;                                                             \
                                                                                                   \
        *(void **)&real = dlsym(RTLD_NEXT, #name);                                                 \
        maybe_pause();                                                                             \
        return real arguments;                                                                     \
    }

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
PAUSE_BEFORE(int, flock, (int fd, int operation), (fd, operation))
PAUSE_BEFORE(int, listen, (int fd, int backlog), (fd, backlog))
PAUSE_BEFORE(int, socket, (int domain, int type, int protocol), (domain, type, protocol))
PAUSE_BEFORE(int, rename, (const char *from, const char *to), (from, to))
PAUSE_BEFORE(int, poll, (struct pollfd * fds, nfds_t count, int timeout), (fds, count, timeout))
PAUSE_BEFORE(ssize_t, sendmsg, (int fd, const struct msghdr *message, int flags),
             (fd, message, flags))
PAUSE_BEFORE(ssize_t, send, (int fd, const void *bytes, size_t size, int flags),
             (fd, bytes, size, flags))
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* Answers the calls on sockets that a command under Landlock makes without network access.
 *
 * Landlock knows TCP ports but not addresses, so it must refuse them all, and before its ninth
 * version it does not know Unix sockets. So the supervisor hears of each connect(), makes those to
 * the sandbox's own servers itself, and puts its socket in the place of the command's.
 *
 * A command can change the address after the supervisor has read it. So any other call is handed
 * back to the kernel only where Landlock will check it, and is otherwise made here or refused. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <netinet/in.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "core/sandbox/runner/runner.h"

#define CONNECT_TIMEOUT_S                                                                          \
    1                       /* A server that is too busy to answer must not hold the supervisor.   \
                             */
#define LEFT_TO_KERNEL (-1) /* In place of an errno. */

typedef struct {
    union {
        struct sockaddr any;
        struct sockaddr_in four;
        struct sockaddr_in6 six;
        struct sockaddr_un local;
        char with_nul[sizeof(struct sockaddr_un) + 1];
    };
    socklen_t size;
} Address;

typedef struct {
    int calls;
    struct seccomp_notif call;
    char *const *reachable;
    const int *open_ports;
} HeldCall;

static bool read_address(const struct seccomp_notif *call, Address *address)
{
    FILE *memory = proc_open((pid_t)call->pid, "mem");
    size_t given = (socklen_t)call->data.args[2];
    size_t size = given < sizeof address->local ? given : sizeof address->local;

    memset(address, 0, sizeof *address);
    address->size = size;
    if (!memory)
        return false;
    bool whole = pread(fileno(memory), address, size, (off_t)call->data.args[1]) == (ssize_t)size;
    fclose(memory);
    return whole;
}

static bool is_local(in_addr_t address)
{
    return address == INADDR_ANY || ntohl(address) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

static bool is_loopback(const Address *address)
{
    const struct in6_addr *six = &address->six.sin6_addr;

    if (address->any.sa_family == AF_INET)
        return is_local(address->four.sin_addr.s_addr);
    return IN6_IS_ADDR_LOOPBACK(six) || IN6_IS_ADDR_UNSPECIFIED(six) ||
           (IN6_IS_ADDR_V4MAPPED(six) && is_local(six->s6_addr32[3]));
}

static bool is_udp(const struct seccomp_notif *call)
{
    char path[64], protocol[32] = "";

    snprintf(path, sizeof path, "/proc/%u/fd/%d", call->pid, (int)call->data.args[0]);
    getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1);
    return strncmp(protocol, "UDP", strlen("UDP")) == 0;
}

/* The open() flags of the command's socket. */
static unsigned socket_flags(const struct seccomp_notif *call)
{
    char name[32];
    unsigned flags = 0;

    snprintf(name, sizeof name, "fdinfo/%d", (int)call->data.args[0]);
    FILE *info = proc_open((pid_t)call->pid, name);
    if (!info)
        return 0;
    if (fscanf(info, "pos: %*d flags: %o", &flags) != 1)
        flags = 0;
    fclose(info);
    return flags;
}

/* Connects a new socket, which replaces the command's. Returns 0 or an errno. */
static int connect_for(const HeldCall *held, const Address *address, int type)
{
    unsigned flags = socket_flags(&held->call);
    int fd = socket(address->any.sa_family, type | SOCK_CLOEXEC, 0);
    struct timeval limit = { .tv_sec = CONNECT_TIMEOUT_S }, none = { 0 };

    if (fd < 0)
        return errno;
    struct seccomp_notif_addfd swap = { .id = held->call.id,
                                        .flags = SECCOMP_ADDFD_FLAG_SETFD,
                                        .srcfd = fd,
                                        .newfd = (unsigned)held->call.data.args[0],
                                        .newfd_flags = flags & O_CLOEXEC };
    bool done = setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit) == 0 &&
                connect(fd, &address->any, address->size) == 0 &&
                setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &none, sizeof none) == 0 &&
                fcntl(fd, F_SETFL, flags & O_NONBLOCK) == 0 &&
                ioctl(held->calls, SECCOMP_IOCTL_NOTIF_ADDFD, &swap) >= 0;
    int problem = done ? 0 : errno == EINPROGRESS ? ETIMEDOUT : errno;
    close(fd);
    return problem;
}

/* `name` is a port's number, or a path without links. */
static bool is_reachable(const HeldCall *held, const char *name)
{
    for (char *const *entry = held->reachable; entry && *entry; entry++) {
        size_t length = strlen(*entry);
        if (strncmp(name, *entry, length) == 0 && (!name[length] || name[length] == '/'))
            return true;
    }
    return false;
}

/* A rule of Landlock's would open such a port on every host. */
static bool is_open_port(const HeldCall *held, const Address *address)
{
    const struct in6_addr *six = &address->six.sin6_addr;
    in_addr_t four = address->any.sa_family == AF_INET ? address->four.sin_addr.s_addr
                     : IN6_IS_ADDR_V4MAPPED(six)       ? six->s6_addr32[3]
                                                       : INADDR_NONE;

    for (int i = 0; i < WIRE_OPEN_PORTS && held->open_ports[i]; i++)
        if (held->open_ports[i] == ntohs(address->four.sin_port))
            return four == htonl(INADDR_LOOPBACK);
    return false;
}

static int connect_tcp(const HeldCall *held, const Address *address)
{
    int port = ntohs(address->four.sin_port); /* Both families keep it in the same place. */
    char number[8];

    if (is_open_port(held, address))
        return connect_for(held, address, SOCK_STREAM);
    /* Jobs and other commands are the runner's descendants too. */
    Descendants sandbox = descendants_list(getppid(), SIZE_MAX);
    bool own = is_loopback(address) && !ports_has_outside_listener(&sandbox, port);

    free(sandbox.pids);
    snprintf(number, sizeof number, "%d", port);
    if (own || is_reachable(held, number))
        return connect_for(held, address, SOCK_STREAM);
    return LEFT_TO_KERNEL;
}

static int connect_unix(const HeldCall *held, const Address *address)
{
    int problem = connect_for(held, address, SOCK_STREAM);

    return problem == EPROTOTYPE ? connect_for(held, address, SOCK_SEQPACKET) : problem;
}

static int connect_abstract(const HeldCall *held, const Address *address)
{
    char name[sizeof *address] = "";
    size_t start = offsetof(struct sockaddr_un, sun_path);

    for (size_t i = start; i < address->size; i++)
        name[i - start] = (char)(address->with_nul[i] ? address->with_nul[i] : '@');
    Descendants sandbox = descendants_list(getppid(), SIZE_MAX);
    bool own = !strchr(name, '\n') && !ports_has_outside_abstract(&sandbox, name);
    free(sandbox.pids);
    return own ? connect_unix(held, address) : EACCES;
}

/* The socket is opened first and connected to by descriptor, so no link can change in between. */
static int connect_path(const HeldCall *held, const Address *address)
{
    const char *name = address->with_nul + offsetof(struct sockaddr_un, sun_path);
    Address opened = { .local.sun_family = AF_UNIX, .size = sizeof(struct sockaddr_un) };
    char path[PATH_MAX], real[PATH_MAX] = "";

    snprintf(path, sizeof path, "/proc/%u/%s/%s", held->call.pid, *name == '/' ? "root" : "cwd",
             name);
    int fd = open(path, O_PATH | O_CLOEXEC);
    if (fd < 0)
        return errno;
    snprintf(opened.local.sun_path, sizeof opened.local.sun_path, "/proc/self/fd/%d", fd);
    bool allowed =
        readlink(opened.local.sun_path, real, sizeof real - 1) > 0 && is_reachable(held, real);
    int problem = allowed ? connect_unix(held, &opened) : EACCES;
    close(fd);
    return problem;
}

/* Returns 0, an errno or LEFT_TO_KERNEL. */
static int answer_connect(const HeldCall *held)
{
    Address address;

    if (!read_address(&held->call, &address))
        return LEFT_TO_KERNEL;
    if (address.any.sa_family == AF_INET || address.any.sa_family == AF_INET6)
        return is_udp(&held->call) ? ENETUNREACH : connect_tcp(held, &address);
    if (address.any.sa_family != AF_UNIX || !held->reachable)
        return LEFT_TO_KERNEL;
    return address.local.sun_path[0] ? connect_path(held, &address)
                                     : connect_abstract(held, &address);
}

/* Java lists the machine's interfaces through a UDP socket, and Gradle does not start without one.
 * So a command gets one that can neither send nor receive, and cannot be made to again. Returns its
 * number in the command, or -1 with errno. */
static int answer_udp_socket(const HeldCall *held)
{
    int type = (int)held->call.data.args[1], on = 1;
    int fd = socket((int)held->call.data.args[0], SOCK_DGRAM | (type & SOCK_NONBLOCK), IPPROTO_UDP);
    struct sock_fprog drop_all = { 1, (struct sock_filter[]){ BPF_STMT(BPF_RET | BPF_K, 0) } };

    if (fd < 0)
        return -1;
    struct seccomp_notif_addfd add = { .id = held->call.id,
                                       .srcfd = fd,
                                       .newfd_flags = type & SOCK_CLOEXEC ? O_CLOEXEC : 0 };
    /* Linux shuts an unconnected socket down too, although it reports an error. */
    bool closed = (shutdown(fd, SHUT_WR) == 0 || errno == ENOTCONN) &&
                  setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &drop_all, sizeof drop_all) == 0 &&
                  setsockopt(fd, SOL_SOCKET, SO_LOCK_FILTER, &on, sizeof on) == 0;
    int number = closed ? ioctl(held->calls, SECCOMP_IOCTL_NOTIF_ADDFD, &add) : -1;
    close(fd);
    return number;
}

void sockets_answer(int calls, const WireMessage *message, char *const *reachable)
{
    HeldCall held = { .calls = calls, .open_ports = message->open_ports, .reachable = reachable };

    if (ioctl(calls, SECCOMP_IOCTL_NOTIF_RECV, &held.call) != 0)
        return;
    struct seccomp_notif_resp answer = { .id = held.call.id };
    if (held.call.data.nr == SYS_socket) {
        answer.val = answer_udp_socket(&held);
        answer.error = answer.val < 0 ? -errno : 0;
    } else {
        int problem = answer_connect(&held);
        if (problem != LEFT_TO_KERNEL)
            answer.error = -problem;
        else if (reachable)
            answer.error = -EACCES;
        else
            answer.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    }
    ioctl(calls, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}

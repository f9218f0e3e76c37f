/* Lets commands under Landlock reach each other's servers. Landlock knows ports but not addresses,
 * so it must refuse them all. The supervisor hears of each connect(), makes those to the sandbox's
 * own loopback ports itself, and puts its socket in the place of the command's. All others go on to
 * Landlock, so a command gains nothing by changing the address meanwhile. */
#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <netinet/in.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "core/sandbox/runner/runner.h"

#define CONNECT_TIMEOUT_MS 1000

typedef union {
    struct sockaddr any;
    struct sockaddr_in four;
    struct sockaddr_in6 six;
} Address;

static bool read_address(const struct seccomp_notif *call, Address *address)
{
    FILE *memory = proc_open((pid_t)call->pid, "mem");
    size_t size = call->data.args[2] < sizeof *address ? call->data.args[2] : sizeof *address;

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

/* 0 for an address that is not on loopback. */
static int loopback_port(const Address *address)
{
    const struct in6_addr *six = &address->six.sin6_addr;

    if (address->any.sa_family == AF_INET && is_local(address->four.sin_addr.s_addr))
        return ntohs(address->four.sin_port);
    if (address->any.sa_family == AF_INET6 &&
        (IN6_IS_ADDR_LOOPBACK(six) || IN6_IS_ADDR_UNSPECIFIED(six) ||
         (IN6_IS_ADDR_V4MAPPED(six) && is_local(six->s6_addr32[3]))))
        return ntohs(address->six.sin6_port);
    return 0;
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

/* Returns 0 or an errno. A server that is too busy to answer must not hold the supervisor. */
static int connect_in_time(int fd, const Address *address)
{
    int problem = ETIMEDOUT;

    if (connect(fd, &address->any, sizeof *address) != 0 && errno != EINPROGRESS)
        return errno;
    if (poll(&(struct pollfd){ fd, POLLOUT, 0 }, 1, CONNECT_TIMEOUT_MS) == 1)
        getsockopt(fd, SOL_SOCKET, SO_ERROR, &problem, &(socklen_t){ sizeof problem });
    return problem;
}

/* Returns 0 or an errno. */
static int connect_for(int calls, const struct seccomp_notif *call, const Address *address)
{
    unsigned flags = socket_flags(call);
    int fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    if (fd < 0)
        return errno;
    struct seccomp_notif_addfd swap = { .id = call->id,
                                        .flags = SECCOMP_ADDFD_FLAG_SETFD,
                                        .srcfd = fd,
                                        .newfd = (unsigned)call->data.args[0],
                                        .newfd_flags = flags & O_CLOEXEC };
    int problem = connect_in_time(fd, address);
    if (!problem && (fcntl(fd, F_SETFL, flags & O_NONBLOCK) != 0 ||
                     ioctl(calls, SECCOMP_IOCTL_NOTIF_ADDFD, &swap) < 0))
        problem = errno;
    close(fd);
    return problem;
}

/* Jobs and other commands are the runner's descendants too. */
static bool is_host_port(int port)
{
    Descendants sandbox = descendants_list(getppid(), SIZE_MAX);
    bool outside = ports_has_outside_listener(&sandbox, port);

    free(sandbox.pids);
    return outside;
}

void connects_answer(int calls)
{
    struct seccomp_notif call = { 0 };
    Address address = { .six = { 0 } };

    if (ioctl(calls, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0)
        return;
    struct seccomp_notif_resp answer = { .id = call.id };
    int port = read_address(&call, &address) ? loopback_port(&address) : 0;
    if (port && !is_host_port(port))
        answer.error = -connect_for(calls, &call, &address);
    else
        answer.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    ioctl(calls, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}

/* Carries TCP connections from a listener in one network namespace to a port in this one. */
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/sandbox/runner/runner.h"

static void pump(int from, int to)
{
    char buffer[65536];
    int on = 1;

    /* The sender has made its own choice about waiting for more. */
    setsockopt(to, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    for (ssize_t size; (size = read(from, buffer, sizeof buffer)) > 0;)
        if (send(to, buffer, size, MSG_NOSIGNAL) != size)
            break;
    shutdown(to, SHUT_WR);
}

/* A process for each direction, so that a full one never holds up the other. */
static void carry(int client, int port)
{
    int server = wire_connect(port);
    pid_t other = server < 0 ? -1 : fork();

    if (other == 0)
        pump(client, server);
    else if (other > 0)
        pump(server, client);
}

int relay(RunnerRequest *request)
{
    const int *given = request->message.fds;
    struct pollfd fds[] = { { given[FD_REPLY], POLLIN, 0 },
                            { given[FD_OBJECT], POLLIN, 0 },
                            { descendants_watch(), POLLIN, 0 } };

    while (poll(fds, 3, -1) > 0 && !fds[0].revents) {
        descendants_drain(fds[2].fd);
        while (waitpid(-1, NULL, WNOHANG) > 0)
            continue;
        int client = fds[1].revents ? accept4(given[FD_OBJECT], NULL, NULL, SOCK_CLOEXEC) : -1;
        if (client < 0)
            continue;
        if (fork() == 0) {
            carry(client, request->message.value);
            _exit(0);
        }
        close(client);
    }
    descendants_end(false);
    close(given[FD_OBJECT]); /* Before the reply socket, whose end says that the port is free. */
    return 0;
}

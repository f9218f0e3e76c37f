#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/sandbox/runner/runner.h"

static int open_path(RunnerRequest *request)
{
    request->answer_fd = open(request->strings[0], O_RDONLY | O_CLOEXEC);
    return request->answer_fd < 0 ? errno : 0;
}

static int listen_on_port(RunnerRequest *request)
{
    request->answer_fd = wire_listen(request->message.value, request->message.flags & WIRE_IPV6);
    return request->answer_fd < 0 ? errno : 0;
}

static const struct {
    int (*serve)(RunnerRequest *request);
    bool lasts;
} handlers[] = {
    [WIRE_ISOLATE] = { mounts_isolate, false },
    [WIRE_OVERLAY] = { mounts_overlay, false },
    [WIRE_HIDE] = { mounts_hide, false },
    [WIRE_UNMOUNT] = { mounts_unmount, false },
    [WIRE_OPEN] = { open_path, false },
    [WIRE_LISTEN] = { listen_on_port, false },
    [WIRE_RELAY] = { relay, true },
    [WIRE_RUN] = { supervise, true },
};

char **read_strings(int fd)
{
    struct stat status;

    if (fstat(fd, &status) != 0)
        return NULL;
    size_t size = status.st_size, count = 0;
    char **strings = malloc((size + 1) * sizeof *strings + size + 1);
    if (!strings)
        return NULL;
    char *text = (char *)(strings + size + 1);
    if (pread(fd, text, size, 0) != (ssize_t)size) {
        free(strings);
        return NULL;
    }
    text[size] = '\0';
    for (char *next = text; next < text + size; next += strlen(next) + 1)
        strings[count++] = next;
    strings[count] = NULL;
    return strings;
}

static void answer(const RunnerRequest *request, int problem)
{
    WireMessage done = wire_message(WIRE_DONE, problem);

    done.fds[FD_OBJECT] = request->answer_fd;
    wire_send(request->message.fds[FD_REPLY], &done);
    wire_close(&done);
}

static void start_helper(RunnerRequest *request)
{
    pid_t helper = fork();

    if (helper < 0)
        answer(request, errno);
    if (helper != 0)
        return;
    dup2(STDERR_FILENO, STDIN_FILENO); /* Or belay would not notice this runner's end. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    int problem = handlers[request->message.kind].serve(request);
    if (problem)
        answer(request, problem);
    _exit(0);
}

static bool serve_next(void)
{
    RunnerRequest request = { .answer_fd = -1 };

    if (!wire_receive(STDIN_FILENO, &request.message) || request.message.kind > WIRE_RUN)
        return false;
    request.strings = read_strings(request.message.fds[FD_STRINGS]);
    if (!request.strings)
        answer(&request, ENOMEM);
    else if (handlers[request.message.kind].lasts)
        start_helper(&request);
    else
        answer(&request, handlers[request.message.kind].serve(&request));
    free(request.strings);
    wire_close(&request.message);
    return true;
}

/* A command can stop or kill its supervisor, and must not then run on without limits. */
static void reap(void)
{
    bool orphans = false;
    int status;

    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
        if (WIFSTOPPED(status))
            kill(pid, SIGKILL);
        orphans |= WIFSIGNALED(status);
    }
    if (orphans)
        descendants_end(true);
}

int main(void)
{
    struct stat input;
    sigset_t all;

    if (fstat(STDIN_FILENO, &input) != 0 || !S_ISSOCK(input.st_mode)) {
        fputs("belay-runner is started by belay, and has no use on its own.\n", stderr);
        return 2;
    }
    /* Signals meant for belay's process group, or sent by a careless `pkill`, pass by. */
    setsid();
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    fcntl(WIRE_LOCK_FD, F_SETFD, FD_CLOEXEC);
    /* In the sandbox, commands have our user id: keep them from our memory and descriptors. */
    if (getpid() == 1)
        prctl(PR_SET_DUMPABLE, 0);

    struct pollfd fds[] = { { STDIN_FILENO, POLLIN, 0 }, { descendants_watch(), POLLIN, 0 } };
    while (poll(fds, 2, -1) >= 0) {
        if (fds[1].revents) {
            descendants_drain(fds[1].fd);
            reap();
        }
        if (fds[0].revents && !serve_next())
            break;
    }
    descendants_end(false);
    return 0;
}

/* One command's supervisor: starts it, holds it to its limits, and ends all that it started. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/sandbox/runner/runner.h"

#define SAMPLE_MS 50
#define JOB_SAMPLE_MS 1000
#define JOB_STARTUP_SAMPLES 100 /* A job is sampled as often as a command for this many. */
#define GRACE_MS 200
#define SPARE_TASKS 4096

typedef struct {
    const WireMessage *message;
    int watch;
    int calls; /* From restrict_self(); or -1. */
    char **reachable;
    pid_t shell;
    int exit_code; /* -1 while the shell runs. */
} Supervisor;

/* When memory runs out between two samples, the kernel is to pick the command and not belay. */
static void prefer_for_oom_kill(pid_t pid)
{
    char path[64];

    snprintf(path, sizeof path, "/proc/%d/oom_score_adj", pid);
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd >= 0) {
        dprintf(fd, "1000");
        close(fd);
    }
}

/* Holds a fork bomb until the next sample. Only in a box, whose user namespace has a count of its
 * own; and loosely, since the kernel counts threads. */
static void cap_tasks(int64_t max_processes)
{
    rlim_t tasks = 4 * max_processes + SPARE_TASKS;

    if (max_processes && getppid() == 1)
        setrlimit(RLIMIT_NPROC, &(struct rlimit){ tasks, tasks });
}

/* What belay ignores and the runner blocks would be handed down through exec. */
static void reset_signals(void)
{
    sigset_t none;

    for (int number = 1; number < SIGRTMIN; number++)
        signal(number, SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

/* Returns only on failure, with errno set. */
static void become_command(RunnerRequest *request, int report)
{
    const WireMessage *message = &request->message;
    char **arguments = request->strings + 2;

    setsid();
    if (dup2(message->fds[FD_STDIN], STDIN_FILENO) < 0 ||
        dup2(message->fds[FD_STDOUT], STDOUT_FILENO) < 0 ||
        dup2(message->fds[FD_STDERR], STDERR_FILENO) < 0)
        return;
    if (message->flags & WIRE_TERMINAL && ioctl(STDIN_FILENO, TIOCSCTTY, 0) != 0)
        return;
    if (message->fds[FD_NETWORK] >= 0 && setns(message->fds[FD_NETWORK], CLONE_NEWNET) != 0)
        return;
    if (chdir(request->strings[0]) != 0 && chdir(request->strings[1]) != 0)
        return;
    if (message->fds[FD_RULESET] >= 0) {
        WireMessage news = wire_message(WIRE_DONE, 0);
        if (!restrict_self(message, &news.fds[FD_OBJECT]))
            return;
        wire_send(report, &news);
    }
    if (message->flags & WIRE_PRETEND_CHOWN && !restrict_pretend_chown())
        return;
    reset_signals();
    /* Shifting the arguments makes room for the NULL between them and the environment. */
    char **environment = arguments + message->value;
    for (int i = 0; i < message->value; i++)
        arguments[i - 1] = arguments[i];
    environment[-1] = NULL;
    execve(arguments[-1], arguments - 1, environment);
}

/* Returns 0 or an errno. */
static int start(Supervisor *supervisor, RunnerRequest *request)
{
    int report[2], problem = 0;

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, report) != 0)
        return errno;
    supervisor->shell = fork();
    if (supervisor->shell < 0)
        return errno;
    if (supervisor->shell == 0) {
        become_command(request, report[1]);
        WireMessage failure = wire_message(WIRE_DONE, errno);
        _exit(wire_send(report[1], &failure));
    }
    close(report[1]);
    for (WireMessage news; wire_receive(report[0], &news);) {
        supervisor->calls = news.fds[FD_OBJECT];
        problem = news.value;
    }
    if (problem)
        waitpid(supervisor->shell, NULL, 0);
    close(report[0]);
    /* The reader of a stream is to see its end when the command's processes have closed it. */
    for (int i = FD_STDIN; i <= FD_STDERR; i++)
        close(request->message.fds[i]);
    return problem;
}

/* Returns whether any child is left. */
static bool reap(Supervisor *supervisor)
{
    int status;
    pid_t pid;

    descendants_drain(supervisor->watch);
    while ((pid = waitpid(-1, &status, WNOHANG)) > 0)
        if (pid == supervisor->shell)
            supervisor->exit_code =
                WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    return pid == 0;
}

static bool within_limits(const Supervisor *supervisor, int64_t free_at_start_mib)
{
    const WireMessage *message = supervisor->message;
    int64_t max = message->limits[LIMIT_PROCESSES];
    Descendants descendants = descendants_list(getpid(), max ? (size_t)max : SIZE_MAX);
    Limit limit = usage_limit_passed(&descendants, message, free_at_start_mib);

    if (limit != LIMIT_COUNT) {
        WireMessage news = wire_message(WIRE_LIMIT, limit);
        wire_send(message->fds[FD_REPLY], &news);
    } else if (message->flags & WIRE_JOB) {
        ports_report(&descendants, message->fds[FD_REPLY]);
    }
    free(descendants.pids);
    return limit == LIMIT_COUNT;
}

/* A timer of its own, so that a stream of dying children cannot put the next sample off. */
static int sample_timer(int timer, int interval_ms)
{
    struct timespec interval = { interval_ms / 1000, interval_ms % 1000 * 1000000L };

    timerfd_settime(timer, 0, &(struct itimerspec){ .it_value = interval }, NULL);
    return timer;
}

/* Until the command is over or belay wants it stopped; false if it is past a limit. A job is over
 * only with its last process, since servers often leave their shell. */
static bool watch(Supervisor *supervisor, int timer, int64_t free_at_start_mib)
{
    const WireMessage *message = supervisor->message;
    bool job = message->flags & WIRE_JOB, limited = message->fds[FD_OBJECT] >= 0;
    struct pollfd fds[] = { { message->fds[FD_REPLY], POLLIN, 0 },
                            { supervisor->watch, POLLIN, 0 },
                            { limited ? sample_timer(timer, SAMPLE_MS) : -1, POLLIN, 0 },
                            { supervisor->calls, POLLIN, 0 } };

    for (long samples = 0; poll(fds, 4, -1) >= 0 && !fds[0].revents;) {
        if (!reap(supervisor) || (supervisor->exit_code >= 0 && !job))
            break;
        if (fds[3].revents & POLLIN)
            sockets_answer(supervisor->calls, message, supervisor->reachable);
        if (!fds[2].revents)
            continue;
        if (!within_limits(supervisor, free_at_start_mib))
            return false;
        sample_timer(timer, job && ++samples > JOB_STARTUP_SAMPLES ? JOB_SAMPLE_MS : SAMPLE_MS);
    }
    return true;
}

/* Sends SIGTERM, and gives the command a moment to remove its lock files and the like. */
static void ask_to_end(Supervisor *supervisor, int timer)
{
    struct pollfd fds[] = { { supervisor->watch, POLLIN, 0 },
                            { sample_timer(timer, GRACE_MS), POLLIN, 0 } };

    if (!reap(supervisor) || kill(-supervisor->shell, SIGTERM) != 0)
        return;
    while (reap(supervisor) && poll(fds, 2, -1) > 0 && !fds[1].revents)
        continue;
}

int supervise(RunnerRequest *request)
{
    const WireMessage *message = &request->message;
    Supervisor supervisor = {
        .message = message, .watch = descendants_watch(), .calls = -1, .exit_code = -1
    };
    int timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    int64_t free_at_start_mib = usage_free_mib(message);

    if (supervisor.watch < 0 || timer < 0)
        return errno;
    cap_tasks(message->limits[LIMIT_PROCESSES]);
    int problem = start(&supervisor, request);
    if (problem)
        return problem;
    if (message->limits[LIMIT_MEMORY])
        prefer_for_oom_kill(supervisor.shell);
    bool checks = message->flags & WIRE_CHECK_CONNECTS;
    supervisor.reachable = checks ? read_strings(message->fds[FD_REACHABLE]) : NULL;
    /* If the list of what is reachable cannot be read, the command is ended before any of its
     * connect() calls is answered. */
    if ((!checks || supervisor.reachable) && watch(&supervisor, timer, free_at_start_mib))
        ask_to_end(&supervisor, timer);
    free(supervisor.reachable);
    if (reap(&supervisor))
        descendants_end(false);
    WireMessage end =
        wire_message(WIRE_EXITED, supervisor.exit_code < 0 ? 128 + SIGKILL : supervisor.exit_code);
    wire_send(message->fds[FD_REPLY], &end);
    return 0;
}

#include "core/base/child.h"

#include <errno.h>
#include <glib-unix.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/base/fd.h"
#include "core/base/text.h"

enum {
    GRACE_MS = 300, /* From SIGTERM to SIGKILL. */
    TICK_MS = 20,   /* How often to look for the child's end where the kernel gives no pidfd. */
    QUOTED_CHARACTERS = 300,
};

typedef struct {
    const ChildSpec *spec;
    pid_t parent;
} Setup;

/* Runs between fork and exec, so it makes system calls and nothing else. */
static void set_up(gpointer data)
{
    const Setup *setup = data;
    const ChildSpec *spec = setup->spec;
    sigset_t none;

    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (spec->group == CHILD_NEW_SESSION)
        setsid();
    else if (spec->group != CHILD_SAME_GROUP)
        setpgid(0, spec->group == CHILD_JOIN_GROUP ? spec->group_leader : 0);
    if (spec->dies_with_parent &&
        (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != setup->parent))
        _exit(1);
}

static int given_fd(ChildStream stream)
{
    return stream.kind == STREAM_GIVEN ? stream.fd : -1;
}

static gboolean is_null(ChildStream stream)
{
    return stream.kind != STREAM_INHERITED && stream.kind != STREAM_PIPE && given_fd(stream) < 0;
}

static gboolean spawn(const ChildSpec *spec, GSpawnFlags flags, Child *child, GError **error)
{
    g_autoptr(GError) cause = NULL;

    *child = (Child){ 0, -1, -1, -1 };
    flags |= G_SPAWN_SEARCH_PATH | G_SPAWN_SEARCH_PATH_FROM_ENVP | G_SPAWN_CLOEXEC_PIPES |
             (spec->in.kind == STREAM_INHERITED ? G_SPAWN_CHILD_INHERITS_STDIN : 0) |
             (is_null(spec->out) ? G_SPAWN_STDOUT_TO_DEV_NULL : 0) |
             (is_null(spec->err) ? G_SPAWN_STDERR_TO_DEV_NULL : 0);
    if (g_spawn_async_with_pipes_and_fds(
            spec->folder, spec->argv, spec->environment, flags, set_up, &(Setup){ spec, getpid() },
            given_fd(spec->in), given_fd(spec->out), given_fd(spec->err), spec->extra_fds,
            spec->extra_fd_numbers, spec->extra_fd_count, &child->pid,
            spec->in.kind == STREAM_PIPE ? &child->in : NULL,
            spec->out.kind == STREAM_PIPE ? &child->out : NULL,
            spec->err.kind == STREAM_PIPE ? &child->err : NULL, &cause))
        return TRUE;
    gboolean missing = g_error_matches(cause, G_SPAWN_ERROR, G_SPAWN_ERROR_NOENT) ||
                       g_error_matches(cause, G_SPAWN_ERROR, G_SPAWN_ERROR_CHDIR);
    return error_set(error, missing ? BELAY_ERROR_NOT_FOUND : BELAY_ERROR_FAILED, "%s.",
                     cause->message);
}

gboolean child_start(const ChildSpec *spec, Child *child, GError **error)
{
    return spawn(spec, G_SPAWN_DO_NOT_REAP_CHILD, child, error);
}

gboolean child_detach(const ChildSpec *spec, GError **error)
{
    ChildSpec detached = *spec;
    Child child;

    detached.group = CHILD_NEW_SESSION;
    detached.dies_with_parent = FALSE;
    /* Without G_SPAWN_DO_NOT_REAP_CHILD, GLib forks twice and reaps the process between. */
    return spawn(&detached, G_SPAWN_DEFAULT, &child, error);
}

static int wait_for_status(pid_t pid)
{
    int status = W_EXITCODE(255, 0);

    TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    return status;
}

static int code_of(int status)
{
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

int child_wait(pid_t pid)
{
    return code_of(wait_for_status(pid));
}

/* Running to the end */

/* Leaves the child unreaped, so that its id cannot pass to another process yet. */
static gboolean has_ended(pid_t pid)
{
    siginfo_t info = { 0 };

    return waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

/* One read takes all that a pipe holds, unless the child has enlarged it. */
static gboolean read_some(int *fd, GString *text)
{
    char bytes[1 << 16];
    ssize_t count = *fd < 0 ? 0 : read(*fd, bytes, sizeof bytes);

    if (count > 0)
        g_string_append_len(text, bytes, count);
    else if (count == 0 || (errno != EAGAIN && errno != EINTR))
        fd_clear(fd);
    return count > 0;
}

/* Reads what the pipe can hold and no more, as a process left behind may write for ever. */
static void read_rest(int *fd, GString *text)
{
    gsize end = text->len + (*fd < 0 ? 0 : MAX(fcntl(*fd, F_GETPIPE_SZ), 1 << 16));

    while (text->len < end && read_some(fd, text))
        ;
}

static gboolean is_too_long(const ChildResult *result, const ChildRun *run)
{
    return run->max_output_bytes && MAX(result->out->len, result->err->len) > run->max_output_bytes;
}

/* Returns FALSE if the child is still running: at a limit, or at a cancel. */
static gboolean collect(Child *child, int pidfd, const ChildRun *run, ChildResult *result)
{
    gint64 deadline_ms = clock_steady_ms() + run->timeout_ms;

    while (!has_ended(child->pid)) {
        struct pollfd fds[] = { { child->out, POLLIN, 0 },
                                { child->err, POLLIN, 0 },
                                { cancel_fd(run->cancel), POLLIN, 0 },
                                { pidfd, POLLIN, 0 } };
        gint64 left_ms = run->timeout_ms ? deadline_ms - clock_steady_ms() : G_MAXINT;

        if (left_ms <= 0 || is_too_long(result, run))
            return FALSE;
        poll(fds, G_N_ELEMENTS(fds), (int)(pidfd < 0 ? MIN(left_ms, TICK_MS) : left_ms));
        if (fds[2].revents)
            return FALSE;
        if (fds[0].revents)
            read_some(&child->out, result->out);
        if (fds[1].revents)
            read_some(&child->err, result->err);
    }
    read_rest(&child->out, result->out);
    read_rest(&child->err, result->err);
    return TRUE;
}

static void stop(const ChildSpec *spec, pid_t pid, int pidfd)
{
    gboolean leads = spec->group == CHILD_NEW_GROUP || spec->group == CHILD_NEW_SESSION;

    kill(leads ? -pid : pid, SIGTERM);
    poll(&(struct pollfd){ pidfd, POLLIN, 0 }, 1, GRACE_MS);
    kill(leads ? -pid : pid, SIGKILL);
}

/* Input comes from a file in memory, so a child that never reads it cannot block belay. */
static int open_input(const ChildRun *run, GError **error)
{
    int fd = fd_from_bytes(run->input, run->input_length);

    if (fd < 0)
        error_set_errno(error, BELAY_ERROR_FAILED, "Cannot hold a program's input");
    return fd;
}

static gboolean start_captured(const ChildSpec *spec, const ChildRun *run, Child *child,
                               GError **error)
{
    ChildSpec captured = *spec;
    int input = run->input ? open_input(run, error) : -1;

    if (run->input && input < 0)
        return FALSE;
    captured.in = run->input ? CHILD_FD(input) : spec->in;
    captured.out = spec->out.kind == STREAM_DEFAULT ? CHILD_PIPE : spec->out;
    captured.err = spec->err.kind == STREAM_DEFAULT ? CHILD_PIPE : spec->err;
    gboolean started = child_start(&captured, child, error);
    fd_clear(&input);
    if (child->out >= 0)
        g_unix_set_fd_nonblocking(child->out, TRUE, NULL);
    if (child->err >= 0)
        g_unix_set_fd_nonblocking(child->err, TRUE, NULL);
    return started;
}

ChildResult *child_run(const ChildSpec *spec, const ChildRun *run, GError **error)
{
    static const ChildRun unlimited;
    Child child;

    run = run ? run : &unlimited;
    if (!cancel_allows(run->cancel, error) || !start_captured(spec, run, &child, error))
        return NULL;
    g_autoptr(ChildResult) result = g_new(ChildResult, 1);
    *result = (ChildResult){ .program = g_path_get_basename(spec->argv[0]),
                             .out = g_string_new(NULL),
                             .err = g_string_new(NULL) };
    int pidfd = (int)syscall(SYS_pidfd_open, child.pid, 0);
    gboolean ended = collect(&child, pidfd, run, result);

    fd_clear(&child.out);
    fd_clear(&child.err);
    if (!ended)
        stop(spec, child.pid, pidfd);
    fd_clear(&pidfd);
    int status = wait_for_status(child.pid);
    if (!ended && !cancel_allows(run->cancel, error))
        return NULL;
    result->end = is_too_long(result, run) ? CHILD_TOO_MUCH_OUTPUT
                  : !ended                 ? CHILD_TIMED_OUT
                  : WIFSIGNALED(status)    ? CHILD_SIGNALLED
                                           : CHILD_EXITED;
    result->code = status == 0 && result->end != CHILD_EXITED ? 128 + SIGTERM : code_of(status);
    return g_steal_pointer(&result);
}

void child_result_free(ChildResult *result)
{
    g_free(result->program);
    g_string_free(result->out, TRUE);
    g_string_free(result->err, TRUE);
    g_free(result);
}

static char *describe_end(const ChildResult *result)
{
    switch (result->end) {
    case CHILD_EXITED:
        break;
    case CHILD_SIGNALLED:
        return g_strdup_printf("was ended by signal %d", result->code - 128);
    case CHILD_TIMED_OUT:
        return g_strdup("took too long and was stopped");
    case CHILD_TOO_MUCH_OUTPUT:
        return g_strdup("printed too much");
    }
    return g_strdup_printf("failed with exit code %d", result->code);
}

gboolean child_check(const ChildResult *result, GError **error)
{
    if (result->code == 0)
        return TRUE;
    g_autofree char *end = describe_end(result);
    g_autofree char *said = text_headline(result->err->str, QUOTED_CHARACTERS);
    return error_set(error, BELAY_ERROR_FAILED, "%s %s%s%s", result->program, end,
                     *said ? ": " : ".", said);
}

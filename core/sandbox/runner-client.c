#include "core/sandbox/runner-client.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/child.h"
#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/base/text.h"

static gboolean make_pair(int pair[2])
{
    return socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) == 0;
}

int runner_send(const Runner *runner, WireMessage message, const char *const *strings)
{
    g_autoptr(GString) text = g_string_new(NULL);
    int pair[2];

    for (; strings && *strings; strings++)
        g_string_append_len(text, *strings, strlen(*strings) + 1);
    if (!make_pair(pair))
        return -1;
    message.fds[FD_REPLY] = pair[1];
    message.fds[FD_STRINGS] = fd_from_bytes(text->str, text->len);
    if (message.fds[FD_STRINGS] < 0 || !wire_send(runner->socket, &message))
        fd_clear(&pair[0]);
    fd_clear(&message.fds[FD_STRINGS]);
    fd_clear(&pair[1]);
    return pair[0];
}

int runner_await(int reply)
{
    WireMessage done;

    if (reply < 0)
        return -1;
    wire_receive(reply, &done);
    close(reply);
    errno = done.value;
    return done.value ? -1 : MAX(done.fds[FD_OBJECT], 0);
}

int runner_call(const Runner *runner, WireMessage message, const char *const *strings)
{
    return runner_await(runner_send(runner, message, strings));
}

void runner_end_request(int reply)
{
    WireMessage news;

    shutdown(reply, SHUT_WR);
    while (wire_receive(reply, &news))
        wire_close(&news);
    close(reply);
}

static void end_relay(gpointer reply)
{
    runner_end_request(*(int *)reply);
}

GArray *runner_relays_new(void)
{
    GArray *relays = g_array_new(FALSE, FALSE, sizeof(int));

    g_array_set_clear_func(relays, end_relay);
    return relays;
}

void runner_relay(const Runner *runner, int listener, int port, GArray *relays)
{
    WireMessage request = wire_message(WIRE_RELAY, port);

    request.fds[FD_OBJECT] = listener;
    int reply = runner_send(runner, request, NULL);
    if (reply >= 0)
        g_array_append_val(relays, reply);
    close(listener);
}

gboolean runner_bridge(const Runner *box, const Runner *mounter, int port, GArray *relays)
{
    WireMessage request = wire_message(WIRE_LISTEN, port);
    int listener = runner_call(box, request, NULL);

    if (listener < 0)
        return FALSE;
    runner_relay(mounter, listener, port, relays);
    /* For clients that take "localhost" to mean ::1, on machines that have it. */
    request.flags = WIRE_IPV6;
    listener = runner_call(box, request, NULL);
    if (listener >= 0)
        runner_relay(mounter, listener, port, relays);
    return TRUE;
}

static Runner *runner_new(int *far_end, GError **error)
{
    int pair[2];

    if (!make_pair(pair)) {
        error_set_errno(error, BELAY_ERROR_SANDBOX, "Cannot make a socket for the sandbox");
        return NULL;
    }
    Runner *runner = g_new(Runner, 1);
    *runner = (Runner){ .socket = pair[0], .life = -1, .relays = runner_relays_new() };
    *far_end = pair[1];
    return runner;
}

/* The runner follows its socket and not a parent-death signal, which would come as soon as the
 * calling thread ended. */
Runner *runner_spawn(int lock_fd, GError **error)
{
    g_autofree char *program = paths_libexec("belay-runner");
    g_autoptr(GError) cause = NULL;
    int far_end = -1;
    g_autoptr(Runner) runner = runner_new(&far_end, error);

    if (!runner)
        return NULL;
    ChildSpec spec = { .argv = CHILD_ARGV(program),
                       .folder = "/",
                       .environment = CHILD_ARGV(NULL),
                       .in = CHILD_FD(far_end),
                       .extra_fds = &lock_fd,
                       .extra_fd_numbers = &(int){ WIRE_LOCK_FD },
                       .extra_fd_count = 1 };
    Child child;
    gboolean started = child_start(&spec, &child, &cause);
    runner->pid = child.pid;
    close(far_end);
    if (!started)
        error_set(error, BELAY_ERROR_SANDBOX, "%s Install belay again.", cause->message);
    return started ? g_steal_pointer(&runner) : NULL;
}

static void report_failed_start(const Runner *runner, int log, const char *program, GError **error)
{
    char said[1024] = "";
    WireMessage end;

    wire_receive(runner->life, &end);
    g_autofree char *text = g_utf8_make_valid(said, MAX(pread(log, said, sizeof said, 0), 0));
    g_autofree char *line = text_headline(g_strstrip(text), 300);
    if (g_str_has_suffix(line, "."))
        line[strlen(line) - 1] = '\0';
    error_set(error, BELAY_ERROR_SANDBOX, "%s cannot start a sandbox: %s.", program,
              *line                   ? line
              : end.kind == WIRE_DONE ? g_strerror(end.value)
                                      : "it ended without a word");
}

/* What it prints goes to `log`. */
static Runner *ask_to_spawn(const Runner *mounter, WireMessage message, const GPtrArray *arguments,
                            int log, GError **error)
{
    Runner *runner = runner_new(&message.fds[FD_STDIN], error);
    g_autoptr(GPtrArray) strings = g_ptr_array_new_null_terminated(0, NULL, TRUE);

    if (!runner)
        return NULL;
    message.fds[FD_STDOUT] = message.fds[FD_STDERR] = log;
    message.value = (int)arguments->len;
    g_ptr_array_add(strings, "/");
    g_ptr_array_add(strings, "/");
    g_ptr_array_extend(strings, (GPtrArray *)arguments, NULL, NULL);
    runner->life = runner_send(mounter, message, (const char *const *)strings->pdata);
    fd_clear(&message.fds[FD_STDIN]);
    return runner;
}

gboolean runner_answers(const Runner *runner)
{
    int root = runner_call(runner, wire_message(WIRE_OPEN, 0), STRINGS("/"));
    gboolean answered = root >= 0;

    fd_clear(&root);
    return answered;
}

Runner *runner_spawn_through(const Runner *mounter, WireMessage message, const GPtrArray *arguments,
                             GError **error)
{
    int log = fd_from_bytes(NULL, 0);
    Runner *runner = ask_to_spawn(mounter, message, arguments, log, error);

    if (runner && !runner_answers(runner)) {
        report_failed_start(runner, log, arguments->pdata[0], error);
        g_clear_pointer(&runner, runner_free);
    }
    fd_clear(&log);
    return runner;
}

Runner *runner_spawn_ahead(const Runner *mounter, WireMessage message, const GPtrArray *arguments,
                           GError **error)
{
    int log = fd_from_bytes(NULL, 0);
    Runner *runner = ask_to_spawn(mounter, message, arguments, log, error);

    fd_clear(&log);
    return runner;
}

void runner_free(Runner *runner)
{
    g_array_unref(runner->relays);
    shutdown(runner->socket, SHUT_RDWR);
    close(runner->socket);
    if (runner->life >= 0)
        runner_end_request(runner->life);
    if (runner->pid)
        TEMP_FAILURE_RETRY(waitpid(runner->pid, NULL, 0));
    g_free(runner);
}

gboolean runner_is_alive(const Runner *runner)
{
    struct pollfd hangup = { runner->socket, POLLIN, 0 };

    return poll(&hangup, 1, 0) <= 0;
}

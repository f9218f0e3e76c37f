/* An interactive shell in the view. It gets a terminal of its own, and belay carries the bytes:
 * given the user's terminal, a program there could type into the user's real shell. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/sandbox/local-private.h"

/* SIGWINCH goes to the process that owns the user's terminal, so its size is polled. */
#define RESIZE_CHECK_MS 250
/* How long the shell gets to exit once its own terminal has been closed. */
#define EXIT_WAIT_MS 200

static const char script[] = "command -v bash >/dev/null || PS1='(view) $ ' exec sh -i; "
                             "PS1='(view) \\w\\$ ' exec bash --norc -i";

/* Bytes on their way in one direction. More are read only when these have been written. */
typedef struct {
    int from, to;
    char bytes[4096];
    gsize start, end;
} Transfer;

static struct pollfd transfer_awaits(const Transfer *transfer)
{
    return transfer->start < transfer->end ? (struct pollfd){ transfer->to, POLLOUT, 0 }
                                           : (struct pollfd){ transfer->from, POLLIN, 0 };
}

/* Returns FALSE once either end has closed. */
static gboolean transfer_advance(Transfer *transfer)
{
    gboolean writes = transfer->start < transfer->end;
    gssize length = writes ? write(transfer->to, transfer->bytes + transfer->start,
                                   transfer->end - transfer->start)
                           : read(transfer->from, transfer->bytes, sizeof transfer->bytes);

    if (length <= 0)
        return length < 0 && (errno == EAGAIN || errno == EINTR);
    transfer->start = writes ? transfer->start + length : 0;
    transfer->end = writes ? transfer->end : (gsize)length;
    return TRUE;
}

static void copy_size(int terminal, int inner)
{
    struct winsize size;

    if (ioctl(terminal, TIOCGWINSZ, &size) == 0)
        ioctl(inner, TIOCSWINSZ, &size);
}

/* Until the shell has ended and all that it printed is out, or the user's terminal has gone. */
static void copy_until_end(int terminal, int inner, const Process *process, Cancel *cancel)
{
    Transfer output = { .from = inner, .to = terminal }, input = { .from = terminal, .to = inner };
    gboolean exited = FALSE;

    for (gboolean open = TRUE; open && !cancel_is_raised(cancel);) {
        struct pollfd fds[] = { transfer_awaits(&output),
                                transfer_awaits(&input),
                                { exited ? -1 : process->reply, POLLIN, 0 },
                                { terminal, 0, 0 },
                                { cancel_fd(cancel), POLLIN, 0 },
                                { command_proxy_fd(process->proxy), POLLIN, 0 } };

        if (exited)
            fds[1].fd = -1; /* What is typed now is for whatever comes after the shell. */
        copy_size(terminal, inner);
        if (poll(fds, G_N_ELEMENTS(fds), RESIZE_CHECK_MS) == 0 && exited && fds[0].fd == inner)
            break;
        if (fds[5].revents)
            command_proxy_accept(process->proxy);
        exited |= fds[2].revents != 0;
        open = !fds[3].revents && (!fds[0].revents || transfer_advance(&output)) &&
               (exited || !fds[1].revents || transfer_advance(&input));
    }
}

static Process *start(LocalSandbox *sandbox, int inner, const Command *command, GError **error)
{
    int peer = inner < 0 || unlockpt(inner) != 0
                   ? -1
                   : ioctl(inner, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);

    if (peer < 0) {
        error_set_errno(error, BELAY_ERROR_SANDBOX, "Cannot make a terminal for the shell");
        return NULL;
    }
    Process *process = local_sandbox_launch(sandbox, sandbox->view, command, 0, peer, error);
    close(peer);
    return process;
}

static gboolean run_on_terminal(LocalSandbox *sandbox, const char *text, Access access,
                                int terminal, const char *term, Cancel *cancel, GError **error)
{
    g_autofree char *variable = g_strconcat("TERM=", term && *term ? term : "dumb", NULL);
    Command command = { .text = text,
                        .access = access,
                        .timeout_ms = EXIT_WAIT_MS,
                        .environment = (char *[]){ variable, NULL } };
    struct termios saved;

    if (tcgetattr(terminal, &saved) != 0)
        return error_set(error, BELAY_ERROR_USAGE, "A shell needs a terminal. Run belay in one.");
    int inner = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
    copy_size(terminal, inner);
    g_autoptr(Process) process = start(sandbox, inner, &command, error);
    if (process) {
        struct termios raw = saved;
        cfmakeraw(&raw);
        tcsetattr(terminal, TCSADRAIN, &raw);
        copy_until_end(terminal, inner, process, cancel);
        tcsetattr(terminal, TCSADRAIN, &saved);
    }
    fd_clear(&inner);
    g_autoptr(CommandResult) result =
        process ? process_wait(process, &command, cancel, error) : NULL;
    return result != NULL;
}

gboolean local_sandbox_shell(LocalSandbox *sandbox, int terminal, const char *term, Cancel *cancel,
                             GError **error)
{
    return run_on_terminal(sandbox, script, ACCESS_VIEW, terminal, term, cancel, error);
}

gboolean local_sandbox_host_shell(gpointer place, const char *text, int terminal, const char *term,
                                  Cancel *cancel, GError **error)
{
    return run_on_terminal(place, text, ACCESS_HOST, terminal, term, cancel, error);
}

#include "core/sandbox/image/transfer.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/sandbox/runner-client.h"

enum {
    TELL_EVERY_US = 2 * G_USEC_PER_SEC,
    ASK_TIMEOUT_MS = 120000,
    MAX_ANSWER_BYTES = 16 << 20,
    KEPT_BYTES = 8192, /* Of the end of a program's output. */
    QUOTED_LINES = 6,
    LINE_CHARACTERS = 1000, /* An engine names the cause at the end of a long line. */
    EXIT_WAIT_MS = 2000,
};

void transfer_begin(ImageTransfer *transfer, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    sandbox_progress(transfer->spec, "%s", text);
    transfer->told_us = g_get_monotonic_time();
}

static gboolean is_time_to_tell(const ImageTransfer *transfer)
{
    return g_get_monotonic_time() - transfer->told_us >= TELL_EVERY_US;
}

/* The last `count` lines that hold something. A progress bar ends its lines with a return. */
static char *last_lines(const GString *output, guint count)
{
    g_autofree char *valid = g_utf8_make_valid(output->str, (gssize)output->len);
    g_auto(GStrv) lines = g_strsplit_set(valid, "\r\n", -1);
    g_autoptr(GPtrArray) kept = g_ptr_array_new_with_free_func(g_free);

    for (guint i = g_strv_length(lines); i-- > 0 && kept->len < count;)
        if (*g_strstrip(lines[i]))
            g_ptr_array_insert(kept, 0, text_headline(lines[i], LINE_CHARACTERS));
    return text_join(kept, "\n  ");
}

static gboolean check_exit(const char *const *argv, int code, const GString *said, GError **error)
{
    g_autofree char *lines = last_lines(said, QUOTED_LINES);

    return code == 0 || error_set(error, BELAY_ERROR_SANDBOX, "`%s %s` exited with %d%s%s", argv[0],
                                  argv[1], code, *lines ? ": " : ".", lines);
}

/* In a session of its own, a program cannot ask for a password on the workstation's terminal. */
static ChildSpec spec_for(const ImageTransfer *transfer, const char *const *argv)
{
    return (ChildSpec){ .argv = argv,
                        .folder = "/",
                        .environment = (const char *const *)transfer->environment,
                        .group = CHILD_NEW_SESSION,
                        .dies_with_parent = TRUE };
}

GString *transfer_ask(ImageTransfer *transfer, const char *const *argv, GError **error)
{
    ChildSpec spec = spec_for(transfer, argv);
    ChildRun run = { .timeout_ms = ASK_TIMEOUT_MS,
                     .max_output_bytes = MAX_ANSWER_BYTES,
                     .cancel = transfer->cancel };
    g_autoptr(ChildResult) result = child_run(&spec, &run, error);
    gboolean ok =
        result && (result->end == CHILD_EXITED ? check_exit(argv, result->code, result->err, error)
                                               : child_check(result, error));

    return ok ? g_string_new_len(result->out->str, (gssize)result->out->len) : NULL;
}

/* Returns FALSE at the stream's end. */
static gboolean read_more(int fd, GString *said)
{
    char bytes[4096];
    gssize length = TEMP_FAILURE_RETRY(read(fd, bytes, sizeof bytes));

    g_string_append_len(said, bytes, MAX(length, 0));
    if (said->len > KEPT_BYTES)
        g_string_erase(said, 0, (gssize)(said->len - KEPT_BYTES));
    return length > 0;
}

/* An engine gets a moment to take back what it began. `output` closes when it has exited. */
static void end_child(const Child *child, int output)
{
    kill(-child->pid, SIGTERM);
    poll(&(struct pollfd){ output, 0, 0 }, 1, EXIT_WAIT_MS);
    kill(-child->pid, SIGKILL);
}

static void read_to_end(ImageTransfer *transfer, const Child *child, int output, GString *said)
{
    struct pollfd fds[] = { { output, POLLIN, 0 }, { cancel_fd(transfer->cancel), POLLIN, 0 } };

    for (gboolean has_news = FALSE; !cancel_is_raised(transfer->cancel);) {
        if (poll(fds, 2, has_news ? TELL_EVERY_US / 1000 : -1) > 0 && fds[0].revents) {
            if (!read_more(output, said))
                return;
            has_news = TRUE;
        }
        if (has_news && is_time_to_tell(transfer)) {
            g_autofree char *line = last_lines(said, 1);
            transfer_begin(transfer, "  %s", line);
            has_news = FALSE;
        }
    }
    end_child(child, output);
}

gboolean transfer_follow(ImageTransfer *transfer, const char *const *argv, GError **error)
{
    g_autoptr(GString) said = g_string_new(NULL);
    ChildSpec spec = spec_for(transfer, argv);
    Child child;
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_set_errno(error, BELAY_ERROR_SANDBOX, "Cannot start %s", argv[0]);
    spec.out = spec.err = CHILD_FD(ends[1]);
    gboolean started = child_start(&spec, &child, error);
    close(ends[1]);
    if (started)
        read_to_end(transfer, &child, ends[0], said);
    close(ends[0]);
    int code = started ? child_wait(child.pid) : 0;
    return started && cancel_allows(transfer->cancel, error) && check_exit(argv, code, said, error);
}

static void tell_unpacked(gpointer data, guint64 archive_bytes, guint64 entries)
{
    ImageTransfer *transfer = data;
    g_autofree char *size = g_format_size(archive_bytes);

    if (is_time_to_tell(transfer))
        transfer_begin(transfer, "  %" G_GUINT64_FORMAT " files, from %s", entries, size);
}

gboolean transfer_unpack(ImageTransfer *transfer, int archive, const char *folder, UnpackKind kind,
                         GError **error)
{
    return unpack_archive(archive,
                          &(UnpackSpec){ .folder = folder,
                                         .kind = kind,
                                         .cancel = transfer->cancel,
                                         .on_progress = tell_unpacked,
                                         .data = transfer },
                          error);
}

gboolean transfer_unpack_output(ImageTransfer *transfer, const char *const *argv,
                                const char *folder, GError **error)
{
    g_autoptr(GString) said = g_string_new(NULL);
    g_autoptr(GError) cause = NULL;
    ChildSpec spec = spec_for(transfer, argv);
    int log = fd_from_bytes(NULL, 0);
    Child child;

    spec.out = CHILD_PIPE;
    spec.err = CHILD_FD(log);
    if (!child_start(&spec, &child, error)) {
        fd_clear(&log);
        return FALSE;
    }
    if (!transfer_unpack(transfer, child.out, folder, UNPACK_ROOT, &cause))
        end_child(&child, child.out);
    close(child.out);
    int code = child_wait(child.pid);
    lseek(log, 0, SEEK_SET);
    while (read_more(log, said))
        continue;
    fd_clear(&log);
    /* A program that failed by itself explains a broken archive better than the unpacker can. */
    if (!cause || (code && code < 128 && said->len && !cancel_is_raised(transfer->cancel)))
        return check_exit(argv, code, said, error);
    g_propagate_error(error, g_steal_pointer(&cause));
    return FALSE;
}

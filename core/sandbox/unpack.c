#include "core/sandbox/unpack.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "core/base/child.h"
#include "core/base/error.h"
#include "core/base/paths.h"

/* Takes the whole lines of progress out of what belay-unpack has said. An error stays. */
static void take_progress(GString *said, const UnpackSpec *spec)
{
    for (char *end; g_ascii_isdigit(said->str[0]) && (end = strchr(said->str, '\n'));) {
        char *rest;
        guint64 bytes = g_ascii_strtoull(said->str, &rest, 10);

        if (spec->on_progress)
            spec->on_progress(spec->data, bytes, g_ascii_strtoull(rest, NULL, 10));
        g_string_erase(said, 0, end + 1 - said->str);
    }
}

static void follow(const Child *child, const UnpackSpec *spec, GString *said)
{
    while (!cancel_is_raised(spec->cancel)) {
        struct pollfd fds[] = { { child->out, POLLIN, 0 }, { cancel_fd(spec->cancel), POLLIN, 0 } };
        char bytes[4096];

        if (poll(fds, G_N_ELEMENTS(fds), -1) < 0 || !fds[0].revents)
            continue;
        gssize length = read(child->out, bytes, sizeof bytes);
        if (length == 0 || (length < 0 && errno != EINTR))
            return;
        g_string_append_len(said, bytes, MAX(length, 0));
        take_progress(said, spec);
    }
    kill(child->pid, SIGKILL);
}

gboolean unpack_archive(int archive_fd, const UnpackSpec *spec, GError **error)
{
    g_autofree char *program = paths_libexec("belay-unpack");
    g_autofree char *kind = g_strdup_printf("%d", spec->kind);
    g_autofree char *max_bytes = g_strdup_printf("%" G_GUINT64_FORMAT, spec->max_bytes);
    g_autoptr(GString) said = g_string_new(NULL);
    Child child;

    if (!child_start(&(ChildSpec){ .argv = CHILD_ARGV(program, spec->folder, kind, max_bytes),
                                   .in = CHILD_FD(archive_fd),
                                   .out = CHILD_PIPE,
                                   .err = CHILD_INHERITED,
                                   .group = CHILD_NEW_GROUP,
                                   .dies_with_parent = TRUE },
                     &child, error))
        return FALSE;
    follow(&child, spec, said);
    close(child.out);
    int code = child_wait(child.pid);
    if (code == 0 || !cancel_allows(spec->cancel, error))
        return code == 0;
    if (!said->len)
        return error_set(error, BELAY_ERROR_SANDBOX, "%s ended with code %d.", program, code);
    g_autofree char *text = g_utf8_make_valid(said->str, said->len);
    return error_set(error, BELAY_ERROR_SANDBOX, "%s", text);
}

/* Reaches a machine through the user's own ssh, with their settings, keys and known hosts. */
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/base/child.h"
#include "core/base/error.h"
#include "core/remote/transport.h"
#include "core/sandbox/runner-client.h"

#define FORWARD_WAIT_MS 15000

/* Commands there get neither the user's agent nor their display. A dead link shows within a minute.
 */
#define OPTIONS                                                                                    \
    "-a -x -o RemoteCommand=none -o ConnectTimeout=20 -o ServerAliveInterval=15 "                  \
    "-o ServerAliveCountMax=3"

typedef struct {
    const char *program; /* For the shell, as git's core.sshCommand is. */
    char *destination; /* The last arguments: the port, the user and the host. None needs quotes. */
    char *folder, *title;
} Ssh;

static gboolean serves(const char *name)
{
    return g_ascii_strncasecmp(name, "ssh://", strlen("ssh://")) == 0;
}

static gpointer open_way(const SandboxSpec *spec, const char *folder G_GNUC_UNUSED, GError **error)
{
    g_autoptr(GRegex) form =
        g_regex_new("^ssh://(?:(\\w[\\w.@+-]*)@)?(?|(\\w[\\w.-]*)|\\[([0-9a-f:.]+)\\])"
                    "(?::([1-9]\\d{0,4}))?(?:/|(/(?!~)[^\\n]*?)/*)?\\z",
                    G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *port =
        g_regex_match(form, spec->place->name, 0, &match) ? g_match_info_fetch(match, 3) : NULL;

    if (!g_match_info_matches(match) || (port && g_ascii_strtoull(port, NULL, 10) > G_MAXUINT16)) {
        error_set(error, BELAY_ERROR_USAGE,
                  "\"%s\" is not ssh://[USER@]HOST[:PORT][/FOLDER]. FOLDER is an absolute path, "
                  "with no ~, and the address holds no password.",
                  spec->place->name);
        return NULL;
    }
    g_autofree char *user = g_match_info_fetch(match, 1), *host = g_match_info_fetch(match, 2);
    g_autofree char *path = g_match_info_fetch(match, 4);
    gboolean has_port = port && *port;
    Ssh *ssh = g_new(Ssh, 1);

    *ssh =
        (Ssh){ .program = settings_text(spec->settings, "sandbox", "ssh_command", "ssh"),
               .destination = g_strconcat(has_port ? "-p " : "", has_port ? port : "",
                                          has_port ? " " : "", user, *user ? "@" : "", host, NULL),
               .folder = g_strdup(path ? path : ""),
               .title = g_strdup_printf("ssh %s", host) };
    return ssh;
}

static void close_way(gpointer way)
{
    Ssh *ssh = way;

    g_free(ssh->destination);
    g_free(ssh->folder);
    g_free(ssh->title);
    g_free(ssh);
}

static const char *title(gconstpointer way)
{
    return ((const Ssh *)way)->title;
}

static const char *folder(gconstpointer way)
{
    return ((const Ssh *)way)->folder;
}

static gboolean examine(gconstpointer way, GString *fix)
{
    g_autofree char *found = g_find_program_in_path("ssh");

    if (found || !g_str_equal(((const Ssh *)way)->program, "ssh"))
        return TRUE;
    g_string_assign(fix, "Install OpenSSH's client, or set [sandbox] ssh_command.");
    return FALSE;
}

static char *advise(gconstpointer way, const char *words)
{
    const Ssh *ssh = way;

    if (strstr(words, "Host key verification failed") || strstr(words, "Permission denied ("))
        return g_strdup_printf("belay gives ssh no terminal, so `%s %s true` must work without "
                               "asking for anything.",
                               ssh->program, ssh->destination);
    return NULL;
}

static char *command_line(const Ssh *ssh, const char *options, const char *there)
{
    g_autofree char *quoted = g_shell_quote(there);

    return g_strdup_printf("%s " OPTIONS " %s %s %s", ssh->program, options, ssh->destination,
                           quoted);
}

/* ssh ends by itself when belay does: its stdin closes, and so the server's. */
static gboolean connect_channel(gpointer way, Channel *channel, GError **error)
{
    g_autofree char *line =
        command_line(way, "-T -o ClearAllForwardings=yes", "bash -l -c '" CHANNEL_PROGRAM "'");
    int far[3];
    Child child;

    if (!channel_make(channel, far, error))
        return FALSE;
    gboolean started = child_start(&(ChildSpec){ .argv = CHILD_ARGV("/bin/sh", "-c", line),
                                                 .in = CHILD_FD(far[0]),
                                                 .out = CHILD_FD(far[1]),
                                                 .err = CHILD_FD(far[2]),
                                                 .group = CHILD_NEW_SESSION },
                                   &child, error);
    for (int i = 0; i < 3; i++)
        fd_clear(&far[i]);
    if (!started)
        channel_close(channel);
    channel->carrier = GINT_TO_POINTER(child.pid);
    return started;
}

static void disconnect(gpointer way G_GNUC_UNUSED, Channel *channel)
{
    pid_t pid = GPOINTER_TO_INT(channel->carrier);

    channel_close(channel);
    kill(-pid, SIGKILL);
    child_wait(pid);
}

/* The forward lasts as long as the `cat` there. A shared connection would keep it after that. */
static int forward(gpointer way, int port, int wanted, GArray *relays)
{
    int listener = wire_listen(wanted, false), ends[2];

    listener = listener < 0 ? wire_listen(0, false) : listener;
    int own_port = listener < 0 ? 0 : wire_port(listener);
    fd_clear(&listener);
    if (!own_port || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return 0;
    g_autofree char *options =
        g_strdup_printf("-T -S none -L 127.0.0.1:%d:localhost:%d", own_port, port);
    g_autofree char *line = command_line(way, options, "cat");
    gboolean started = child_detach(&(ChildSpec){ .argv = CHILD_ARGV("/bin/sh", "-c", line),
                                                  .in = CHILD_FD(ends[1]),
                                                  .out = CHILD_FD(ends[1]) },
                                    NULL);
    char echo = '\n';

    close(ends[1]);
    gboolean is_up = started && send(ends[0], &echo, 1, MSG_NOSIGNAL) == 1 &&
                     poll(&(struct pollfd){ ends[0], POLLIN, 0 }, 1, FORWARD_WAIT_MS) > 0 &&
                     read(ends[0], &echo, 1) == 1;
    if (is_up)
        g_array_append_val(relays, ends[0]);
    else
        close(ends[0]);
    return is_up ? own_port : 0;
}

static char *on_terminal(gconstpointer way, const char *script)
{
    g_autofree char *quoted = g_shell_quote(script);
    g_autofree char *there = g_strconcat("bash -l -c ", quoted, NULL);

    return command_line(way, "-t -o ClearAllForwardings=yes", there);
}

const Transport ssh_transport = {
    .serves = serves,
    .open = open_way,
    .close = close_way,
    .title = title,
    .folder = folder,
    .examine = examine,
    .advise = advise,
    .connect = connect_channel,
    .disconnect = disconnect,
    .forward = forward,
    .on_terminal = on_terminal,
};

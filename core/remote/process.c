#include "core/remote/process.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/sandbox/local-parts.h"
#include "core/sandbox/process.h"

#define STOP_PATIENCE_MS 10000

typedef struct {
    Link *link;
    char **words;
    GBytes *input;
    gboolean is_job;
    int streams[2], reply; /* The other ends of the Process's. */
    int port;              /* The digits of one that have come so far. */
    GError *error;
} Relay;

static void tell(const Relay *relay, WireKind kind, int value)
{
    WireMessage news = wire_message(kind, value);

    wire_send(relay->reply, &news);
}

/* A port is a line of digits. ssh may put other lines among those. */
static void read_ports(Relay *relay, const char *bytes, gsize length)
{
    for (const char *at = bytes; at < bytes + length; at++) {
        if (*at == '\n' && relay->port > 0 && relay->port <= G_MAXUINT16)
            tell(relay, WIRE_PORT, relay->port);
        if (*at == '\n')
            relay->port = 0;
        else if (g_ascii_isdigit(*at) && relay->port >= 0 && relay->port <= G_MAXUINT16)
            relay->port = relay->port * 10 + g_ascii_digit_value(*at);
        else
            relay->port = -1;
    }
}

static gboolean pass_output(gpointer data, const char *bytes, gsize length, gboolean is_stderr,
                            GError **error G_GNUC_UNUSED)
{
    Relay *relay = data;

    if (relay->is_job && is_stderr)
        read_ports(relay, bytes, length);
    else
        channel_send(relay->streams[is_stderr], bytes, length);
    return TRUE;
}

static int ask(Relay *relay)
{
    LinkRequest request = { .words = (const char *const *)relay->words,
                            .input = relay->input,
                            .on_output = pass_output,
                            .data = relay,
                            .is_command = TRUE,
                            .stop_fd = relay->reply,
                            .patience_ms = STOP_PATIENCE_MS };
    int status = link_ask(relay->link, &request, &relay->error);

    g_strfreev(relay->words);
    return status < 0 ? LOST_LINK_CODE : status;
}

static void finish(Relay *relay, int exit_code)
{
    close(relay->streams[0]);
    close(relay->streams[1]);
    tell(relay, WIRE_EXITED, exit_code);
    close(relay->reply);
}

static gpointer relay_command(gpointer relay)
{
    finish(relay, ask(relay));
    return NULL;
}

/* Nobody joins this thread, so it frees all that it has before it says that the job has ended. */
static gpointer relay_job(gpointer data)
{
    Relay relay = *(Relay *)data;

    g_free(data);
    int exit_code = ask(&relay);
    if (relay.error)
        channel_send(relay.streams[TRUE], relay.error->message, strlen(relay.error->message));
    g_clear_error(&relay.error);
    link_free(relay.link);
    finish(&relay, exit_code);
    return NULL;
}

static Process *join_up(Relay *relay, const Settings *settings, GError **error)
{
    Channel near;
    int far[3], reply[2];

    if (!channel_make(&near, far, error))
        return NULL;
    fd_clear(&near.in);
    fd_clear(&far[0]);
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, reply) != 0) {
        error_set_errno(error, BELAY_ERROR_SANDBOX, "Cannot make a socket");
        channel_close(&near);
        channel_close(&(Channel){ -1, far[1], far[2], NULL });
        return NULL;
    }
    Process *process = g_new(Process, 1);
    *process = (Process){ .reply = reply[0], .streams = { near.out, near.err } };
    process->limits[LIMIT_OUTPUT] =
        settings_count(settings, "sandbox", "max_output_mib", DEFAULT_MAX_OUTPUT_MIB);
    relay->reply = reply[1];
    for (int stream = 0; stream < 2; stream++) {
        fcntl(process->streams[stream], F_SETFL, O_NONBLOCK);
        relay->streams[stream] = far[1 + stream];
    }
    return process;
}

CommandResult *remote_process_run(Link *link, const char *const *words, const Command *command,
                                  const Settings *settings, Cancel *cancel, GError **broken)
{
    Relay relay = { .link = link, .input = command->input };
    g_autoptr(Process) process = join_up(&relay, settings, broken);

    if (!process)
        return NULL;
    relay.words = g_strdupv((char **)words);
    GThread *thread = g_thread_new("remote", relay_command, &relay);
    CommandResult *result = process_wait(process, command, cancel, NULL);
    g_thread_join(thread);
    if (relay.error)
        g_propagate_error(broken, relay.error);
    return result;
}

Process *remote_process_start_take(Link *link, const char *const *words, const Settings *settings,
                                   GError **error)
{
    Relay relay = { .link = link, .is_job = TRUE };
    Process *process = join_up(&relay, settings, error);

    if (!process) {
        link_free(link);
        return NULL;
    }
    relay.words = g_strdupv((char **)words);
    g_thread_unref(g_thread_new("remote job", relay_job, g_memdup2(&relay, sizeof relay)));
    return process;
}

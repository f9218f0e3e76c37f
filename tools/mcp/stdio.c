/* An MCP server as a child process, with one message a line. */
#include <errno.h>
#include <glib-unix.h>
#include <poll.h>

#include "core/base/child.h"
#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/net/rpc.h"
#include "tools/mcp/transport.h"

enum {
    COMPLAINT_BYTES = 600,
    FAREWELL_MS = 300,
    DRAIN_MS = 100, /* The longest that a server which never stops talking is listened to. */
};

/* Leads the server's process group, and ends it when belay's end of its stdin closes. That holds
 * for a killed belay too, and unlike a parent-death signal it reaches the server's children. */
static const char *const warden_argv[] = {
    "/bin/sh", "-c", "trap '' TERM; read -r _; kill -TERM 0; sleep 1; kill -KILL 0", NULL
};

typedef struct {
    McpTransport transport;
    McpReceiver receiver;
    gboolean is_listening;
    GPid warden, server;
    int lifeline, in, out, err;
    GString *unsent, *unread;
    GString *complaint; /* The end of its stderr. */
    McpExchange *exchange;
    gsize received;
} StdioTransport;

static void take_line(gpointer data, const char *line, gsize length)
{
    StdioTransport *stdio = data;
    g_autofree char *reply = mcp_exchange_receive(stdio->exchange, &stdio->receiver, line, length);

    if (reply)
        g_string_append_printf(stdio->unsent, "%s\n", reply);
}

/* How many bytes came. Closes the descriptor at its end. */
static gsize read_into(int *fd, GString *buffer)
{
    char chunk[1 << 16];
    ssize_t length = *fd < 0 ? 0 : read(*fd, chunk, sizeof chunk);

    if (length > 0) {
        g_string_append_len(buffer, chunk, length);
    } else if (*fd >= 0 && (length == 0 || (errno != EAGAIN && errno != EINTR))) {
        close(*fd);
        *fd = -1;
    }
    return MAX(length, 0);
}

static void read_complaint(StdioTransport *stdio)
{
    read_into(&stdio->err, stdio->complaint);
    if (stdio->complaint->len > COMPLAINT_BYTES)
        g_string_erase(stdio->complaint, 0, (gssize)(stdio->complaint->len - COMPLAINT_BYTES));
}

static void write_some(StdioTransport *stdio)
{
    ssize_t length = write(stdio->in, stdio->unsent->str, stdio->unsent->len);

    if (length > 0 || errno == EPIPE)
        g_string_erase(stdio->unsent, 0, length > 0 ? length : -1);
}

static gboolean fail_ended(StdioTransport *stdio, BelayError code, GError **error)
{
    read_complaint(stdio);
    g_autofree char *words = text_headline(stdio->complaint->str, COMPLAINT_BYTES);

    return error_set(error, code, "ended without an answer.%s%s", *words ? " Its last words: " : "",
                     words);
}

static gboolean pump(StdioTransport *stdio, GError **error)
{
    gint64 left_ms = mcp_exchange_left_ms(stdio->exchange);
    struct pollfd fds[] = {
        { .fd = stdio->unsent->len ? stdio->in : -1, .events = POLLOUT },
        { .fd = stdio->out, .events = POLLIN },
        { .fd = stdio->err, .events = POLLIN },
        { .fd = cancel_fd(stdio->exchange->cancel), .events = POLLIN },
    };

    if (stdio->out < 0)
        return fail_ended(stdio, BELAY_ERROR_FAILED, error);
    if (stdio->received > MCP_REPLY_LIMIT)
        return mcp_fail_flood(error);
    if (left_ms == 0)
        return mcp_fail_late(error);
    poll(fds, G_N_ELEMENTS(fds), (int)MIN(left_ms, G_MAXINT));
    if (fds[0].revents)
        write_some(stdio);
    if (fds[1].revents) {
        gsize fresh = read_into(&stdio->out, stdio->unread);
        stdio->received += fresh;
        rpc_split_lines(stdio->unread, fresh, take_line, stdio);
    }
    if (fds[2].revents)
        read_complaint(stdio);
    return !fds[3].revents || cancel_allows(stdio->exchange->cancel, error);
}

static gboolean has_hung_up(int fd, int wait_ms)
{
    struct pollfd end = { .fd = fd };

    return fd < 0 || poll(&end, 1, wait_ms) > 0;
}

static gboolean stdio_exchange(McpTransport *transport, McpExchange *exchange, GError **error)
{
    StdioTransport *stdio = (StdioTransport *)transport;
    g_autofree char *line = json_print(exchange->message);

    if (has_hung_up(stdio->out, 0))
        return fail_ended(stdio, BELAY_ERROR_NOT_FOUND, error);
    stdio->exchange = exchange;
    stdio->received = 0;
    g_string_append_printf(stdio->unsent, "%s\n", line);
    while (!exchange->response && (stdio->unsent->len || mcp_exchange_is_waiting(exchange)))
        if (!pump(stdio, error))
            return FALSE;
    return TRUE;
}

/* The server's own messages share the one pipe, so only a request that asks for them is needed. */
static gboolean stdio_listen(McpTransport *transport, McpExchange *exchange)
{
    StdioTransport *stdio = (StdioTransport *)transport;

    if (exchange->message && !stdio->is_listening) {
        g_autofree char *line = json_print(exchange->message);
        g_string_append_printf(stdio->unsent, "%s\n", line);
    }
    stdio->is_listening = TRUE;
    return FALSE;
}

static void stdio_drain(McpTransport *transport)
{
    StdioTransport *stdio = (StdioTransport *)transport;
    McpExchange none = { .deadline_ms = clock_steady_ms() + DRAIN_MS };
    struct pollfd arrived = { .fd = stdio->out, .events = POLLIN };

    stdio->exchange = &none;
    stdio->received = stdio->unread->len;
    while (poll(&arrived, 1, 0) > 0 && pump(stdio, NULL))
        arrived.fd = stdio->out;
    stdio->exchange = NULL;
}

static void stdio_close(McpTransport *transport)
{
    StdioTransport *stdio = (StdioTransport *)transport;
    const int *fds[] = { &stdio->lifeline, &stdio->out, &stdio->err };

    if (stdio->server) {
        close(stdio->in);
        if (!has_hung_up(stdio->out, FAREWELL_MS)) {
            kill(-stdio->warden, SIGTERM);
            has_hung_up(stdio->out, FAREWELL_MS);
        }
        kill(stdio->server, SIGKILL);
        child_wait(stdio->server);
    }
    if (stdio->warden) {
        kill(-stdio->warden, SIGKILL);
        child_wait(stdio->warden);
    }
    for (gsize i = 0; i < G_N_ELEMENTS(fds); i++)
        if (*fds[i] >= 0)
            close(*fds[i]);
    g_string_free(stdio->unsent, TRUE);
    g_string_free(stdio->unread, TRUE);
    g_string_free(stdio->complaint, TRUE);
    g_free(stdio);
}

static gboolean start(StdioTransport *stdio, const McpConfig *config, GError **error)
{
    ChildSpec warden = { .argv = warden_argv,
                         .folder = "/",
                         .environment = CHILD_ARGV("PATH=/usr/bin:/bin"),
                         .in = CHILD_PIPE,
                         .group = CHILD_NEW_GROUP };
    Child child;

    if (!child_start(&warden, &child, error))
        return FALSE;
    stdio->warden = child.pid;
    stdio->lifeline = child.in;

    ChildSpec server = { .argv = (const char *const *)config->argv,
                         .folder = config->folder,
                         .environment = (const char *const *)config->environment,
                         .in = CHILD_PIPE,
                         .out = CHILD_PIPE,
                         .err = CHILD_PIPE,
                         .group = CHILD_JOIN_GROUP,
                         .group_leader = stdio->warden };
    if (!child_start(&server, &child, error))
        return FALSE;
    stdio->server = child.pid;
    stdio->in = child.in;
    stdio->out = child.out;
    stdio->err = child.err;
    return TRUE;
}

McpTransport *mcp_stdio_open(const McpConfig *config, McpReceiver receiver, GError **error)
{
    StdioTransport *stdio = g_new(StdioTransport, 1);
    g_autoptr(GError) problem = NULL;

    *stdio =
        (StdioTransport){ .transport = { stdio_exchange, stdio_listen, stdio_drain, stdio_close },
                          .receiver = receiver,
                          .lifeline = -1,
                          .out = -1,
                          .err = -1,
                          .unsent = g_string_new(NULL),
                          .unread = g_string_new(NULL),
                          .complaint = g_string_new(NULL) };
    if (!start(stdio, config, &problem)) {
        stdio_close(&stdio->transport);
        error_set(error, BELAY_ERROR_FAILED, "cannot start. %s", problem->message);
        return NULL;
    }
    g_unix_set_fd_nonblocking(stdio->in, TRUE, NULL);
    g_unix_set_fd_nonblocking(stdio->err, TRUE, NULL);
    return &stdio->transport;
}

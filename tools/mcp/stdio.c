/* An MCP server as a child process, with one message a line. */
#include <errno.h>
#include <glib-unix.h>
#include <poll.h>
#include <sys/wait.h>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/net/rpc.h"
#include "tools/mcp/transport.h"

enum {
    COMPLAINT_BYTES = 600,
    FAREWELL_MS = 300,
};

/* Leads the server's process group, and ends it when belay's end of its stdin closes. That holds
 * for a killed belay too, and unlike a parent-death signal it reaches the server's children. */
static const char *const warden_argv[] = {
    "/bin/sh", "-c", "trap '' TERM; read -r _; kill -TERM 0; sleep 1; kill -KILL 0", NULL
};

typedef struct {
    McpTransport transport;
    GPid warden, server;
    int lifeline, in, out, err;
    GString *unsent, *unread;
    GString *complaint; /* The end of its stderr. */
    McpExchange *exchange;
    gsize received;
} StdioTransport;

static void take_line(gpointer data, const char *line, gsize length)
{
    StdioTransport *child = data;
    g_autofree char *reply = mcp_exchange_receive(child->exchange, line, length);

    if (reply)
        g_string_append_printf(child->unsent, "%s\n", reply);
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

static void read_complaint(StdioTransport *child)
{
    read_into(&child->err, child->complaint);
    if (child->complaint->len > COMPLAINT_BYTES)
        g_string_erase(child->complaint, 0, (gssize)(child->complaint->len - COMPLAINT_BYTES));
}

static void write_some(StdioTransport *child)
{
    ssize_t length = write(child->in, child->unsent->str, child->unsent->len);

    if (length > 0 || errno == EPIPE)
        g_string_erase(child->unsent, 0, length > 0 ? length : -1);
}

static gboolean fail_ended(StdioTransport *child, BelayError code, GError **error)
{
    read_complaint(child);
    g_autofree char *words = text_headline(child->complaint->str, COMPLAINT_BYTES);

    return error_set(error, code, "ended without an answer.%s%s", *words ? " Its last words: " : "",
                     words);
}

static gboolean pump(StdioTransport *child, GError **error)
{
    gint64 left_ms = mcp_exchange_left_ms(child->exchange);
    struct pollfd fds[] = {
        { .fd = child->unsent->len ? child->in : -1, .events = POLLOUT },
        { .fd = child->out, .events = POLLIN },
        { .fd = child->err, .events = POLLIN },
        { .fd = cancel_fd(child->exchange->cancel), .events = POLLIN },
    };

    if (child->out < 0)
        return fail_ended(child, BELAY_ERROR_FAILED, error);
    if (child->received > MCP_REPLY_LIMIT)
        return mcp_fail_flood(error);
    if (left_ms == 0)
        return mcp_fail_late(error);
    poll(fds, G_N_ELEMENTS(fds), (int)MIN(left_ms, G_MAXINT));
    if (fds[0].revents)
        write_some(child);
    if (fds[1].revents) {
        gsize fresh = read_into(&child->out, child->unread);
        child->received += fresh;
        rpc_split_lines(child->unread, fresh, take_line, child);
    }
    if (fds[2].revents)
        read_complaint(child);
    return !fds[3].revents || cancel_allows(child->exchange->cancel, error);
}

static gboolean has_hung_up(int fd, int wait_ms)
{
    struct pollfd end = { .fd = fd };

    return fd < 0 || poll(&end, 1, wait_ms) > 0;
}

static gboolean stdio_exchange(McpTransport *transport, McpExchange *exchange, GError **error)
{
    StdioTransport *child = (StdioTransport *)transport;
    g_autofree char *line = json_print(exchange->message);

    if (has_hung_up(child->out, 0))
        return fail_ended(child, BELAY_ERROR_NOT_FOUND, error);
    child->exchange = exchange;
    child->received = 0;
    g_string_append_printf(child->unsent, "%s\n", line);
    while (!exchange->response && (child->unsent->len || mcp_exchange_is_waiting(exchange)))
        if (!pump(child, error))
            return FALSE;
    return TRUE;
}

static void stdio_close(McpTransport *transport)
{
    StdioTransport *child = (StdioTransport *)transport;
    const int *fds[] = { &child->lifeline, &child->out, &child->err };

    if (child->server) {
        close(child->in);
        if (!has_hung_up(child->out, FAREWELL_MS)) {
            kill(-child->warden, SIGTERM);
            has_hung_up(child->out, FAREWELL_MS);
        }
        kill(child->server, SIGKILL);
        waitpid(child->server, NULL, 0);
    }
    if (child->warden) {
        kill(-child->warden, SIGKILL);
        waitpid(child->warden, NULL, 0);
    }
    for (gsize i = 0; i < G_N_ELEMENTS(fds); i++)
        if (*fds[i] >= 0)
            close(*fds[i]);
    g_string_free(child->unsent, TRUE);
    g_string_free(child->unread, TRUE);
    g_string_free(child->complaint, TRUE);
    g_free(child);
}

static void join_group(gpointer leader)
{
    setpgid(0, *(GPid *)leader);
}

McpTransport *mcp_stdio_open(const McpConfig *config, GError **error)
{
    const GSpawnFlags flags = G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES;
    char *warden_environment[] = { "PATH=/usr/bin:/bin", NULL };
    StdioTransport *child = g_new(StdioTransport, 1);
    g_autoptr(GError) problem = NULL;

    *child = (StdioTransport){ .transport = { stdio_exchange, stdio_close },
                               .lifeline = -1,
                               .out = -1,
                               .err = -1,
                               .unsent = g_string_new(NULL),
                               .unread = g_string_new(NULL),
                               .complaint = g_string_new(NULL) };
    if (!g_spawn_async_with_pipes("/", (char **)warden_argv, warden_environment,
                                  flags | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL,
                                  join_group, &(GPid){ 0 }, &child->warden, &child->lifeline, NULL,
                                  NULL, &problem) ||
        !g_spawn_async_with_pipes(config->folder, config->argv, config->environment,
                                  flags | G_SPAWN_SEARCH_PATH_FROM_ENVP, join_group, &child->warden,
                                  &child->server, &child->in, &child->out, &child->err, &problem)) {
        stdio_close(&child->transport);
        error_set(error, BELAY_ERROR_FAILED, "cannot start. %s.", problem->message);
        return NULL;
    }
    g_unix_set_fd_nonblocking(child->in, TRUE, NULL);
    g_unix_set_fd_nonblocking(child->err, TRUE, NULL);
    return &child->transport;
}

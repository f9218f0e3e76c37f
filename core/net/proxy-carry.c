#include "core/net/proxy-carry.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/base/clock.h"

#define HEAD_TIMEOUT_MS 60000
#define LINGER_MS 1000
#define SPLICE_BYTES (1 << 20)
#define NO_DEADLINE G_MAXINT64
#define UNTIL_IT_CLOSES G_MAXINT64

typedef struct {
    ProxySocket *client, *server;
    const ProxyRequest *request;
} ProxyExchange;

ProxySocket *proxy_socket_new_take(int fd, const Cancel *cancel)
{
    ProxySocket *peer = g_new(ProxySocket, 1);

    peer->fd = fd;
    peer->cancel = cancel;
    peer->length = 0;
    /* The sender has made its own choice about waiting for more. */
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
    return peer;
}

void proxy_socket_free(ProxySocket *peer)
{
    close(peer->fd);
    g_free(peer);
}

static gboolean await(const ProxySocket *peer, short events, gint64 deadline_ms)
{
    struct pollfd fds[] = { { peer->fd, events, 0 }, { cancel_fd(peer->cancel), POLLIN, 0 } };
    int timeout_ms = deadline_ms == NO_DEADLINE ? -1 : (int)MAX(deadline_ms - clock_steady_ms(), 0);

    return TEMP_FAILURE_RETRY(poll(fds, G_N_ELEMENTS(fds), timeout_ms)) > 0 && !fds[1].revents;
}

/* FALSE when no more will come, or there is no room for it. */
static gboolean read_more(ProxySocket *peer, gint64 deadline_ms)
{
    while (peer->length < sizeof peer->bytes && await(peer, POLLIN, deadline_ms)) {
        gssize size = read(peer->fd, peer->bytes + peer->length, sizeof peer->bytes - peer->length);
        if (size > 0)
            peer->length += size;
        if (size >= 0 || errno != EAGAIN)
            return size > 0;
    }
    return FALSE;
}

static void drop(ProxySocket *peer, gsize size)
{
    peer->length -= size;
    memmove(peer->bytes, peer->bytes + size, peer->length);
}

static gboolean send_bytes(const ProxySocket *to, const char *bytes, gsize length)
{
    while (length) {
        gssize size = send(to->fd, bytes, length, MSG_NOSIGNAL);
        if (size < 0 && (errno != EAGAIN || !await(to, POLLOUT, NO_DEADLINE)))
            return FALSE;
        bytes += MAX(size, 0);
        length -= MAX(size, 0);
    }
    return TRUE;
}

static gboolean send_text(const ProxySocket *to, const char *text)
{
    return send_bytes(to, text, strlen(text));
}

/* Its length, or 0. */
static gsize read_head(ProxySocket *peer, gint64 deadline_ms)
{
    gsize length;

    while (!(length = proxy_head_length(peer->bytes, peer->length)))
        if (!read_more(peer, deadline_ms))
            break;
    return length;
}

/* To close a socket with bytes unread resets it, and the client could then lose its reply. */
static void discard_rest(ProxySocket *peer, gint64 deadline_ms)
{
    do
        peer->length = 0;
    while (clock_steady_ms() < deadline_ms && read_more(peer, deadline_ms));
}

ProxyRequest *carry_read_request(ProxySocket *client, GError **error)
{
    gsize length = read_head(client, clock_steady_ms() + HEAD_TIMEOUT_MS);
    ProxyRequest *request = length ? proxy_request_parse(client->bytes, length, error) : NULL;

    if (!length && client->length == sizeof client->bytes)
        g_set_error(error, PROXY_ERROR, 431, "The request's head is larger than %zu KiB.",
                    PROXY_HEAD_LIMIT >> 10);
    else if (!length)
        g_set_error_literal(error, PROXY_ERROR, 408, "The request's head did not end.");
    drop(client, length);
    return request;
}

/* Many clients show only the first line, so that says it all too. */
static void send_error(const ProxySocket *client, int status, const char *why)
{
    g_autofree char *reply = g_strdup_printf(
        "HTTP/1.1 %d belay: %s\r\nContent-Type: text/plain\r\nContent-Length: %zu\r\n"
        "Connection: close\r\n\r\nbelay: %s\n",
        status, why, strlen("belay: \n") + strlen(why), why);

    send_text(client, reply);
}

void carry_refusal(ProxySocket *client, const GError *error)
{
    send_error(client, error->code, error->message);
    shutdown(client->fd, SHUT_WR);
    discard_rest(client, clock_steady_ms() + LINGER_MS);
}

/* From the client to the server */

static gboolean pass_bytes(ProxySocket *from, const ProxySocket *to, gint64 count)
{
    while (count) {
        if (!from->length && !read_more(from, NO_DEADLINE))
            return FALSE;
        gsize size = MIN(from->length, (guint64)count);
        if (!send_bytes(to, from->bytes, size))
            return FALSE;
        drop(from, size);
        count -= (gint64)size;
    }
    return TRUE;
}

/* Its length with its end, or 0. */
static gsize read_line(ProxySocket *peer)
{
    const char *end;

    while (!(end = memchr(peer->bytes, '\n', peer->length)))
        if (!read_more(peer, NO_DEADLINE))
            return 0;
    return end + 1 - peer->bytes;
}

/* The proxy writes the frames itself, so the server finds the body's end where the proxy did. It
 * leaves out extensions and trailers, as it may. */
static gboolean pass_chunks(ProxySocket *from, const ProxySocket *to)
{
    for (;;) {
        gsize length = read_line(from);
        gint64 size = proxy_chunk_size(from->bytes, length);
        if (size <= 0)
            return size == 0 && send_text(to, "0\r\n\r\n");
        g_autofree char *line = g_strdup_printf("%" G_GINT64_MODIFIER "x\r\n", size);
        drop(from, length);
        if (!send_text(to, line) || !pass_bytes(from, to, size) ||
            read_line(from) != strlen("\r\n") || !send_text(to, "\r\n"))
            return FALSE;
        drop(from, strlen("\r\n"));
    }
}

static gpointer upload(gpointer data)
{
    const ProxyExchange *exchange = data;
    gint64 size = exchange->request->is_tunnel ? UNTIL_IT_CLOSES : exchange->request->body_bytes;
    gboolean is_whole = size == PROXY_BODY_IN_CHUNKS
                            ? pass_chunks(exchange->client, exchange->server)
                            : pass_bytes(exchange->client, exchange->server, size);

    /* Some servers take a half-closed connection for a client that has gone. */
    if (is_whole)
        discard_rest(exchange->client, NO_DEADLINE);
    shutdown(exchange->server->fd, SHUT_WR);
    return NULL;
}

/* From the server to the client */

/* Those that say "100 Continue" and the like, and then the reply's own. */
static gboolean pass_heads(ProxySocket *server, const ProxySocket *client)
{
    for (int status = 0; status < 200;) {
        gsize length = read_head(server, NO_DEADLINE);
        g_autofree char *head = proxy_reply_head(server->bytes, length, &status);

        /* The page that comes with a 407 may quote the password. */
        if (!head || status == 407) {
            send_error(client, 502,
                       head ? "The user's own proxy answered 407."
                            : "The host sent no HTTP reply.");
            return FALSE;
        }
        drop(server, length);
        if (!send_text(client, head))
            return FALSE;
    }
    return TRUE;
}

static gboolean empty_pipe(int from, const ProxySocket *to, gsize length)
{
    while (length) {
        gssize size = splice(from, NULL, to->fd, NULL, length, SPLICE_F_NONBLOCK);
        if (size < 0 && (errno != EAGAIN || !await(to, POLLOUT, NO_DEADLINE)))
            return FALSE;
        length -= MAX(size, 0);
    }
    return TRUE;
}

/* Through a pipe, so that a download is never copied. Returns whether it came to a proper end. */
static gboolean pass_rest(ProxySocket *from, const ProxySocket *to)
{
    int ends[2];
    gssize size = -1;

    if (!send_bytes(to, from->bytes, from->length) || pipe2(ends, O_CLOEXEC) != 0)
        return FALSE;
    for (gint64 passed = 0; size != 0 && await(from, POLLIN, NO_DEADLINE); passed += MAX(size, 0)) {
        size = splice(from->fd, NULL, ends[1], NULL, SPLICE_BYTES, SPLICE_F_NONBLOCK);
        if (size < 0 ? errno != EAGAIN : !empty_pipe(ends[0], to, size))
            break;
        /* Only for a large download, since all of a user's pipes share one limit. */
        if (passed < SPLICE_BYTES && passed + size >= SPLICE_BYTES)
            fcntl(ends[1], F_SETPIPE_SZ, SPLICE_BYTES);
    }
    close(ends[0]);
    close(ends[1]);
    return size == 0;
}

/* A reply with no length ends with its connection, so one that broke must not end as a whole one
 * does. This also wakes the upload. */
static void break_off(const ProxyExchange *exchange)
{
    setsockopt(exchange->client->fd, SOL_SOCKET, SO_LINGER, &(struct linger){ .l_onoff = 1 },
               sizeof(struct linger));
    shutdown(exchange->client->fd, SHUT_RD);
    shutdown(exchange->server->fd, SHUT_RDWR);
}

void carry_exchange(ProxySocket *client, ProxySocket *server, const ProxyRequest *request,
                    const char *proxy_fields)
{
    ProxyExchange exchange = { client, server, request };
    g_autofree char *head = request->is_tunnel ? g_strdup("HTTP/1.1 200 Connected\r\n\r\n")
                                               : proxy_request_head(request, proxy_fields);
    GThread *uploader = send_text(request->is_tunnel ? client : server, head)
                            ? g_thread_try_new("proxy upload", upload, &exchange, NULL)
                            : NULL;

    if (!uploader)
        return;
    if ((request->is_tunnel || pass_heads(server, client)) && !pass_rest(server, client))
        break_off(&exchange);
    else
        shutdown(client->fd, SHUT_WR);
    g_thread_join(uploader);
}

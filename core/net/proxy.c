#include "core/net/proxy.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "core/net/proxy-carry.h"
#include "core/net/proxy-dial.h"

struct Proxy {
    int listener, port;
    ProxyOptions options;
    char **environment; /* A copy, since connections read it on their own threads. */
    Cancel *closed;
    GMutex lock;         /* Held around the options' functions, and to close. */
    _Atomic guint users; /* Its owner, and each connection. The last one frees it. */
};

typedef struct {
    Proxy *proxy;
    int fd;
} Arrival;

static _Atomic guint connections;

Proxy *proxy_new_take(int listener, const ProxyOptions *options)
{
    Proxy *proxy = g_new0(Proxy, 1);
    struct sockaddr_in address = { 0 };

    getsockname(listener, (struct sockaddr *)&address, &(socklen_t){ sizeof address });
    fcntl(listener, F_SETFL, O_NONBLOCK);
    proxy->listener = listener;
    proxy->port = ntohs(address.sin_port);
    proxy->options = *options;
    proxy->environment = g_get_environ();
    proxy->closed = cancel_new();
    proxy->users = 1;
    g_mutex_init(&proxy->lock);
    return proxy;
}

static void release(Proxy *proxy)
{
    if (--proxy->users)
        return;
    g_strfreev(proxy->environment);
    cancel_free(proxy->closed);
    g_mutex_clear(&proxy->lock);
    g_free(proxy);
}

void proxy_free(Proxy *proxy)
{
    close(proxy->listener);
    g_mutex_lock(&proxy->lock);
    cancel_raise(proxy->closed);
    g_mutex_unlock(&proxy->lock);
    release(proxy);
}

int proxy_fd(const Proxy *proxy)
{
    return proxy->listener;
}

/* Whether a table in /proc/net has a socket of ours that joins these two addresses. Of an IPv6
 * address it compares the last word, where a mapped IPv4 address is. */
static gboolean table_has_ours(const char *path, const char *from, const char *to)
{
    FILE *table = fopen(path, "re");
    gboolean found = FALSE;

    for (char line[512]; table && !found && fgets(line, sizeof line, table);) {
        char local[64], remote[64], user[16], inode[24];
        /* A socket that has been closed is listed as root's, with no inode. */
        found = sscanf(line, "%*s %63s %63s %*s %*s %*s %*s %15s %*s %23s", local, remote, user,
                       inode) == 4 &&
                g_str_has_suffix(local, from) && g_str_has_suffix(remote, to) &&
                g_ascii_strtoull(user, NULL, 10) == geteuid() && !g_str_equal(inode, "0");
    }
    if (table)
        fclose(table);
    return found;
}

static gboolean is_from_our_user(const Proxy *proxy, int fd, GError **error)
{
    struct sockaddr_in peer = { 0 };

    getpeername(fd, (struct sockaddr *)&peer, &(socklen_t){ sizeof peer });
    g_autofree char *from =
        g_strdup_printf("%08X:%04X", peer.sin_addr.s_addr, ntohs(peer.sin_port));
    g_autofree char *to = g_strdup_printf("%08X:%04X", htonl(INADDR_LOOPBACK), proxy->port);
    /* A table that changes while it is read can skip a line. */
    for (int tries = 0; tries < 3; tries++)
        if (table_has_ours("/proc/net/tcp", from, to) || table_has_ours("/proc/net/tcp6", from, to))
            return TRUE;
    g_set_error_literal(error, PROXY_ERROR, 403, "This proxy is another user's.");
    return FALSE;
}

static GArray *list_allowed(Proxy *proxy)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&proxy->lock);

    return cancel_is_raised(proxy->closed) ? host_list_new()
                                           : proxy->options.list_allowed(proxy->options.data);
}

static void refuse(Proxy *proxy, const NetHost *missing, const NetHost *through, GError **error)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&proxy->lock);
    g_autofree char *text = host_text(missing);

    if (!cancel_is_raised(proxy->closed))
        proxy->options.on_refusal(proxy->options.data, missing, through);
    if (through)
        g_set_error(error, PROXY_ERROR, 403,
                    "%s leads to %s, a private address that is not allowed.", through->name, text);
    else
        g_set_error(error, PROXY_ERROR, 403, "%s is not an allowed host.", text);
}

/* The addresses of a listed `host` that may be connected to. NULL if it has only others. */
static GArray *check_addresses(Proxy *proxy, const NetHost *host, const GArray *allowed,
                               GError **error)
{
    g_autoptr(GArray) all = dial_resolve(host);
    g_autoptr(GArray) passed = host_list_new();

    for (guint i = 0; i < all->len; i++) {
        const NetHost *address = &g_array_index(all, NetHost, i);
        if (!host_is_private(address) || host_list_covers(allowed, address))
            host_list_add(passed, address);
    }
    if (passed->len || !all->len)
        return g_steal_pointer(&passed);
    refuse(proxy, &g_array_index(all, NetHost, 0), host, error);
    return NULL;
}

/* A name that is not listed is not even looked up, since a look-up can carry data out. */
static int open_server(Proxy *proxy, const ProxyRequest *request, const GArray *allowed,
                       char **proxy_fields, GError **error)
{
    if (!host_list_covers(allowed, &request->host)) {
        refuse(proxy, &request->host, NULL, error);
        return -1;
    }
    g_autoptr(GArray) addresses = check_addresses(proxy, &request->host, allowed, error);
    const char *upstream = dial_find_upstream(proxy->environment, request);

    if (!addresses)
        return -1;
    return upstream ? dial_upstream(upstream, request, proxy_fields, proxy->closed, error)
                    : dial_directly(&request->host, addresses, proxy->closed, error);
}

static void serve(Proxy *proxy, ProxySocket *client)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(ProxyRequest) request = carry_read_request(client, &error);
    g_autofree char *proxy_fields = NULL;

    if (!request || (proxy->options.is_shared && !is_from_our_user(proxy, client->fd, &error))) {
        carry_refusal(client, error);
        return;
    }
    g_autoptr(GArray) allowed = list_allowed(proxy);
    int fd = open_server(proxy, request, allowed, &proxy_fields, &error);
    g_autoptr(ProxySocket) server = fd < 0 ? NULL : proxy_socket_new_take(fd, proxy->closed);

    if (server)
        carry_exchange(client, server, request, proxy_fields);
    else
        carry_refusal(client, error);
}

static void end_arrival(Arrival *arrival)
{
    connections--;
    release(arrival->proxy);
    g_free(arrival);
}

static gpointer serve_arrival(gpointer data)
{
    Arrival *arrival = data;
    ProxySocket *client = proxy_socket_new_take(arrival->fd, arrival->proxy->closed);
    sigset_t all;

    /* splice() has no way to ask for no SIGPIPE. */
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    serve(arrival->proxy, client);
    proxy_socket_free(client);
    end_arrival(arrival);
    return NULL;
}

void proxy_accept(Proxy *proxy)
{
    static const char busy[] = "HTTP/1.1 503 belay: Too many connections are open at once.\r\n"
                               "Content-Length: 0\r\nConnection: close\r\n\r\n";
    int fd = accept4(proxy->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

    if (fd < 0)
        return;
    Arrival *arrival = g_new(Arrival, 1);
    *arrival = (Arrival){ proxy, fd };
    proxy->users++;
    GThread *thread = ++connections <= PROXY_MAX_CONNECTIONS
                          ? g_thread_try_new("proxy", serve_arrival, arrival, NULL)
                          : NULL;
    if (thread) {
        g_thread_unref(thread);
        return;
    }
    send(fd, busy, strlen(busy), MSG_NOSIGNAL);
    close(fd);
    end_arrival(arrival);
}

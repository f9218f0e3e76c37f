#include "core/session/clients.h"

#include <glib-unix.h>
#include <poll.h>
#include <sys/socket.h>

#include "core/base/error.h"
#include "core/protocol/events.h"
#include "core/session/lines.h"
#include "core/session/socket.h"

enum {
    MAX_HELLO_BYTES = 4096,
    /* Connections that have not said hello. Past this the oldest goes, so they lock nobody out. */
    MAX_STRANGERS = 16,
    DRAIN_MS = 1000,
};

typedef struct {
    Client client;
    Clients *clients;
    Lines *lines;
    GSource *readable, *writable; /* The second only while its outlet is full. */
} Peer;

struct Clients {
    GMainContext *context;
    Outlets *outlets;
    ClientsHost host;
    GPtrArray *peers; /* Oldest first. */
    GSource *arrivals;
    guint last_id;
};

static GSource *watch(Clients *clients, int fd, GIOCondition condition, GUnixFDSourceFunc callback,
                      gpointer data)
{
    GSource *source = g_unix_fd_source_new(fd, condition);

    g_source_set_callback(source, G_SOURCE_FUNC(callback), data, NULL);
    g_source_attach(source, clients->context);
    return source;
}

static void unwatch(GSource *source)
{
    g_source_destroy(source);
    g_source_unref(source);
}

static void peer_free(gpointer data)
{
    Peer *peer = data;

    outlets_remove(peer->clients->outlets, peer->client.id);
    unwatch(peer->readable);
    g_clear_pointer(&peer->writable, unwatch);
    lines_free(peer->lines);
    close(peer->client.socket);
    g_free(peer);
}

Clients *clients_new(GMainContext *context, Outlets *outlets, const ClientsHost *host)
{
    Clients *clients = g_new0(Clients, 1);

    clients->context = context;
    clients->outlets = outlets;
    clients->host = *host;
    clients->peers = g_ptr_array_new_with_free_func(peer_free);
    return clients;
}

void clients_free(Clients *clients)
{
    g_clear_pointer(&clients->arrivals, unwatch);
    g_ptr_array_unref(clients->peers);
    g_free(clients);
}

static void say_why(Peer *peer, const GError *error)
{
    g_autoptr(cJSON) fatal = event_fatal(error);
    g_autofree char *text = json_print(fatal), *line = g_strconcat(text, "\n", NULL);

    if (peer->client.is_greeted)
        outlets_send(peer->clients->outlets, peer->client.id, fatal, NULL);
    else
        send(peer->client.socket, line, strlen(line), MSG_DONTWAIT | MSG_NOSIGNAL);
}

static void drop(Peer *peer)
{
    Clients *clients = peer->clients;
    Client client = peer->client;

    g_ptr_array_remove(clients->peers, peer);
    clients->host.on_gone(clients->host.data, &client);
}

static gboolean take_line(Peer *peer, const char *text, gsize length, GError **error)
{
    const ClientsHost *host = &peer->clients->host;
    g_autoptr(cJSON) line = json_parse(text, (gssize)length, error);

    if (!cJSON_IsObject(line))
        return line && error_set(error, BELAY_ERROR_USAGE, "A line must be a JSON object.");
    /* One read can bring a descriptor together with the lines before its own. */
    int descriptor = json_is(line, "type", "shell") ? lines_take_descriptor(peer->lines) : -1;
    return host->on_line_take(host->data, &peer->client, g_steal_pointer(&line), descriptor, error);
}

static gboolean take_lines(Peer *peer, GError **error)
{
    gsize length;

    if (!lines_read(peer->lines, peer->client.socket))
        return FALSE;
    for (const char *text; (text = lines_next(peer->lines, &length));)
        if (!take_line(peer, text, length, error))
            return FALSE;
    gsize limit = peer->client.is_greeted ? MAX_REQUEST_BYTES : MAX_HELLO_BYTES;
    return lines_unread(peer->lines) <= limit ||
           error_set(error, BELAY_ERROR_USAGE, "This line may hold at most %zu bytes.", limit);
}

static gboolean on_readable(int fd G_GNUC_UNUSED, GIOCondition condition G_GNUC_UNUSED,
                            gpointer peer)
{
    g_autoptr(GError) error = NULL;

    if (take_lines(peer, &error))
        return G_SOURCE_CONTINUE;
    if (error)
        say_why(peer, error);
    drop(peer);
    return G_SOURCE_REMOVE;
}

Client *clients_add_take(Clients *clients, int socket)
{
    Peer *peer = g_new0(Peer, 1);

    peer->client = (Client){ .id = ++clients->last_id, .socket = socket };
    peer->clients = clients;
    peer->lines = lines_new();
    peer->readable = watch(clients, socket, G_IO_IN, on_readable, peer);
    g_ptr_array_add(clients->peers, peer);
    return &peer->client;
}

guint clients_count_greeted(const Clients *clients)
{
    guint count = 0;

    for (guint i = 0; i < clients->peers->len; i++)
        count += ((const Peer *)clients->peers->pdata[i])->client.is_greeted;
    return count;
}

static gboolean on_arrival(int listener, GIOCondition condition G_GNUC_UNUSED, gpointer data)
{
    Clients *clients = data;
    int socket = socket_accept(listener);

    if (socket >= 0)
        clients_add_take(clients, socket);
    if (clients->peers->len - clients_count_greeted(clients) <= MAX_STRANGERS)
        return G_SOURCE_CONTINUE;
    Peer **oldest = (Peer **)clients->peers->pdata;
    while ((*oldest)->client.is_greeted)
        oldest++;
    drop(*oldest);
    return G_SOURCE_CONTINUE;
}

void clients_accept(Clients *clients, int listener)
{
    clients->arrivals = watch(clients, listener, G_IO_IN, on_arrival, clients);
}

/* The server flushes after each round of its loop, so waking that is enough. */
static gboolean on_writable(int fd G_GNUC_UNUSED, GIOCondition condition G_GNUC_UNUSED,
                            gpointer data G_GNUC_UNUSED)
{
    return G_SOURCE_CONTINUE;
}

/* A client that has closed may have sent requests that are still unread, so it goes only once its
 * socket has been read to the end. */
void clients_flush(Clients *clients)
{
    for (guint i = 0; i < clients->peers->len; i++) {
        Peer *peer = clients->peers->pdata[i];
        OutletState state = outlets_flush(clients->outlets, peer->client.id);

        if (state == OUTLET_LOST)
            shutdown(peer->client.socket, SHUT_RDWR);
        if (state != OUTLET_FULL)
            g_clear_pointer(&peer->writable, unwatch);
        else if (!peer->writable)
            peer->writable = watch(clients, peer->client.socket, G_IO_OUT, on_writable, NULL);
    }
}

void clients_dismiss(Clients *clients, const GError *why, guint patient)
{
    for (guint i = 0; i < clients->peers->len; i++) {
        const Client *client = &((Peer *)clients->peers->pdata[i])->client;
        struct pollfd room = { .fd = client->socket, .events = POLLOUT };

        if (client->is_greeted || client->id == 1)
            say_why(clients->peers->pdata[i], why);
        while (outlets_flush(clients->outlets, client->id) == OUTLET_FULL &&
               poll(&room, 1, client->id == patient ? -1 : DRAIN_MS) != 0)
            continue;
    }
}

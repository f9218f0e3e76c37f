#include "core/board/pings.h"

#include <poll.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "core/session/lines.h"
#include "core/session/socket.h"

enum {
    ROUND_MS = 1000,
    SILENT_MS = 3000, /* A sound server needs a millisecond, but the machine may be busy. */
};

typedef struct {
    char *folder;
    int socket; /* Of the ping that has no answer yet; or -1. */
    gint64 sent_ms;
    gboolean is_silent;
} Pinged;

struct Pings {
    GHashTable *servers; /* Pinged, by owner. */
    GFunc on_change;
    gpointer data;
    gboolean wants_round;
    gint64 next_round_ms;
};

static void pinged_free(gpointer data)
{
    Pinged *server = data;

    if (server->socket >= 0)
        close(server->socket);
    g_free(server->folder);
    g_free(server);
}

Pings *pings_new(GFunc on_change, gpointer data)
{
    Pings pings = { .servers = g_hash_table_new_full(NULL, NULL, NULL, pinged_free),
                    .on_change = on_change,
                    .data = data };

    return g_memdup2(&pings, sizeof pings);
}

void pings_free(Pings *pings)
{
    g_hash_table_unref(pings->servers);
    g_free(pings);
}

void pings_add(Pings *pings, gpointer owner, const Project *project, const char *session)
{
    if (g_hash_table_contains(pings->servers, owner))
        return;
    Pinged server = { .folder = project_session_dir(project, session), .socket = -1 };

    g_hash_table_insert(pings->servers, owner, g_memdup2(&server, sizeof server));
    pings->wants_round = TRUE;
}

void pings_remove(Pings *pings, gpointer owner)
{
    g_hash_table_remove(pings->servers, owner);
}

gboolean pings_is_silent(const Pings *pings, gpointer owner)
{
    const Pinged *server = g_hash_table_lookup(pings->servers, owner);

    return server && server->is_silent;
}

void pings_ask_for_round(Pings *pings)
{
    pings->wants_round |= g_hash_table_size(pings->servers) > 0;
}

/* A line that is no hello. To refuse it a server needs its listening thread and the session's lock,
 * as for any request. But it gains no client, which would keep it alive or from being taken over.
 */
static void send_ping(Pinged *server)
{
    g_autofree char *token = NULL;

    server->socket = socket_connect(server->folder, &token);
    server->sent_ms = clock_steady_ms();
    if (server->socket >= 0)
        lines_send(server->socket, "{}", -1);
}

static gboolean finds_silence(Pinged *server)
{
    if (server->socket < 0)
        return FALSE;
    if (poll(&(struct pollfd){ server->socket, POLLIN, 0 }, 1, 0) <= 0)
        return server->is_silent || clock_steady_ms() >= server->sent_ms + SILENT_MS ||
               socket_peer_is_suspended(server->socket);
    close(server->socket);
    server->socket = -1;
    return FALSE;
}

void pings_advance(Pings *pings)
{
    gboolean begins_round = pings->wants_round && clock_steady_ms() >= pings->next_round_ms;
    GHashTableIter iter;
    gpointer owner;

    if (begins_round) {
        pings->wants_round = FALSE;
        pings->next_round_ms = clock_steady_ms() + ROUND_MS;
    }
    g_hash_table_iter_init(&iter, pings->servers);
    for (Pinged *server; g_hash_table_iter_next(&iter, &owner, (gpointer *)&server);) {
        gboolean is_silent = finds_silence(server);

        if (begins_round && server->socket < 0) {
            send_ping(server);
            is_silent = finds_silence(server);
        }
        if (is_silent == server->is_silent)
            continue;
        server->is_silent = is_silent;
        pings->on_change(owner, pings->data);
    }
}

int pings_prepare_poll(const Pings *pings, GArray *fds)
{
    gint64 due_ms = pings->wants_round ? pings->next_round_ms : G_MAXINT64;
    GHashTableIter iter;

    g_hash_table_iter_init(&iter, pings->servers);
    for (const Pinged *server; g_hash_table_iter_next(&iter, NULL, (gpointer *)&server);) {
        if (server->socket < 0)
            continue;
        g_array_append_vals(fds, &(struct pollfd){ server->socket, POLLIN, 0 }, 1);
        if (!server->is_silent)
            due_ms = MIN(due_ms, server->sent_ms + SILENT_MS);
    }
    return due_ms == G_MAXINT64 ? -1 : (int)MAX(due_ms - clock_steady_ms(), 0);
}

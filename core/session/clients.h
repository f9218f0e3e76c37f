/* The server's ends of its connections: it accepts them, reads their lines, and drops each one that
 * misbehaves. For the listening thread. */
#pragma once
#include "core/session/outlets.h"

typedef struct {
    guint id; /* From 1. */
    int socket;
    gboolean is_greeted; /* Its hello is accepted, and `hello` is set. */
    Hello hello;
} Client;

typedef struct {
    /* A line, which is an object. `descriptor` came with it, or is -1. Both are taken. FALSE drops
     * the client, which is first told `error`, if that is set. */
    gboolean (*on_line_take)(gpointer data, Client *client, cJSON *line, int descriptor,
                             GError **error);
    /* Its outlet is already removed. */
    void (*on_gone)(gpointer data, const Client *client);
    gpointer data;
} ClientsHost;

typedef struct Clients Clients;

Clients *clients_new(GMainContext *context, Outlets *outlets, const ClientsHost *host);
/* Closes their sockets, and calls nobody back. */
void clients_free(Clients *clients);

Client *clients_add_take(Clients *clients, int socket);
/* Adds each client that connects from now on. The descriptor stays the caller's. */
void clients_accept(Clients *clients, int listener);
guint clients_count_greeted(const Clients *clients);

/* Sends what waits in the outlets, as far as the sockets take it. */
void clients_flush(Clients *clients);
/* Before closing: tells the first client and the greeted ones why, and waits until each has been
 * sent all. Only `patient`, a client's id, may take more than a second over that. */
void clients_dismiss(Clients *clients, const GError *why, guint patient);

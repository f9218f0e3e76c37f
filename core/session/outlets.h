/* Events on their way to the clients. Sending never waits: what a client has not read is kept for
 * it, and one that falls too far behind is cut off. It also keeps the snapshot of the live state
 * for clients that attach. Any thread. */
#pragma once
#include "core/protocol/change.h"
#include "core/session/hello.h"

typedef struct Outlets Outlets;

/* `wake` asks the listening thread to call outlets_flush() for each client. */
Outlets *outlets_new(void (*wake)(gpointer data), gpointer data);
void outlets_free(Outlets *outlets);

/* Sends `first`, which is whole lines, and the snapshot; then all that is broadcast. The socket
 * stays the caller's. An `owner` gets every kind of event, and is never cut off. */
void outlets_add(Outlets *outlets, guint client, int socket, ClientRole role, gboolean owner,
                 const GString *first);
void outlets_remove(Outlets *outlets, guint client);

/* `change` may be NULL. */
void outlets_broadcast(Outlets *outlets, const cJSON *event, Change *change);
void outlets_send(Outlets *outlets, guint client, const cJSON *event, const Change *change);

typedef enum {
    OUTLET_EMPTY,
    OUTLET_FULL, /* Call again once its socket takes more. */
    OUTLET_LOST,
} OutletState;

OutletState outlets_flush(Outlets *outlets, guint client);

guint outlets_count(Outlets *outlets, ClientRole role);
/* Whether a screen has read all that it was sent. */
gboolean outlets_screen_keeps_up(Outlets *outlets);

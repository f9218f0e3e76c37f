/* Requests from the board to sessions that it does not show. Each has a connection of its own,
 * until it is answered. A server that hangs does not hold up the screen. Main thread. */
#pragma once
#include "tui/screen/board/board-host.h"

typedef struct Errands Errands;

typedef struct {
    /* Gets the "done" of an errand's request, or the "fatal" that came instead. `session` is NULL
     * for a new one that did not begin. */
    void (*on_answer)(gpointer self, const char *session, const cJSON *request,
                      const cJSON *answer);
    /* After errands_ping(): opening the session would not have to wait. */
    void (*on_reachable)(gpointer self, const char *session);
    gpointer self;
} ErrandsListener;

/* The descriptors to wait on are added to `epoll_fd`. */
Errands *errands_new(int epoll_fd, const ErrandsListener *listener);
/* Waits until the servers have read what was sent. They carry it out, and nobody is called back. */
void errands_free(Errands *errands);

/* `root` and `session` are as for BoardHost.connect. Both may call back before they return. */
void errands_send_take(Errands *errands, const BoardHost *host, const char *root,
                       const char *session, cJSON *request);
void errands_ping(Errands *errands, const BoardHost *host, const char *root, const char *session);

/* Reads what has come. Returns whether the screen may have changed. */
gboolean errands_collect(Errands *errands);
/* Whether its server was asked, and has still not answered. */
gboolean errands_meet_silence(const Errands *errands, const char *root, const char *session);

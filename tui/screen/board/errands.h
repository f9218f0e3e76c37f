/* Requests from the board to sessions that it does not show. Each has a connection of its own,
 * until it is answered. Main thread. */
#pragma once
#include "tui/screen/board/board-host.h"

typedef struct Errands Errands;

/* Gets the "done" of an errand's request, or the "fatal" that came instead. */
typedef void (*OnErrand)(gpointer self, const char *session, const cJSON *request,
                         const cJSON *answer);

/* The connections' descriptors are added to `epoll_fd`. */
Errands *errands_new(int epoll_fd, OnErrand on_answer, gpointer self);
/* Waits until the servers have read what was sent. They carry it out, and nobody is called back. */
void errands_free(Errands *errands);

void errands_start_take(Errands *errands, Connection *connection, cJSON *request);
/* Reads what has come. Returns whether any was answered. */
gboolean errands_collect(Errands *errands);

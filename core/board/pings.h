/* Finds the servers that hang or are suspended, and so write no beacon. They are pinged in rounds,
 * and only when a round is asked for. A ping that has no answer stays open, so the answer is what
 * ends the silence. Nothing here waits. One thread at a time. */
#pragma once
#include "core/base/project.h"

typedef struct Pings Pings;

/* `on_change` is called by pings_advance(), with the `owner` of a server that has fallen silent or
 * has answered again. */
Pings *pings_new(GFunc on_change, gpointer data);
void pings_free(Pings *pings);

/* `owner` stands for a session. Adding one that is new asks for a round. */
void pings_add(Pings *pings, gpointer owner, const Project *project, const char *session);
void pings_remove(Pings *pings, gpointer owner);
gboolean pings_is_silent(const Pings *pings, gpointer owner);

/* The round begins at once, or a second after the last one. */
void pings_ask_for_round(Pings *pings);
void pings_advance(Pings *pings);
/* Appends a `struct pollfd` for each open ping. Returns the timeout for poll(), after which
 * pings_advance() has work even if none is readable; or -1. */
int pings_prepare_poll(const Pings *pings, GArray *fds);

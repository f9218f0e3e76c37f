/* A parent's connection to one child, which a thread of its own reads. children.h is built on it.
 * Needs the parent's lock, and what waits also needs the view, which it gives up meanwhile. */
#pragma once
#include "core/protocol/events.h"
#include "core/session/options.h"

typedef struct ChildLink ChildLink;

/* Gets each event, with the parent's lock, on the link's thread. A "fatal" is the last. */
typedef void ChildListener(gpointer data, Event *event);

/* Starts the child's server, with the parent's options, settings and limits, and replays what the
 * parent has not yet seen of its journal. It does not wait: a failure comes as a "fatal". */
ChildLink *child_link_new(Agent *agent, const SessionOptions *options, const char *id,
                          ChildListener *listen_take, gpointer data);
/* Returns the number that the request's "done" will carry. */
gint64 child_link_send_take(ChildLink *link, cJSON *request);

/* Asks the server to stop. One that a person has on a screen is only interrupted. */
void child_link_stop(ChildLink *link);
/* Does so if that has not been done, and waits for it. */
void child_link_free(ChildLink *link);

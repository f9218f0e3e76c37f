/* Runs the sessions that fork_child() made, for the length of one turn of their parent's.
 *
 * Each has a server process of its own, so one that crashes costs only itself, and any belay can
 * attach to it. It stops when the parent does, however that ends. (child-link.c has the cases in
 * which it is a thread.) Meanwhile:
 *
 * - Its gates become the parent's, one at a time, and the answers go back down.
 * - It draws on the parent's budget, and the parent's journal counts what it spends.
 * - The parent's clients get its events, each inside a "child_event".
 * - It does not become the latest session, and sends no notification of its own.
 *
 * All that must outlast a kill is in State.family, so a later turn just goes on with the same ids.
 * For the lead's thread, with the view. Whatever waits gives up the view meanwhile. */
#pragma once
#include "core/protocol/events.h"
#include "core/session/options.h"

typedef struct Children Children;

typedef struct {
    /* One answer also covers the same gate in the other children, once in each. */
    gboolean share_answers;
    /* Sees each event of a child's, with the session's lock but on another thread and without the
     * view; or NULL. */
    void (*on_event)(gpointer data, const char *child, const cJSON *event);
    /* Asked whenever children_wait() wakes. TRUE ends it with CHILDREN_MESSAGE; or NULL. */
    gboolean (*has_news)(gpointer data);
    gpointer data;
} ChildrenSpec;

/* `options` are the parent's. */
Children *children_new(Agent *agent, const SessionOptions *options, const ChildrenSpec *spec);
/* Stops those that still work, and waits until all have let go of their sessions. */
void children_free(Children *children);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Children, children_free)

/* Sends the child a message; with NULL it goes on with what it has, after a kill too. Its server is
 * started if need be. A child that cannot start has ended as "error", as one that crashes has. */
void children_run(Children *children, const char *id, const char *message);

typedef enum {
    CHILDREN_ONE_ENDED, /* Its turn has; its row in State.family has the "status". */
    CHILDREN_MESSAGE,   /* One of the user's waits in the inbox. Take it before waiting again. */
    CHILDREN_IDLE,      /* None works, and each end has been told. */
    /* `error` says why the parent's turn is over: BELAY_ERROR_CANCELLED, or BELAY_ERROR_WAITING
     * when gates end the turn and all that are left stand at one. */
    CHILDREN_STOPPED,
} ChildrenNews;

/* `ended` gets the id for CHILDREN_ONE_ENDED, which lasts as long as `children`. */
ChildrenNews children_wait(Children *children, const char **ended, GError **error);

/* Sends a request of core/protocol/requests.c, and returns its number. */
gint64 children_send_take(Children *children, const char *id, cJSON *request);
/* Waits for that request's "done". NULL if it failed, the child has gone or the user interrupts. */
Event *children_await(Children *children, const char *id, gint64 request, GError **error);

/* Stops one, and waits until it has let go of its session, whose layer may then be opened. */
void children_close(Children *children, const char *id);

/* Decides when each request is served, and when the lead may work.
 *
 * The thread that listens serves what needs nothing, at once. What needs the view is served in
 * order by a second thread, whenever no call holds the view. The lead has a third, and begins a
 * turn only once the requests before it are served. All but new and free need the session's lock.
 */
#pragma once
#include "core/protocol/requests.h"
#include "core/session/request.h"

typedef struct {
    /* An event for one client: "done" or "deferred". `change` may be NULL. */
    void (*reply_take)(gpointer data, guint client, cJSON *event, Change *change);
    /* Asks the listening thread to call scheduler_poll(), and to see whether work is left. */
    void (*wake)(gpointer data);
    /* Called with the view, before a turn and after any work. */
    void (*with_view)(gpointer data);
    gpointer data;
} SchedulerHost;

typedef struct Scheduler Scheduler;

Scheduler *scheduler_new(Session *session, const SchedulerHost *host);
/* Interrupts, answers the requests that wait, and ends its threads. */
void scheduler_free(Scheduler *scheduler);

/* `request` is valid by `spec`. `terminal` is a descriptor that came with it, or -1; it is taken.
 */
void scheduler_submit_take(Scheduler *scheduler, guint client, const RequestSpec *spec,
                           cJSON *request, int terminal);
/* Work of the session's own, which no client waits for. It is left out if it is already there. */
void scheduler_add_chore(Scheduler *scheduler, Handler *chore, Need need);
gboolean scheduler_has_chore(const Scheduler *scheduler, Handler *chore);
/* Serves the waiting requests that can do without the view, if a command now holds that. */
void scheduler_poll(Scheduler *scheduler);

/* Stops the work that was asked for before this, if there is any. */
void scheduler_interrupt(Scheduler *scheduler);
/* Ends the client's shell. Its other requests are still carried out. */
void scheduler_forget_client(Scheduler *scheduler, guint client);
/* Drops those that it was told must wait: whoever gives up on `belay accept` wants none later. */
void scheduler_drop_deferred(Scheduler *scheduler, guint client);
/* No turn is under way, and no request waits. */
gboolean scheduler_is_idle(const Scheduler *scheduler);
/* The same, but for a check that another session's accept has called for. */
gboolean scheduler_only_rechecks(const Scheduler *scheduler);

/* The "done" event for request number `number`, with `error` or without. */
void scheduler_fill_done(cJSON *done, double number, const GError *error);

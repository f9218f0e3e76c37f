/* A turn: the lead works on what the user asked, belay checks it, and the turn ends with a status.
 * Needs the session's lock. */
#pragma once
#include "core/session/pages.h"
#include "core/session/proving.h"
#include "core/session/ready.h"
#include "core/session/tries.h"

typedef struct Turn Turn;

Turn *turn_new(Agent *agent, const SessionOptions *options, Ready *ready);
void turn_free(Turn *turn);

/* A turn that is wanted runs as soon as the requests before it are served. */
void turn_set_wanted(Turn *turn, gboolean wanted);
gboolean turn_is_wanted(const Turn *turn);
/* The interrupt that follows is not the user's, and the turn's end says so. */
void turn_note_lost_parent(Turn *turn);
gboolean turn_is_running(const Turn *turn);
gboolean turn_is_under_way(const Turn *turn); /* Either of those. */

/* The session's one proof at a time, which a request between turns may also work on. */
Proving *turn_proving(Turn *turn);
Tries *turn_tries(Turn *turn);
/* Whether all that is left of the turn is a proof that nothing depends on. */
gboolean turn_only_proves(const Turn *turn);

/* Receives a message, and sees to it that a turn will take it. */
gboolean turn_take_message(Turn *turn, const char *text, GError **error);
gboolean turn_take_review(Turn *turn, const char *text,
                          GError **error); /* The same for comments. */

/* Ends with an "end" event. Needs the view. */
void turn_run(Turn *turn);

/* pages_show() of the report. Just after tries, that is the best one's. */
gboolean turn_show_report(Turn *turn, Look look, cJSON *answer, Change **change, GError **error);

/* Between turns, after the user changed the plan or signed off: logs another "end" if the last one
 * no longer holds. It runs no check. Needs the view. */
void turn_reconsider(Turn *turn);

/* Sends "status" as it was before a request changed it. */
void turn_send_status(Turn *turn);
/* agent_view_publish() with a look at the whole view. Between turns it also ages the plan. */
void turn_publish(Turn *turn);

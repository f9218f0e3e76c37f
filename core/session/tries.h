/* Tries: a turn in which the session does no work itself. It forks several children from one state,
 * runs them side by side, and ranks them. docs/many.md tells it from the user's side. All but new
 * and free need the session's lock. */
#pragma once
#include "core/agent/loop.h"
#include "core/protocol/events.h"
#include "core/session/ending.h"
#include "core/session/options.h"

typedef struct Tries Tries;

Tries *tries_new(Agent *agent, const SessionOptions *options);
void tries_free(Tries *tries);

/* Journals that the next turn runs tries. `order` has the fields of a "tries_start" event. */
void tries_order(Tries *tries, const cJSON *order);
/* The next turn ranks the unfinished tries as they stand. Fails if there are none. */
gboolean tries_cut_short(Tries *tries, GError **error);

/* The rest need the view. */

/* At the start of a turn: whether it is one of tries, new ones or ones to go on with. */
gboolean tries_are_due(Tries *tries);
/* `take_messages` joins what waits in the inbox to the conversation. Unless it fails, it journals
 * the ranking, and `ending` is that of the best try. */
gboolean tries_run(Tries *tries, BetweenSteps take_messages, gpointer data, Ending *ending,
                   GError **error);
/* After any other turn. A single try is the session's own work, and gets its ranking here. */
void tries_rank_single(Tries *tries, const Ending *ending);

/* The best try's answer to a "show" of its report, from the turn that has just ranked; or NULL. */
const Event *tries_report(const Tries *tries);

/* The proof that a session is working on. Nobody should wait for it, so it makes way for each
 * request that needs the view, and is given up for a message. Needs the session's lock. */
#pragma once
#include "core/agent/actor.h"

typedef struct Proving Proving;

Proving *proving_new(Agent *agent);
void proving_free(Proving *proving);

/* These three need the view. */

typedef enum {
    PROVE_BY_MODE,
    PROVE_IF_CUT_SHORT, /* Only to finish one for the same content. */
    PROVE_ON_DEMAND,
} ProveWhen;

/* After the checks. Where runs are to be made, it shows `status` on the screens and returns TRUE.
 * Otherwise it journals what there is to say, if anything. */
gboolean proving_begin(Proving *proving, ProveWhen when, const char *status);

typedef enum {
    PROVING_MAKES_WAY, /* Let others have the view, and call again. */
    PROVING_DONE,
    PROVING_GIVEN_UP,
    PROVING_MOOT, /* The content moved, so nothing is journalled. */
} ProvingEnd;

ProvingEnd proving_go_on(Proving *proving);
/* In place of the last two: journals that there is none, since the content kept moving. */
void proving_skip(Proving *proving);

/* The status that the pass gave, while a proof is under way; else NULL. */
const char *proving_status(const Proving *proving);
void proving_give_up(Proving *proving); /* Does nothing while none is. */

typedef enum {
    WAITER_NONE,
    WAITER_CHORE,
    WAITER_REQUEST,
} Waiter;

/* For the scheduler to say who waits for the view, whenever that may have changed. */
void proving_set_waiter(Proving *proving, Waiter waiter);
gboolean proving_makes_way(const Proving *proving);
gboolean proving_is_given_up(const Proving *proving);

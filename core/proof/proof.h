/* How much a pass of the user's checks proves, found by up to three more runs of them. The runs are
 * made one at a time, so that other work can come between. All needs the view. */
#pragma once
#include "core/agent/actor.h"

typedef struct Proof Proof;

/* Of the pending change. NULL unless there is one, and every command of the card passed on it. */
Proof *proof_new(Agent *agent);
void proof_free(Proof *proof);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Proof, proof_free)

/* The "proof" event that is journalled for this change and these checks; or NULL. */
const cJSON *proof_find_earlier(const Proof *proof);
/* A sentence on why it should wait until the user asks for it; or NULL. It is static. */
const char *proof_reason_to_wait(const Proof *proof);

typedef enum {
    PROOF_GOES_ON,
    PROOF_IS_DONE,
    PROOF_IS_MOOT, /* The content or the checks are no longer those that passed. */
} ProofState;

/* Makes the next run. If `cancel` stops it, the next call makes it again. */
ProofState proof_advance(Proof *proof, Cancel *cancel);

/* The event, with what is known so far. For a proof that is not done, `partial` is the value of
 * that field and `why` a sentence; else both are NULL. */
cJSON *proof_event(const Proof *proof, const char *partial, const char *why);

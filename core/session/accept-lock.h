/* The project's lock on accepting, which all belays share. The kernel lets go of it when its holder
 * dies. Taking it needs the view, and lets go of the session's lock while it waits. */
#pragma once
#include "core/agent/actor.h"

typedef enum {
    /* For as long as the user's files or refs are written. Every accept takes it. */
    ACCEPT_WRITING,
    /* From before the checks of a verified accept until it is applied, so that such accepts do not
     * outdate each other's checks. A plain accept does not wait for it. Take it first. */
    ACCEPT_QUEUE,
} AcceptPart;

typedef struct AcceptLock AcceptLock;

/* An interrupt ends the wait, with BELAY_ERROR_CANCELLED. ACCEPT_WRITING first finishes or takes
 * back each accept that a kill cut short, and fails if one stays half done. */
AcceptLock *accept_lock_take(Agent *agent, AcceptPart part, GError **error);
void accept_lock_free(AcceptLock *lock);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AcceptLock, accept_lock_free)

/* For one who will read the user's files: does that mending under the lock, which it takes only if
 * there is any to do. A session must call it before it opens its workspace. Another session's
 * accept that cannot be mended now is no failure here. */
gboolean accept_lock_mend(Agent *agent, GError **error);

/* A copy of a view on another machine, and what belay knows of it. The view is the truth: it is
 * sent before a command, and what the command changed is brought back. After any failure, forget
 * the replica and the link; the next replica finds out by hashes what is still there. */
#pragma once
#include "core/remote/trip.h"

typedef struct Replica Replica;

/* `slot` names its folder there. The view that the session works in has "view". */
Replica *replica_new(const char *slot);
void replica_free(Replica *replica);
const char *replica_slot(const Replica *replica);
void replica_stop_watching(Replica *replica); /* The next send looks at everything. */

/* Makes a new copy from another that is there already, which saves sending it. */
gboolean replica_seed(Replica *replica, const Replica *source, const Trip *trip, GError **error);
/* Learns by content hashes what has changed there, so that the next send puts it right. */
gboolean replica_survey(Replica *replica, const Trip *trip, GError **error);
gboolean replica_remove_builds(Replica *replica, const Trip *trip, GError **error);
/* Makes the copy equal to `view`, or to the session's for NULL. That is `watched`, which may be
 * NULL too: its folders are watched from then on, so that later sends look only at what changed. */
gboolean replica_send(Replica *replica, const Trip *trip, const SandboxView *view,
                      const SandboxLayer *watched, GError **error);
/* The copies share packs of git's objects. If a send has removed one since the last call of the
 * first function, call the second for every other replica. */
gboolean replica_take_dropped_packs(Replica *replica);
void replica_doubt_history(Replica *replica);
/* Writes what has changed there into the session's view. It writes nothing until it has it all, or
 * all the files that say what git ignores. */
gboolean replica_bring(Replica *replica, const Trip *trip, GError **error);

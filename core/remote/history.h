/* git's objects on another machine. No file of .git/objects goes there, since any of them may hold
 * what was staged once and dropped. belay packs the objects that the references, their logs and the
 * index reach, and the copies there borrow those packs. Same thread as the workspace. */
#pragma once
#include "core/remote/trip.h"

typedef struct History History;

typedef struct {
    int root;               /* Of the view. */
    const GPtrArray *files; /* Its paths under .git that travel, and those of its objects. */
    GHashTable *there;      /* A set of the paths of objects that the copy has as files. */
    gboolean is_sessions;   /* It is the view that the session works in. */
} HistorySource;

/* Packs what the other machine lacks. If .git must stay here, travel_keeps_git() says so then. */
History *history_pack(const Trip *trip, const HistorySource *source, GError **error);
void history_free(History *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(History, history_free)

guint64 history_bytes(const History *history);
/* Whether sending it removes a pack there, which other copies may have needed. */
gboolean history_drops_packs(const History *history);
/* Call it once the copy in `slot` has its .git. */
gboolean history_send(const History *history, const char *slot, GError **error);

/* Sessions share a provider, which is known by its address: only so many requests are under way at
 * once, and a 429 makes them all wait. */
#pragma once
#include "core/base/slots.h"
#include "core/model/failure.h"

/* One request's standing with its provider, over all its attempts. Start with the last two zero. */
typedef struct {
    const Settings *settings;
    const Provider *provider;
    const ModelListener *listener;
    Cancel *cancel;
    Slot *slot;
    gint64 excused_until_ms; /* A pause up to then is its own, or one that the user has ended. */
} Share;

/* Waits until the request may be sent. Fails only with BELAY_ERROR_CANCELLED. */
gboolean share_begin(Share *share, GError **error);
/* Follows each share_begin() that succeeded. `failure` is a cleared one after a reply, and
 * `attempt` counts from 1. */
void share_end(Share *share, const Failure *failure, int attempt);

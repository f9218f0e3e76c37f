/* Sessions share the machine: only so many checks, and extra runs of them, are under way at once.
 */
#pragma once
#include "core/agent/actor.h"
#include "core/base/slots.h"

/* [machine] max_checks, max_requests. */
extern const SettingSpec machine_settings[];

/* Waits for a slot, keeping the view as a running check would. With `sets_status` a wait shows as
 * the status "queued", and the caller sets the next. Fails only with BELAY_ERROR_CANCELLED. Hold a
 * slot for nothing but a run, or sessions could wait for each other for good. */
Slot *check_slot_take(Actor *actor, gboolean sets_status, Cancel *cancel, GError **error);

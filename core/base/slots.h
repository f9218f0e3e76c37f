/* Limits how many of a kind of work run at once, among all belays with one state folder. Slots are
 * handed out in the order of asking. The kernel frees that of a process that dies. Any thread. */
#pragma once
#include "core/base/cancel.h"

typedef struct Slot Slot;

/* One of the `limit` slots of the pool `name`, not yet held. A limit of 0 is none, and so is a pool
 * whose folder cannot be written. */
Slot *slot_new(const char *name, gint64 limit);
void slot_free(Slot *slot); /* Gives up the slot, or the place in the queue. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Slot, slot_free)

/* Returns whether the slot is held: FALSE after `timeout_ms` (-1: never), or once `cancel` is
 * raised. The next call goes on from the same place in the queue. */
gboolean slot_wait(Slot *slot, gint64 timeout_ms, const Cancel *cancel);

/* The pool's folder, for what else its users share. It is made with the first slot. */
char *slots_folder(const char *name);

/* Tells a person who is away that a session needs them, or has ended. */
#pragma once
#include "core/agent/actor.h"

/* [notify] command */
extern const SettingSpec notify_settings[];

typedef struct Notifier Notifier;

/* `wake` is called, from another thread, whenever a command has ended. */
Notifier *notifier_new(Agent *agent, void (*wake)(gpointer data), gpointer data);
/* Waits for the commands that run. Call it without the session's lock. */
void notifier_free(Notifier *notifier);

/* These need the session's lock. The user's command gets `event` on its stdin. It runs beside the
 * session, so it may itself ask the session something. Commands run one after another. */
void notifier_tell(Notifier *notifier, const cJSON *event);
gboolean notifier_is_busy(const Notifier *notifier);

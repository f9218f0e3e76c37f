/* Which model an actor speaks to, and the wait for its reply. */
#pragma once
#include "core/agent/actor.h"

/* With a `script`, every model follows that: see model_open_script(). It must outlive this. */
Models *models_new(const cJSON *script);
void models_free(Models *models);
/* Ends the waits before failed requests are sent again, if there are any. */
void models_retry_now(Models *models);

/* The person's own choice, which holds from the next step; NULL while there is none. */
const char *models_chosen(const Models *models);
gboolean models_set_chosen(Agent *agent, const char *name, GError **error);

/* Opens the model that the card, the attempt, the mode and the role call for, if it is not open. */
gboolean models_choose(Actor *actor, GError **error);
/* The same, and makes it ready for a request; the trace says why it was chosen. */
gboolean models_prepare(Actor *actor, GError **error);
/* Journals the model again if its window is no longer the one that was journalled. */
void models_log_window(Actor *actor);

/* Waits without the session's lock or the view. With `streams`, the reply's text
 * goes to the clients as it comes. */
ModelReply *models_complete(Actor *actor, Model *model, const ModelRequest *request,
                            gboolean streams, GError **error);
/* The model that settings name for summaries, ready for use; NULL for the actor's own. */
Model *models_open_for_summary(Actor *actor);

void models_set_usage(cJSON *event, const Usage *usage);

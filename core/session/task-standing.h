/* How a task stands, by the journal alone. A `task` is a row of the plan, and a `child` the row of
 * its session in State.family. */
#pragma once
#include "core/journal/state.h"

const cJSON *task_child(const State *state, const cJSON *task); /* NULL while it has none. */
/* The seq up to which its session has been sent the user's messages. */
gint64 task_last_heard(const cJSON *task, const cJSON *child);
gboolean task_user_wrote_after(const State *state, gint64 seq);
/* Whether an agent can work on it now. A blocked one is ready again after a message. */
gboolean task_is_ready(const State *state, const cJSON *task);
/* Whether its task is met, gone or the user's, so that the session is no longer needed. */
gboolean task_child_is_moot(const State *state, const cJSON *child);

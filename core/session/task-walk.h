/* Working by task: belay walks the plan's graph, and gives each ready task to a session of its own.
 *
 * A task's session checks its own work. Then it catches up with this one's view, mends any conflict
 * and checks again, until it has passed on exactly what it would leave here. Only then does it
 * join. All that a later turn needs to go on is in the plan and in State.family. */
#pragma once
#include "core/session/options.h"

/* Journals whether the session works by task, unless that is no news. */
void task_walk_choose(Agent *agent, gboolean on);
/* The same on opening, by the option, else the session's earlier choice, else the setting. */
void task_walk_settle(Agent *agent);

/* Whether the session works by task, and a walk would find something to do. */
gboolean task_walk_has_work(const Agent *agent);
/* Whether it works by task and some task waits for a person, so that no attempt of the lead's at
 * the user's checks is called for. */
gboolean task_walk_is_stuck(const State *state);

/* Works until no task is ready. `take_messages` joins what the user writes meanwhile to the lead's
 * conversation. Fails with what ended the turn, or else with what stopped a task short of a
 * verdict, such as the budget or the provider. For the lead's thread, with the view. */
gboolean task_walk(Agent *agent, const SessionOptions *options, void (*take_messages)(Agent *agent),
                   GError **error);

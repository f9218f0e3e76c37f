/* The other sessions of a project, once an accept has changed the files that they were checked on.
 */
#pragma once
#include "core/agent/actor.h"

/* [landing] recheck_hours, send_back */
extern const SettingSpec landing_settings[];

/* The ids of the recent sessions, but `except` (may be NULL), that ended well and still have a
 * change pending; at most `max`, the latest first. */
GPtrArray *others_waiting(const Project *project, const Settings *settings, const char *except,
                          guint max);
/* If there are any, has them checked again by a `belay verify --stale` that outlives this belay.
 * That gives each its own settings and model. Needs the view. */
void others_check_again(Agent *agent, GString *said);

/* Whether a session's last turn ran on a screen or detached. One that `belay run` ran in the
 * foreground belongs to a script, and starts no turn by itself. */
void others_note_turn(Agent *agent, gboolean goes_on_by_itself);
gboolean others_goes_on_by_itself(const Project *project, const char *session);

/* What the model is told of a `failure` that came with the user's files. */
char *others_reason(const char *failure);
/* Such a message may wait for the session's next turn, and go out of date meanwhile. */
gboolean others_reason_waits(const State *state);
void others_withdraw_reason(Agent *agent);

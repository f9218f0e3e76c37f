/* The pages that belay makes of a session: PLAN, STATE, HANDOFF, the report and others. */
#pragma once
#include "core/agent/actor.h"
#include "core/memory/notes.h"

/* How closely a page looks at the view. */
typedef enum {
    LOOK_AT_JOURNAL, /* Needs no view. */
    LOOK_AT_FACTS,   /* For a turn, in which a step must not pay for a look at the whole view. */
    LOOK_AT_VIEW,
} Look;

/* Sets "text" and the other fields that the request "show" returns for the page `what`. `change`
 * gets what the page is about: what is pending, else what was accepted; or NULL. */
gboolean pages_show(Agent *agent, const char *what, Look look, cJSON *answer, Change **change,
                    GError **error);
/* The handoff of another session, whose layer this one has taken. Needs the view. */
char *pages_handoff(Agent *agent, const State *state, GError **error);
/* Writes PLAN.md, STATE.md and HANDOFF.md in the session's folder, if anything has changed. */
void pages_write(Agent *agent, Look look);

/* As pages_show() answers, for a session that has no server to ask: from the journal alone. */
cJSON *pages_show_unopened(const Project *project, const Settings *settings, const char *session,
                           const char *what, GError **error);

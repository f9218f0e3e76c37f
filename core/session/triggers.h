/* Notices what happens without a request: the user's edits of the real tree, and background jobs
 * that start, end or open a port. Each becomes a chore of the scheduler's. All need the session's
 * lock, and all but triggers_look() are for the listening thread. */
#pragma once
#include "core/session/scheduler.h"

typedef struct Triggers Triggers;

Triggers *triggers_new(Session *session, GMainContext *context);
void triggers_free(Triggers *triggers);

/* Finds what there is to watch. Needs the view. The tree is watched only for a screen. */
void triggers_look(Triggers *triggers);
/* Listens again to whatever has been dealt with. Call it whenever the scheduler has worked. */
void triggers_listen(Triggers *triggers, Scheduler *scheduler);

/* A review stops the jobs. They start again once the person has paused for a while after this. */
void triggers_note_request(Triggers *triggers);
/* A screen has attached, and needs the change and the meter. */
void triggers_note_screen(Triggers *triggers);
gboolean triggers_has_jobs(const Triggers *triggers);

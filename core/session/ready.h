/* The "ready" event: what a screen's header says of the session. Needs the session's lock. */
#pragma once
#include "core/session/options.h"

typedef struct Ready Ready;

Ready *ready_new(Agent *agent, const SessionOptions *options); /* Needs the view. */
void ready_free(Ready *ready);

/* Call it whenever one of the event's fields may have changed. */
void ready_send(Ready *ready);
void ready_send_if_branch_moved(Ready *ready);
void ready_send_if_hosts_changed(Ready *ready);
/* The person has set a check or declined one, so none is proposed any more. */
void ready_stop_proposing(Ready *ready);

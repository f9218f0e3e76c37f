/* What a review carries from one round to the next: the person's comments, and what they have seen.
 * Needs the session's lock. */
#pragma once
#include "core/session/comments.h"
#include "core/session/seen.h"

typedef struct Rounds Rounds;

Rounds *rounds_new(Agent *agent); /* Reads nothing until it is used. */
void rounds_free(Rounds *rounds);

Comments *rounds_comments(Rounds *rounds);
Seen *rounds_seen(Rounds *rounds);

/* Call it after each "change" event. It sends "review_state" for that change. */
void rounds_on_change(Rounds *rounds, Change *change);
/* Sends "review_state" again, if screens have been sent a change. */
void rounds_announce(Rounds *rounds);
/* A version that screens were lately sent, which the agent may have changed since; or NULL. */
const FileVersion *rounds_find_version(const Rounds *rounds, const char *path, const char *id);

/* Call it after an accept or a reject, with what was pending before it. Needs the view. */
void rounds_follow_answer(Rounds *rounds, const Change *before);
void rounds_follow_take_back(Rounds *rounds, const Change *before); /* Likewise. */

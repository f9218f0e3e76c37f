/* The pinned part of a request: instructions, the contract, facts and the project's map. Each piece
 * is capped at a share of the window, and says so when it is cut. */
#pragma once
#include "core/agent/actor.h"

Prompt *prompt_new(void);
void prompt_free(Prompt *prompt);

/* Starts reading the project for its map, so that the first request need not wait for that. */
void prompt_warm(Agent *agent);
/* The project's map, which is made now if need be, for children to borrow. Each that would make the
 * same one then does not, and all send the same bytes, which a server's cache can share. */
cJSON *prompt_lend_map(Agent *agent);
void prompt_borrow_map(Prompt *prompt,
                       const cJSON *lent); /* It may be NULL, and must outlive this. */
/* Sets the actor's `system`. Needs the view. */
void prompt_build(Actor *actor);
/* What stands for the entries before `dropped_before`: the goal word for word, plan and summary. */
char *prompt_recap(const Actor *actor, gint64 dropped_before, const GPtrArray *lasting,
                   const char *summary);

/* Compares the facts with their sources, and tells the model of any that went stale. Needs the
 * view. */
void prompt_review_facts(Agent *agent);
/* As they were last compared; NULL before that. */
const cJSON *prompt_facts(const Prompt *prompt);

/* A small model that has tools before it calls one at once, without a thought, and garbles code
 * that must go in a JSON string. Asked in a plain chat, with only the files and the task, it
 * reasons first and writes a block of code. That reply is a draft, and belay makes the calls from
 * it. */
#pragma once
#include "core/agent/actor.h"

typedef struct Draft Draft;

/* NULL unless the next reply is to be a draft. Where the tests should run first, it tells the model
 * so. Needs the view. */
Draft *draft_prepare(Actor *actor);
void draft_free(Draft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Draft, draft_free)

/* The draft, with the calls that carry it out, if belay can tell which those are. It takes a second
 * request when the first ends before its code does. Fails as model_complete() does. */
ModelReply *draft_ask(Actor *actor, Draft *draft, GError **error);
/* After `reply` is logged: tells the model if its calls carry out only some of its blocks. */
void draft_note_unplaced(Actor *actor, const Draft *draft, const ModelReply *reply);

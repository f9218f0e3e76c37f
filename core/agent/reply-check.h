/* A reply with no call ends the model's work. This keeps one that was cut off or refused, or that
 * only talks of acting, from passing for that end. */
#pragma once
#include "core/agent/actor.h"

/* After the reply is journalled: tells the model what was wrong with it, if anything. Fails with
 * BELAY_ERROR_SERVER when asking again is of no use. */
gboolean reply_check(Actor *actor, const ModelReply *reply, GError **error);
/* A call's result has told the model which call to make next. */
void reply_check_expect_call(Actor *actor);
/* A note has told it which command to run next. */
void reply_check_expect_command(Actor *actor);
/* Whether the user has ordered a change, and since then has refused nothing and got none. */
gboolean reply_check_change_is_owed(const Actor *actor);
/* A call has had the same outcome as an earlier one. */
void reply_check_note_repeat(Actor *actor);
/* Whether the next request should require a call. */
gboolean reply_check_needs_call(const Actor *actor);
/* The names of the tools that such a call should be among; NULL: all. */
const char *const *reply_check_choices(const Actor *actor);

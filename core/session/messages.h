/* The user's messages on their way into the conversation. A message is journalled as "received" at
 * once, and waits in State.inbox. It becomes a "user" event at the lead's next step, and only then
 * are the files that it names by @PATH read. All need the session's lock. */
#pragma once
#include "core/agent/actor.h"

/* A `review` holds comments on the change: it is about the work so far, and attaches no file. */
gboolean messages_receive(Agent *agent, const char *text, gboolean steering, gboolean review,
                          GError **error);
/* Takes back those whose "received" event has a seq from `first` to `last`. Returns their text. */
char *messages_withdraw(Agent *agent, gint64 first, gint64 last);
/* Sends the "queue" event. */
void messages_announce(Agent *agent);

/* Whether one waits that was sent between turns, and so is no mere steering. */
gboolean messages_open_new_work(const Agent *agent);
/* Whether there is a model, and one that can see the images which `text` names. Needs the view. */
gboolean messages_can_be_sent(Agent *agent, const char *text, GError **error);
/* Whether a message seems to ask for commits or branches. */
gboolean messages_speak_of_git(const char *text);
/* Joins all that wait to the conversation. Needs the view. */
void messages_join(Agent *agent);

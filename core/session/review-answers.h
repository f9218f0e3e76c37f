/* What the model said to each comment of a review, read from its numbered reply. */
#pragma once
#include "core/agent/conversation.h"

#define REVIEW_OPENING "My review of your change. Act on each comment, or say why not."

/* `count` texts, for the comments that were sent at the event `sent_seq`, in their order. NULL
 * unless a reply to them is a list with exactly their numbers. */
char **review_answers_find(const Conversation *conversation, gint64 sent_seq, guint count);

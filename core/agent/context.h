/* Measures an actor's requests against its model's window. */
#pragma once
#include "core/agent/actor.h"

/* Where nobody has named it, this is a guess. That will do to work by, but is no fact to show. */
gint64 context_model_window(const Actor *actor);
gboolean context_window_is_guessed(const Actor *actor);
void context_set_window(const Actor *actor, cJSON *event); /* Both of those, as its fields. */
/* How much of that a request can use, where the server also limits its bytes. */
gint64 context_window(const Actor *actor);
gint64 context_reply_room(const Actor *actor); /* The tokens that the next reply may take. */
gint64 context_limit(const Actor *actor);      /* Where it compacts, leaving room for the reply. */
gint64 context_used(const Actor *actor);
gint64 context_tokens(const Actor *actor, gsize bytes);
gsize context_bytes(const Actor *actor, gint64 tokens);
/* How many bytes of one output the model is shown. */
gsize context_room(const Actor *actor);
/* The same for the next call. The calls of a step share what a compaction can keep whole. */
gsize context_call_room(const Actor *actor);
/* The bytes that the conversation's entries may take before a compaction. */
gsize context_space(const Actor *actor);

void context_count(Actor *actor, gsize sent_bytes, const Usage *usage);
/* The server refused the request as too long. */
void context_learn_overflow(Actor *actor);

void context_send_meter(Actor *actor);
/* All that the model is sent, as text. The actor has its tools and its pinned part. */
char *context_describe(const Actor *actor);

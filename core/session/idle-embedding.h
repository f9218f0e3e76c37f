/* Embeds the project's journal for recall while a session is between turns, on a thread that ends
 * when nothing is left. A turn that begins stops it. */
#pragma once
#include "core/agent/actor.h"

typedef struct IdleEmbedding IdleEmbedding;

/* `wake` is called, from that thread, when it ends. */
IdleEmbedding *idle_embedding_new(Agent *agent, void (*wake)(gpointer data), gpointer data);
/* Stops it. Call it without the session's lock. */
void idle_embedding_free(IdleEmbedding *embedding);

/* These need the session's lock. Call the first whenever a turn may have begun or ended. */
void idle_embedding_poll(IdleEmbedding *embedding, gboolean is_idle);
gboolean idle_embedding_is_busy(const IdleEmbedding *embedding);

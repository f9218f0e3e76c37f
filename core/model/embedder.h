/* The model that [model] embedding names, behind OpenAI's /embeddings or in a llama-server of
 * belay's own. One thread at a time for each Embedder. */
#pragma once
#include "core/base/cancel.h"
#include "core/base/settings.h"

typedef struct Embedder Embedder;

gboolean embedder_is_set_up(const Settings *settings);
/* Touches no network. `settings` must outlive it. Fails with BELAY_ERROR_USAGE. */
Embedder *embedder_open(const Settings *settings, GError **error);
void embedder_free(Embedder *embedder); /* Stops the server that it started. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Embedder, embedder_free)

const char *embedder_name(const Embedder *embedder); /* Without its provider. */
guint embedder_batch_size(const Embedder *embedder); /* How many texts to send at once. */

/* A GArray of floats for each text, in order, and all of one length. No text may be blank. One that
 * the server refuses is shortened until it is taken; if it never is, its vector is all zeros.
 * `timeout_ms` is for each request. */
GPtrArray *embedder_embed(Embedder *embedder, const char *const *texts, guint count,
                          gint64 timeout_ms, Cancel *cancel, GError **error);

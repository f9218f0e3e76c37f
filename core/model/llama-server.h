/* The embedded llama-server: on loopback, behind a key of its own, and dead when belay is. Models
 * of the same file share one. Any thread. */
#pragma once
#include "core/base/json.h"
#include "core/model/local-models.h"

typedef struct Llama Llama;

/* Whether the program is there, and the model too, or consent to its download. */
gboolean llama_can_start(const Settings *settings, const LocalModel *model, GError **error);
/* After that: downloads the model if need be, and returns once the server is ready. */
Llama *llama_start(const Settings *settings, const LocalModel *model, gint64 window,
                   const ModelListener *listener, Cancel *cancel, GError **error);
void llama_release(Llama *llama); /* The last user's release stops it. */

gboolean llama_is_running(Llama *llama);
const char *llama_url(const Llama *llama);
const char *llama_key(const Llama *llama);

/* How a process that this one starts can use the chat servers of this one, keys included. There,
 * llama_start() then gives those for as long as they run, and loads no model a second time. */
cJSON *llama_lend(void);
void llama_borrow(const cJSON *loans); /* May be NULL. */

/* A model behind a server. One thread at a time for each Model; each keeps its own connection. */
#pragma once
#include "core/base/cancel.h"
#include "core/base/settings.h"
#include "core/model/info.h"
#include "core/model/listener.h"
#include "core/model/request.h"

/* [model] provider, name, base_url, context_window, ...; [provider NAME]; [model NAME]. */
extern const SettingSpec model_settings[];

typedef struct Model Model;

/* Whether the settings and the environment say enough for model_open(). */
gboolean model_is_set_up(const Settings *settings);
/* `name` NULL: the settings' model. PROVIDER:NAME is a model of another provider.
 * Copies what it needs, and touches no network. */
Model *model_open(const Settings *settings, const char *name, GError **error);
/* Plays an array of {"text", "reasoning", "calls": [{"name", "arguments": {}}], "pause_ms"},
 * one a request, streamed at a readable pace. For `belay demo`. */
Model *model_open_script(const cJSON *script);
void model_free(Model *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Model, model_free)

const ModelInfo *model_info(const Model *model);
/* Once for each Model: starts a local server, and asks the server for what settings left unknown.
 * A server that does not tell is no error. */
gboolean model_prepare(Model *model, const ModelListener *listener, Cancel *cancel, GError **error);

/* Only the asking: starts and downloads nothing, and cannot fail. */
void model_describe(Model *model, Cancel *cancel);

/* Retries what is worth retrying. Fails with BELAY_ERROR_CANCELLED, BELAY_ERROR_SERVER, or
 * BELAY_ERROR_OVERFLOW, after which model_info() has the real window if the server named it. */
ModelReply *model_complete(Model *model, const ModelRequest *request, const ModelListener *listener,
                           Cancel *cancel, GError **error);

/* The provider's models, each a ModelInfo. It runs a key command and asks the server. */
GPtrArray *model_list(const Settings *settings, Cancel *cancel, GError **error);
/* Sets the provider, the name, the window and, if they are known, the prices. */
void model_info_fill_row(const ModelInfo *info, cJSON *row);
/* The values of every model key that belay can see without running a command, for masking. */
GPtrArray *model_keys(const Settings *settings);

typedef struct {
    gint64 window;
    gboolean tools, vision;
} ModelNeeds;

/* Opens `wanted` (NULL: the settings' model) if it meets the needs, else the cheapest configured
 * model that does. `why` is a sentence for the trace. */
Model *model_route(const Settings *settings, const char *wanted, const ModelNeeds *needs,
                   Cancel *cancel, char **why, GError **error);

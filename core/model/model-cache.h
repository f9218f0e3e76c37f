/* What belay keeps about models in its state folder. Losing it costs only a request. Any thread. */
#pragma once
#include "core/base/cancel.h"
#include "core/base/json.h"
#include "core/model/preset.h"

/* A window that an overflow showed, for a week; else 0. */
gint64 model_cache_window(const char *base_url, const char *model);
gboolean model_cache_window_save(const char *base_url, const char *model, gint64 window,
                                 GError **error);
gboolean model_cache_windows_forget(GError **error);

/* The model's entry in the public catalogue, as last fetched; or NULL. `preset` may be NULL. */
cJSON *model_cache_description(const Preset *preset, const char *model);
/* Fetches that catalogue from [model] catalogue_url. Returns how many models it kept, or -1. */
int model_cache_refresh(const Settings *settings, Cancel *cancel, GError **error);

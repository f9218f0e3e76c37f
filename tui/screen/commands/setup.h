/* The first screen: a provider, then its key, then a model; or the demo. Each step adds to
 * parts->dialog.chosen, which the background tasks are given. */
#pragma once
#include "tui/screen/parts/parts.h"

gboolean setup_is_needed(const Settings *settings);
/* For a screen that gets no agent: helps to set up a model. */
void setup_begin(AppParts *parts);
void setup_choose_provider(AppParts *parts);
/* One row of a list of models. */
Styled *command_model_row(const cJSON *model);

/* Asks the server of `settings`, and sets "models" in the task's data. */
gboolean setup_list_models(const BackgroundTask *task, const Settings *settings, GError **error);

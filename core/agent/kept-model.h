/* The model that a session was given by options or on screen, which it keeps when it is resumed. */
#pragma once
#include "core/base/project.h"
#include "core/base/settings.h"

/* The keys under [model] that are kept. Ends with NULL. */
extern const char *const kept_model_keys[];

/* `chosen` is the model that the person changed to; or NULL. */
gboolean kept_model_save(const Project *project, const char *session, const Settings *settings,
                         const char *chosen, GError **error);
/* As settings, which are empty for a session that was given none. */
Settings *kept_model_load(const Project *project, const char *session, GError **error);

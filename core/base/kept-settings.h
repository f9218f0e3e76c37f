/* Settings that belay keeps for itself, in a file that also holds the version of its format. One
 * without a version has the first. A newer one is refused, and left as it is. */
#pragma once
#include "core/base/settings.h"

/* They count as options. A missing file has none. */
Settings *kept_settings_load(const char *path, GError **error);
/* `text` is that of a settings file. */
gboolean kept_settings_save(const char *path, const char *text, GError **error);

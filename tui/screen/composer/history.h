/* What the user has sent in this project, kept across sessions. Both are background tasks. */
#pragma once
#include "tui/screen/parts/background.h"

gboolean history_load(const BackgroundTask *task,
                      GError **error); /* Gives "entries", oldest first. */
gboolean history_append(const BackgroundTask *task, GError **error); /* Takes "text". */

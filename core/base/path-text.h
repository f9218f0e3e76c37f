/* Paths as text: nothing here looks at a file. The root of relative paths is "", where GLib's
 * functions have ".". A result that is not const is the caller's to g_free(). */
#pragma once
#include <glib.h>

char *path_join(const char *folder, const char *name);
char *path_parent(const char *path);
const char *path_name(const char *path); /* What follows the last slash; all, if it has none. */
gboolean path_within(const char *path, const char *folder); /* The folder itself counts. */

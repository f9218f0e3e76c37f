/* Where belay's own files are. Every result is the caller's to g_free(). */
#pragma once
#include <glib.h>

char *paths_config(const char *name); /* $XDG_CONFIG_HOME/belay/NAME */
char *paths_state(const char *name);  /* $XDG_STATE_HOME/belay/NAME */

/* What ships with belay, installed or not. `name` is the path in the source tree for data
 * ("themes/dark"), and the path in the build tree for what was compiled ("belay-runner"). */
char *paths_data(const char *name);
char *paths_libexec(const char *name);

/* With a leading ~/ as the home folder; any other path as it is. */
char *paths_expand_home(const char *path);

/* Makes a folder and its parents with mode 0700. */
gboolean paths_make_folder(const char *path, GError **error);
/* Writes a file in place, with no sync; a new one gets mode 0600. GLib's own way to do so leaves
 * the end of a longer file standing, up to 2.78. */
gboolean paths_write(const char *path, const char *text, GError **error);
/* Removes a file or a folder with all in it, closed folders too. Follows no link, and a missing
 * path is no error. The second takes a name in an open folder, and leaves errno set. */
gboolean paths_remove_tree(const char *path, GError **error);
gboolean paths_remove_at(int folder, const char *name);

/* The text of a settings file: [group] and key = value lines, and comments after # or ;. GKeyFile
 * is not used, as it keeps only the last line of a key that is repeated. */
#pragma once
#include <glib.h>

/* One line of a settings file. `key` is NULL for a heading, a comment or a blank line. */
typedef struct {
    char *text, *group, *key, *value;
} SettingsLine;

/* Of SettingsLine; empty for a missing file. An error names the line. */
GArray *settings_file_read(const char *path, GError **error);
/* Sets one key, and leaves every other line as it is. */
gboolean settings_file_write(const char *path, const char *group, const char *key,
                             const char *value, GError **error);

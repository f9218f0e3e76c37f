#include "core/base/kept-settings.h"

#include "core/base/error.h"
#include "core/base/text.h"

enum {
    FORMAT = 1,
};

static gboolean can_read(const Settings *kept, const char *path, GError **error)
{
    return settings_count(kept, "stored", "format", FORMAT) <= FORMAT ||
           error_set(error, BELAY_ERROR_STORAGE,
                     "%s is from a newer belay. Use that one, or remove the file.", path);
}

Settings *kept_settings_load(const char *path, GError **error)
{
    g_autoptr(Settings) kept = settings_new();

    return settings_load(kept, path, ORIGIN_OPTION, error) && can_read(kept, path, error)
               ? g_steal_pointer(&kept)
               : NULL;
}

gboolean kept_settings_save(const char *path, const char *text, GError **error)
{
    g_autoptr(Settings) old = settings_new();
    g_autofree char *whole = g_strdup_printf("[stored]\nformat = %d\n%s", FORMAT, text);
    g_autofree char *stored = text_load(path, NULL);

    if (g_strcmp0(stored, whole) == 0)
        return TRUE;
    settings_load(old, path, ORIGIN_OPTION, NULL); /* One that is damaged may be replaced. */
    return can_read(old, path, error) &&
           g_file_set_contents_full(
               path, whole, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING,
               0600, error);
}

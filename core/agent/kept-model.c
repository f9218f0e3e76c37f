#include "core/agent/kept-model.h"

#include "core/base/kept-settings.h"

const char *const kept_model_keys[] = { "provider", "base_url", "name", "context_window", NULL };

/* A file beside the journal, since an address may hold a password. */
static char *model_path(const Project *project, const char *session)
{
    g_autofree char *folder = project_session_dir(project, session);

    return g_build_filename(folder, "model", NULL);
}

gboolean kept_model_save(const Project *project, const char *session, const Settings *settings,
                         const char *chosen, GError **error)
{
    g_autofree char *path = model_path(project, session);
    g_autoptr(GKeyFile) file = g_key_file_new();

    for (const char *const *key = kept_model_keys; *key; key++)
        if (settings_origin(settings, "model", *key) == ORIGIN_OPTION)
            g_key_file_set_value(file, "model", *key, settings_text(settings, "model", *key, ""));
    if (chosen)
        g_key_file_set_value(file, "model", "name", chosen);
    g_autofree char *text = g_key_file_to_data(file, NULL, NULL);
    return (!*text && !g_file_test(path, G_FILE_TEST_EXISTS)) ||
           kept_settings_save(path, text, error);
}

Settings *kept_model_load(const Project *project, const char *session, GError **error)
{
    g_autofree char *path = model_path(project, session);

    return kept_settings_load(path, error);
}

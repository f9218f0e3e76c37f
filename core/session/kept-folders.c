#include "core/session/kept-folders.h"

#include "core/base/kept-settings.h"
#include "core/base/string-list.h"
#include "core/base/text.h"

typedef struct {
    GPtrArray *added, *hidden;
} KeptFolders;

static void kept_folders_clear(KeptFolders *folders)
{
    g_clear_pointer(&folders->added, g_ptr_array_unref);
    g_clear_pointer(&folders->hidden, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KeptFolders, kept_folders_clear)

/* The file has the format of the settings, with one line for each folder. */
static char *folders_path(const Agent *agent, const char *session)
{
    g_autofree char *folder = project_session_dir(agent->project, session);

    return g_build_filename(folder, "folders", NULL);
}

static void add_missing(GPtrArray *folders, char *const *more)
{
    for (; more && *more; more++)
        string_list_add_once(folders, *more);
}

static GPtrArray *read_list(const Settings *kept, const char *key)
{
    GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) list = settings_list(kept, "sandbox", key, NULL);

    add_missing(folders, list);
    return folders;
}

static gboolean load(const Agent *agent, const char *session, KeptFolders *folders, GError **error)
{
    g_autofree char *path = folders_path(agent, session);
    g_autoptr(Settings) kept = kept_settings_load(path, error);

    if (!kept)
        return FALSE;
    folders->added = read_list(kept, "read_only");
    folders->hidden = read_list(kept, "hidden");
    return TRUE;
}

static gboolean save(const Agent *agent, const char *session, const KeptFolders *folders,
                     GError **error)
{
    g_autofree char *path = folders_path(agent, session);
    g_autoptr(GString) text = g_string_new("[sandbox]\n");

    for (guint i = 0; i < folders->added->len; i++)
        g_string_append_printf(text, "read_only = %s\n", (const char *)folders->added->pdata[i]);
    for (guint i = 0; i < folders->hidden->len; i++)
        g_string_append_printf(text, "hidden = %s\n", (const char *)folders->hidden->pdata[i]);
    return (!folders->added->len && !folders->hidden->len) ||
           kept_settings_save(path, text->str, error);
}

Settings *kept_folders_apply(const Agent *agent, const char *session, GPtrArray *warnings,
                             GError **error)
{
    g_auto(KeptFolders) folders = { 0 };
    g_auto(GStrv) set = settings_list(agent->settings, "sandbox", "read_only", NULL);
    g_autofree char *joined = g_strjoinv(";", set);
    g_autoptr(GString) all = g_string_new(joined);

    if (!load(agent, session, &folders, error))
        return NULL;
    for (guint i = 0; i < folders.added->len; i++) {
        const char *folder = folders.added->pdata[i];

        if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
            g_ptr_array_add(
                warnings,
                g_strdup_printf("%s, which --add-dir gave this session, is gone.", folder));
        else if (!g_strv_contains((const char *const *)set, folder))
            g_string_append_printf(all, ";%s", folder);
    }
    Settings *settings = settings_copy(agent->settings);
    settings_set(settings, "sandbox", "read_only", all->str, ORIGIN_OPTION, "--add-dir");
    if (folders.hidden->len) {
        g_auto(GStrv) others = settings_list(settings, "sandbox", "hidden", NULL);

        add_missing(folders.hidden, others);
        g_autofree char *hidden = text_join(folders.hidden, ";");
        settings_set(settings, "sandbox", "hidden", hidden, ORIGIN_OPTION, "--card");
    }
    return settings;
}

gboolean kept_folders_save(const Agent *agent, const char *from, const char *to, char *const *given,
                           GError **error)
{
    g_auto(KeptFolders) folders = { 0 };

    if (!load(agent, from, &folders, error))
        return FALSE;
    guint count = folders.added->len;

    add_missing(folders.added, given);
    return (folders.added->len == count && g_str_equal(from, to)) ||
           save(agent, to, &folders, error);
}

gboolean kept_folders_hide(const Agent *agent, const char *task, GError **error)
{
    g_auto(KeptFolders) folders = { 0 };

    if (!load(agent, task, &folders, error))
        return FALSE;
    card_list_hidden(agent->state->card, folders.hidden);
    return save(agent, task, &folders, error);
}

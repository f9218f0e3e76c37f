#include "core/session/install.h"

#include "core/base/text.h"
#include "core/workspace/install.h"
#include "core/workspace/manifest.h"

GPtrArray *install_list_due(Agent *agent, GError **error)
{
    locks_begin_wait(agent->locks, WAIT_FOR_DISK);
    g_autoptr(GPtrArray) installs = workspace_installs(agent->ws, error);
    locks_end_wait(agent->locks, WAIT_FOR_DISK);
    GPtrArray *lines = installs ? g_ptr_array_new_with_free_func(g_free) : NULL;

    for (guint i = 0; installs && i < installs->len; i++) {
        const Install *install = installs->pdata[i];
        g_autofree char *path = g_strconcat("./", install->folder, NULL);
        g_autofree char *quoted = g_shell_quote(path);
        if (!install->waits)
            g_ptr_array_add(lines, *install->folder
                                       ? g_strdup_printf("cd %s && %s", quoted, install->command)
                                       : g_strdup(install->command));
    }
    return lines;
}

gboolean install_offer(Agent *agent, const GPtrArray *accepted, GString *said, cJSON *done)
{
    gboolean has_manifest = FALSE;

    for (guint i = 0; i < accepted->len; i++)
        has_manifest |= ecosystem_of_file(accepted->pdata[i]) != NULL;
    /* Finding them reads every package, which is too slow for each hunk. */
    if (!has_manifest && workspace_has_pending(agent->ws))
        return FALSE;
    g_autoptr(GPtrArray) lines = install_list_due(agent, NULL);
    if (!lines || !lines->len)
        return FALSE;
    g_autofree char *list = text_join(lines, "` and `");
    g_string_append_printf(said, "%sYour files need `%s`, which `belay accept --install` runs.",
                           said->len ? " " : "", list);
    if (done)
        json_set_strings(done, "installs", lines);
    return TRUE;
}

#include "core/session/install.h"

#include "core/workspace/manifest.h"

GPtrArray *install_list_due(Agent *agent, GError **error)
{
    locks_begin_wait(agent->locks, WAIT_FOR_DISK);
    GPtrArray *installs = workspace_installs(agent->ws, error);
    locks_end_wait(agent->locks, WAIT_FOR_DISK);

    for (guint i = installs ? installs->len : 0; i-- > 0;)
        if (((Install *)installs->pdata[i])->waits)
            g_ptr_array_remove_index(installs, i);
    return installs;
}

cJSON *install_describe(const Install *install)
{
    g_autofree char *path = g_strconcat("./", install->folder, NULL);
    g_autofree char *quoted = g_shell_quote(path);
    cJSON *json = cJSON_CreateObject();

    if (*install->folder)
        json_set_printf(json, "command", "cd %s && %s", quoted, install->command);
    else
        json_set_string(json, "command", install->command);
    json_set_string(json, "packages", install->packages);
    return json;
}

gboolean install_offer(Agent *agent, const GPtrArray *accepted, GString *said, cJSON *done)
{
    gboolean has_manifest = FALSE;

    for (guint i = 0; i < accepted->len; i++)
        has_manifest |= ecosystem_of_file(accepted->pdata[i]) != NULL;
    /* Finding the installs that are due reads every package, which is too slow to do after each
     * hunk. */
    if (!has_manifest && workspace_has_pending(agent->ws))
        return FALSE;
    g_autoptr(GPtrArray) due = install_list_due(agent, NULL);
    g_autoptr(cJSON) list = cJSON_CreateArray();
    if (!due || !due->len)
        return FALSE;
    for (guint i = 0; i < due->len; i++) {
        cJSON *install = install_describe(due->pdata[i]);
        g_string_append_printf(said, "%sYour files need `%s`. %s", said->len ? " " : "",
                               json_string(install, "command", ""),
                               json_string(install, "packages", ""));
        cJSON_AddItemToArray(list, install);
    }
    if (done)
        json_set_take(done, "installs", g_steal_pointer(&list));
    else
        g_string_append(said, " `belay accept --install` runs that.");
    return TRUE;
}

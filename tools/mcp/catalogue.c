#include "tools/mcp/catalogue.h"

#include <unistd.h>

#include "core/base/paths.h"

enum {
    FORMAT = 1,
    KEPT_SECONDS = 24 * 60 * 60,
};

static char *path_for(const McpConfig *config)
{
    g_autofree char *fingerprint = mcp_config_fingerprint(config);
    g_autofree char *name = g_strdup_printf("mcp/%.32s.json", fingerprint);

    return paths_state(name);
}

cJSON *mcp_catalogue_load(const McpConfig *config)
{
    g_autofree char *path = path_for(config);
    g_autoptr(cJSON) saved = json_load(path, NULL);
    gint64 seconds = MIN(json_int(saved, "seconds", KEPT_SECONDS), KEPT_SECONDS);

    return json_int(saved, "format", 0) == FORMAT &&
                   time(NULL) - json_int(saved, "saved", 0) < seconds
               ? g_steal_pointer(&saved)
               : NULL;
}

/* Such a file is left alone, and the server is then started for each session. */
static gboolean is_newer(const char *path)
{
    g_autoptr(cJSON) saved = json_load(path, NULL);

    return json_int(saved, "format", 0) > FORMAT;
}

void mcp_catalogue_save(const McpConfig *config, const cJSON *catalogue)
{
    g_autofree char *path = path_for(config), *folder = g_path_get_dirname(path);
    g_autoptr(cJSON) saved = cJSON_Duplicate(catalogue, TRUE);

    json_set_number(saved, "format", FORMAT);
    json_set_number(saved, "saved", (double)time(NULL));
    g_autofree char *text = json_print(saved);
    if (!is_newer(path) && paths_make_folder(folder, NULL))
        g_file_set_contents(path, text, -1, NULL);
}

void mcp_catalogue_forget(const McpConfig *config)
{
    g_autofree char *path = path_for(config);

    if (!is_newer(path))
        unlink(path);
}

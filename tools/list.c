/* list_directory: the names in one folder of the view. */
#include "core/base/text.h"
#include "tools/files.h"

static gboolean list_target(Call *call, const FileTarget *target, GError **error)
{
    g_autoptr(GPtrArray) names = workspace_list(call->env->workspace, target->given, error);

    if (!names)
        return FALSE;
    g_autofree char *list = text_join(names, "\n");
    g_autofree char *valid = g_utf8_make_valid(list, -1);
    g_string_append(call->text, names->len ? valid : "[The folder is empty.]");
    json_set_printf(call->result, "summary", "%u %s", names->len,
                    names->len == 1 ? "entry" : "entries");
    return TRUE;
}

static gboolean list_run(Call *call, GError **error)
{
    return files_run(call, list_target, error);
}

const Tool tool_list = {
    .name = "list_directory",
    .description = "List a folder.",
    .schema = "{\"type\":\"object\",\"properties\":{\"path\":{\"type\":\"string\"}}}",
    .effect = TOOL_READS,
    .subject = "path",
    .run = list_run,
};

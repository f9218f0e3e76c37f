#include "core/plan/outputs.h"

#include "core/base/text.h"

static gboolean looks_like_a_path(const char *output)
{
    return !strpbrk(output, " \t\n:()*?<>{") &&
           g_regex_match_simple("/|\\.[A-Za-z]|^[A-Z]\\w*file$|^(README|LICENSE|CHANGELOG)$",
                                output, 0, 0);
}

static gboolean is_absent(Workspace *ws, const char *path)
{
    g_autofree char *resolved = workspace_resolve(ws, path, NULL);

    /* belay cannot tell outside the project, and a build's output may be made by the check alone.
     */
    return resolved && !g_path_is_absolute(resolved) && !workspace_knows(ws, resolved) &&
           !workspace_is_product(ws, resolved);
}

char *outputs_find_missing(cJSON *task, const Project *project, Workspace *ws)
{
    g_auto(GStrv) outputs = json_strv(task, "outputs");
    g_autoptr(GPtrArray) missing = g_ptr_array_new();

    for (char **output = outputs; *output; output++) {
        g_autofree char *from_root = g_canonicalize_filename(*output, project->root);

        if (looks_like_a_path(*output) && is_absent(ws, *output) && is_absent(ws, from_root))
            g_ptr_array_add(missing, *output);
    }
    cJSON_DeleteItemFromObjectCaseSensitive(task, "missing");
    if (missing->len == 0)
        return NULL;
    json_set_strings(task, "missing", missing);
    return text_join(missing, ", ");
}

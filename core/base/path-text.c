#include "core/base/path-text.h"

char *path_join(const char *folder, const char *name)
{
    return *folder ? g_strconcat(folder, "/", name, NULL) : g_strdup(name);
}

char *path_parent(const char *path)
{
    const char *slash = strrchr(path, '/');

    return g_strndup(path, slash ? slash - path : 0);
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

gboolean path_within(const char *path, const char *folder)
{
    gsize length = strlen(folder);

    return !length || (strncmp(path, folder, length) == 0 &&
                       (!path[length] || path[length] == '/' || folder[length - 1] == '/'));
}

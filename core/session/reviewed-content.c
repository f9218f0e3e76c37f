#include "core/session/reviewed-content.h"

#include <sys/stat.h>

#include "core/base/paths.h"

enum {
    MAX_BYTES = 4 << 20
};

static char *path_of(const Agent *agent, const char *name)
{
    return g_build_filename(agent->folder, "reviewed", name, NULL);
}

static GBytes *read_plain(const char *path)
{
    struct stat st;
    char *bytes;
    gsize length;

    if (lstat(path, &st) < 0 || !S_ISREG(st.st_mode) || st.st_size > MAX_BYTES ||
        !g_file_get_contents(path, &bytes, &length, NULL))
        return NULL;
    return g_bytes_new_take(bytes, length);
}

char *reviewed_content_name(GBytes *content)
{
    return content ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA1, content) : g_strdup("");
}

char *reviewed_content_keep(const Agent *agent, GBytes *content)
{
    if (!content || g_bytes_get_size(content) > MAX_BYTES)
        return NULL;
    g_autofree char *name = reviewed_content_name(content);
    g_autofree char *folder = path_of(agent, NULL), *path = path_of(agent, name);
    gsize size = g_bytes_get_size(content);

    /* It is not synced, since loading finds out whether it is whole. */
    if (!paths_make_folder(folder, NULL) ||
        !g_file_set_contents_full(path, size ? g_bytes_get_data(content, NULL) : "", (gssize)size,
                                  G_FILE_SET_CONTENTS_NONE, 0600, NULL))
        return NULL;
    return g_steal_pointer(&name);
}

GBytes *reviewed_content_load(const Agent *agent, const char *name)
{
    g_autofree char *path = name ? path_of(agent, name) : NULL;
    g_autoptr(GBytes) content = path ? read_plain(path) : NULL;
    g_autofree char *actual = reviewed_content_name(content);

    return g_strcmp0(actual, name) == 0 ? g_steal_pointer(&content) : NULL;
}

void reviewed_content_drop_all(const Agent *agent)
{
    g_autofree char *folder = path_of(agent, NULL);

    paths_remove_tree(folder, NULL);
}

GBytes *reviewed_content_of_user(const Agent *agent, const char *path)
{
    g_autofree char *absolute = g_build_filename(agent->project->root, path, NULL);

    return read_plain(absolute);
}

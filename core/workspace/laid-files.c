#include "core/workspace/laid-files.h"

static void laid_file_free(gpointer data)
{
    LaidFile *file = data;

    g_clear_pointer(&file->content, g_bytes_unref);
    g_free(file);
}

LaidFiles *laid_files_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, laid_file_free);
}

void laid_files_set(LaidFiles *files, const char *path, GBytes *content, guint mode)
{
    LaidFile file = { content ? g_bytes_ref(content) : NULL, mode };

    g_hash_table_insert(files, g_strdup(path), g_memdup2(&file, sizeof file));
}

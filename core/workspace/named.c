/* Reads the real files that a command or a file tool names, before it runs.
 *
 * A file's base is normally read after the command that changed it. If the user saved the file
 * meanwhile, that version is gone, and with no base the two edits can only be a conflict. Reading
 * the whole tree first would be too slow, but most commands name the few files that they edit. */
#include "core/workspace/private.h"

#define SEPARATORS " \t\n'\"`;|&<>()=,"

enum {
    MAX_WORDS = 256,
    MAX_FILES = 64,
    MAX_FILE_BYTES = 256 << 10,
};

typedef struct {
    GBytes *content;
    guint32 mode;
} FileContent;

static void named_file_free(gpointer data)
{
    g_bytes_unref(((FileContent *)data)->content);
    g_free(data);
}

void named_read_file(Workspace *ws, const char *path)
{
    int root = ws->layers[0]->real;
    struct stat st;

    if (!ws->named)
        ws->named = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, named_file_free);
    if (g_hash_table_contains(ws->entries, path) || g_hash_table_contains(ws->named, path) ||
        !tree_stat(root, path, &st) || !S_ISREG(st.st_mode) || st.st_size > MAX_FILE_BYTES)
        return;
    g_auto(Fd) fd = tree_open(root, path);
    g_autoptr(GBytes) content = tree_read(fd, MAX_FILE_BYTES);
    if (!content || fstat(fd, &st) < 0 || tree_changed_since(&st, ws->fence_ns))
        return;
    FileContent file = { g_steal_pointer(&content), version_unread(&st).mode };
    g_hash_table_insert(ws->named, g_strdup(path), g_memdup2(&file, sizeof file));
}

static void read_word(Workspace *ws, const char *folder, const char *word)
{
    g_autofree char *path = g_canonicalize_filename(word, folder);
    g_autofree char *root = g_build_filename(ws->project->root, "/", NULL);

    if (g_str_has_prefix(path, root) && (!ws->named || g_hash_table_size(ws->named) < MAX_FILES))
        named_read_file(ws, path + strlen(root));
}

void named_read(Workspace *ws, const Command *command)
{
    g_autofree char *folder = g_strdup(command->folder ? command->folder : ws->project->start);
    const char *at = command->text;
    gboolean follows_cd = FALSE;

    for (guint count = 0; *(at += strspn(at, SEPARATORS)) && count < MAX_WORDS; count++) {
        g_autofree char *word = g_strndup(at, strcspn(at, SEPARATORS));
        /* Quotes may hold one name with spaces in it, or a script with many names. */
        gboolean is_quoted = at > command->text && strchr("'\"", at[-1]);
        g_autofree char *quoted = is_quoted ? g_strndup(at, strcspn(at, "'\"\n")) : NULL;

        if (follows_cd) {
            g_autofree char *before = folder;
            folder = g_canonicalize_filename(quoted ? quoted : word, before);
        } else {
            read_word(ws, folder, word);
            if (quoted)
                read_word(ws, folder, quoted);
        }
        follows_cd = g_str_equal(word, "cd");
        at += strlen(word);
    }
}

gboolean named_has(const Workspace *ws, const char *path)
{
    return ws->named && g_hash_table_contains(ws->named, path);
}

gboolean named_find(Workspace *ws, const char *path, Version *version)
{
    const FileContent *file = ws->named ? g_hash_table_lookup(ws->named, path) : NULL;

    return file && store_add(&ws->store, file->content, file->mode, version, NULL);
}

#include "core/policy/script-files.h"

#include <sys/stat.h>

struct ScriptFiles {
    const Project *project;
    Workspace *workspace;
    gboolean on_host;
    GHashTable *written; /* A path to its text, or to NULL where that is not known. */
    gboolean edited;
};

ScriptFiles *script_files_new(const Project *project, Workspace *workspace, gboolean on_host)
{
    ScriptFiles *files = g_new(ScriptFiles, 1);

    *files =
        (ScriptFiles){ .project = project,
                       .workspace = workspace,
                       .on_host = on_host,
                       .written = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free) };
    return files;
}

void script_files_free(ScriptFiles *files)
{
    g_hash_table_unref(files->written);
    g_free(files);
}

char *script_files_locate(const char *folder, const char *name)
{
    g_autofree char *glob = shell_resolve(folder, name);

    return glob ? glob_unescape(glob) : NULL;
}

const char *script_files_name(const ScriptFiles *files, const char *path)
{
    gsize length = strlen(files->project->root);

    if (!path || strncmp(path, files->project->root, length) != 0)
        return NULL;
    return path[length] == '/' ? path + length + 1 : path[length] ? NULL : "";
}

static GBytes *read_real(const char *path)
{
    struct stat info;
    char *content;
    gsize length;

    if (stat(path, &info) != 0 || !S_ISREG(info.st_mode) ||
        (gsize)info.st_size > SCRIPT_FILE_MAX_BYTES ||
        !g_file_get_contents(path, &content, &length, NULL))
        return NULL;
    return g_bytes_new_take(content, length);
}

static char *plain_text(GBytes *content)
{
    gsize length;
    const char *bytes = g_bytes_get_data(content, &length);

    if (length && memchr(bytes, '\0', length))
        return NULL;
    GString *text = g_string_sized_new(length);
    for (gsize i = length >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0; i < length; i++)
        if (bytes[i] != '\r')
            g_string_append_c(text, bytes[i]);
    return g_string_free(text, FALSE);
}

char *script_files_read(ScriptFiles *files, const char *path)
{
    if (script_files_is_written(files, path)) {
        files->edited = TRUE;
        return g_strdup(g_hash_table_lookup(files->written, path));
    }
    if (!script_files_name(files, path))
        return NULL;
    g_autoptr(GBytes) real = read_real(path);
    if (files->on_host)
        return real ? plain_text(real) : NULL;
    g_autoptr(GBytes) shown = workspace_read(files->workspace, path, SCRIPT_FILE_MAX_BYTES, NULL);
    files->edited |= shown && (!real || !g_bytes_equal(real, shown));
    return shown ? plain_text(shown) : NULL;
}

char *script_files_find(ScriptFiles *files, const char *folder, const char *names, gboolean upwards,
                        char **path)
{
    g_auto(GStrv) choices = g_strsplit(names, " ", -1);
    const char *inside = script_files_name(files, folder);

    for (char **name = choices; folder && *name; name++) {
        g_autofree char *candidate = g_build_filename(folder, *name, NULL);
        char *text = script_files_read(files, candidate);

        if (text) {
            *path = g_steal_pointer(&candidate);
            return text;
        }
    }
    if (!upwards || !inside || !*inside)
        return NULL;
    g_autofree char *parent = g_path_get_dirname(folder);
    return script_files_find(files, parent, names, TRUE, path);
}

/* The view's folders do for the real tree too: one that the tree lacks has no file to read. */
GPtrArray *script_files_subfolders(ScriptFiles *files, const char *folder)
{
    g_autoptr(GPtrArray) names = workspace_list(files->workspace, folder, NULL);
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; names && i < names->len; i++)
        if (g_str_has_suffix(names->pdata[i], "/"))
            g_ptr_array_add(paths, g_canonicalize_filename(names->pdata[i], folder));
    return paths;
}

static void note_written(ScriptFiles *files, const SimpleCommand *simple, const Word *target,
                         const char *text)
{
    char *path = script_files_locate(simple->folder, target->glob);

    if (path)
        g_hash_table_insert(files->written, path, g_strdup(text));
}

void script_files_note_output(ScriptFiles *files, const SimpleCommand *simple)
{
    const GPtrArray *words = simple->words;
    guint first = simple_program(simple) + 1;
    gboolean has_operands = words->len > first;

    if (simple->output_file && !simple->output_is_remote) {
        g_autofree char *text = simple->appends ? NULL : simple_output(simple);
        note_written(files, simple, simple->output_file, text);
    }
    if (simple->remote)
        return;
    /* With an option, tee may append. */
    if (has_operands && simple_is(simple, "tee"))
        note_written(files, simple, words->pdata[words->len - 1],
                     words->len == first + 1 ? simple->input : NULL);
    if (has_operands &&
        (simple_is(simple, "cp|mv|ln") ||
         (simple_is(simple, "sed") && g_str_has_prefix(words_text(words, first), "-i"))))
        note_written(files, simple, words->pdata[words->len - 1], NULL);
}

gboolean script_files_is_written(const ScriptFiles *files, const char *path)
{
    return path && g_hash_table_contains(files->written, path);
}

gboolean script_files_take_edited(ScriptFiles *files)
{
    gboolean edited = files->edited;

    files->edited = FALSE;
    return edited;
}

#include "core/bench/stage.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/sendfile.h>

#include "core/base/checkout.h"
#include "core/base/child.h"
#include "core/base/error.h"
#include "core/base/fd.h"
#include "core/base/paths.h"
#include "core/base/text.h"

static const char *const git_settings[] = {
    "core.hooksPath=/dev/null", "core.autocrlf=false",        "core.fsmonitor=false",
    "commit.gpgSign=false",     "maintenance.auto=false",     "protocol.version=2",
    "user.name=belay",          "user.email=belay@localhost",
};

GString *stage_git(const char *folder, Cancel *cancel, GError **error, ...)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    va_list args;

    g_strv_builder_add(words, "git");
    for (gsize i = 0; i < G_N_ELEMENTS(git_settings); i++)
        g_strv_builder_add_many(words, "-c", git_settings[i], NULL);
    va_start(args, error);
    for (const char *word; (word = va_arg(args, const char *));)
        g_strv_builder_add(words, word);
    va_end(args);

    g_auto(GStrv) argv = g_strv_builder_end(words);
    g_auto(GStrv) environment =
        g_environ_setenv(checkout_environment(), "GIT_TERMINAL_PROMPT", "0", TRUE);
    ChildSpec spec = { .argv = (const char *const *)argv,
                       .folder = folder,
                       .environment = (const char *const *)environment };
    g_autoptr(ChildResult) result = child_run(&spec, &(ChildRun){ .cancel = cancel }, error);
    if (!result)
        return NULL;
    if (result->code == 0)
        return g_string_new_len(result->out->str, (gssize)result->out->len);
    g_autofree char *line = text_headline(result->err->str, 300);
    error_set(error, BELAY_ERROR_FAILED, "git says: %s", line);
    return NULL;
}

GPtrArray *stage_split_take(GString *output)
{
    if (!output)
        return NULL;
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

    for (char *path = output->str; path < output->str + output->len; path += strlen(path) + 1)
        g_ptr_array_add(paths, g_strdup(path));
    g_string_free(output, TRUE);
    return paths;
}

GPtrArray *stage_files(const char *folder, Cancel *cancel, GError **error)
{
    return stage_split_take(stage_git(folder, cancel, error, "ls-files", "-z", "--cached",
                                      "--others", "--exclude-standard", NULL));
}

static gboolean ran(GString *output)
{
    if (output)
        g_string_free(output, TRUE);
    return output != NULL;
}

static gboolean init(const char *folder, Cancel *cancel, GError **error)
{
    return ran(stage_git(folder, cancel, error, "init", "-q", "-b", "main", "--template=", NULL));
}

gboolean stage_check_out(const char *folder, const char *source, const char *commit, Cancel *cancel,
                         GError **error)
{
    if (init(folder, cancel, error) &&
        ran(stage_git(folder, cancel, error, "fetch", "-q", "--depth=1", "--no-tags", "--", source,
                      commit, NULL)) &&
        ran(stage_git(folder, cancel, error, "reset", "-q", "--hard", "FETCH_HEAD", NULL)))
        return stage_remove(folder, ".git/FETCH_HEAD", error);
    g_prefix_error(error, "Cannot check out %s from %s: ", commit, source);
    return FALSE;
}

gboolean stage_commit(const char *folder, Cancel *cancel, GError **error)
{
    g_autofree char *git = g_build_filename(folder, ".git", NULL);

    return g_file_test(git, G_FILE_TEST_EXISTS) ||
           (init(folder, cancel, error) &&
            ran(stage_git(folder, cancel, error, "add", "--all", NULL)) &&
            ran(stage_git(folder, cancel, error, "commit", "-qm", "Start", "--allow-empty", NULL)));
}

static gboolean make_real_folder(const char *path, GError **error)
{
    struct stat status;

    if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return TRUE;
    unlink(path);
    return mkdir(path, 0777) == 0 ||
           error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot make the folder %s", path);
}

/* The path of `name` in `folder`, once all that leads there is real folders. */
static char *clear_way(const char *folder, const char *name, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(name, "/", -1);
    g_autoptr(GString) path = g_string_new(folder);

    if (!*name || g_path_is_absolute(name) || g_strv_contains((const char *const *)parts, "..")) {
        error_set(error, BELAY_ERROR_FAILED, "\"%s\" is not a path inside the project.", name);
        return NULL;
    }
    for (char **part = parts; *part; part++) {
        g_string_append_printf(path, "/%s", *part);
        if (part[1] && !make_real_folder(path->str, error))
            return NULL;
    }
    return g_strdup(path->str);
}

static gboolean copy_file(const char *from, const char *to, GError **error)
{
    struct stat status;
    g_auto(Fd) in = open(from, O_RDONLY | O_CLOEXEC);
    g_auto(Fd) out = -1;
    ssize_t count = -1;

    if (in >= 0 && fstat(in, &status) == 0)
        out =
            open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, status.st_mode & 0100 ? 0777 : 0666);
    while (out >= 0 && (count = sendfile(out, in, NULL, 1 << 30)) > 0)
        continue;
    if (count < 0)
        error_set_errno(error, BELAY_ERROR_FAILED, "Cannot copy %s", from);
    return count == 0;
}

static int compare_names(gconstpointer a, gconstpointer b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

static GPtrArray *all_names(const char *folder, GError **error)
{
    g_autoptr(GDir) dir = g_dir_open(folder, 0, error);
    if (!dir)
        return NULL;
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

    for (const char *name; (name = g_dir_read_name(dir));)
        g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, compare_names);
    return names;
}

static gboolean copy_entry(const char *from, const char *to, GError **error)
{
    g_autofree char *link = g_file_read_link(from, NULL);

    if (link)
        return paths_remove_tree(to, error) &&
               (symlink(link, to) == 0 ||
                error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot make the link %s", to));
    if (g_file_test(from, G_FILE_TEST_IS_REGULAR))
        return paths_remove_tree(to, error) && copy_file(from, to, error);

    g_autoptr(GPtrArray) names = all_names(from, error);
    if (!names || !make_real_folder(to, error))
        return FALSE;
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *source = g_build_filename(from, names->pdata[i], NULL);
        g_autofree char *target = g_build_filename(to, names->pdata[i], NULL);
        if (!g_str_equal(names->pdata[i], ".git") && !copy_entry(source, target, error))
            return FALSE;
    }
    return TRUE;
}

gboolean stage_copy(const char *from, const char *name, const char *to, GError **error)
{
    g_autofree char *source = g_build_filename(from, name, NULL);
    g_autofree char *target = clear_way(to, name, error);

    return target && copy_entry(source, target, error);
}

gboolean stage_copy_content(const char *from, const char *name, const char *to, GError **error)
{
    g_autofree char *source = g_build_filename(from, name, NULL);
    g_autofree char *target = clear_way(to, name, error);

    return target && copy_file(source, target, error);
}

gboolean stage_has(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    struct stat status;

    return lstat(path, &status) == 0;
}

gboolean stage_remove(const char *folder, const char *name, GError **error)
{
    g_autofree char *path = clear_way(folder, name, error);

    return path && paths_remove_tree(path, error);
}

GPtrArray *stage_names(const char *folder, GError **error)
{
    GPtrArray *names = all_names(folder, error);

    for (guint i = names ? names->len : 0; i > 0; i--)
        if (*(char *)names->pdata[i - 1] == '.')
            g_ptr_array_remove_index(names, i - 1);
    return names;
}

void stage_digest(const char *path, GChecksum *digest)
{
    if (g_file_test(path, G_FILE_TEST_IS_SYMLINK))
        return;
    g_autoptr(GPtrArray) names = all_names(path, NULL);
    g_autofree char *content = NULL;
    gsize size;

    if (g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
        g_file_get_contents(path, &content, &size, NULL))
        g_checksum_update(digest, (const guchar *)content, (gssize)size);
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *child = g_build_filename(path, names->pdata[i], NULL);
        g_checksum_update(digest, names->pdata[i], -1);
        stage_digest(child, digest);
    }
}

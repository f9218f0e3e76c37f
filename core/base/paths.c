#include "core/base/paths.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/error.h"

char *paths_config(const char *name)
{
    return g_build_filename(g_get_user_config_dir(), "belay", name, NULL);
}

char *paths_state(const char *name)
{
    return g_build_filename(g_get_user_state_dir(), "belay", name, NULL);
}

/* The build tree that this program runs from, or NULL when it is installed. */
static char *build_tree(void)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(program ? program : "/");

    /* Test programs sit two folders down. */
    for (int up = 0; up <= 2; up++) {
        g_autofree char *mark = g_build_filename(folder, "libcore.a", NULL);
        if (g_file_test(mark, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&folder);
        g_autofree char *child = folder;
        folder = g_path_get_dirname(child);
    }
    return NULL;
}

/* An installation that was moved whole, as DESTDIR does, finds its files beside the program. */
static char *installed(const char *folder, const char *name)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *bin = g_path_get_dirname(program ? program : BIN_DIR "/belay");
    g_autofree char *prefix = g_path_get_dirname(BIN_DIR);

    if (!g_str_has_prefix(folder, prefix))
        return g_build_filename(folder, name, NULL);
    g_autofree char *moved = g_build_filename(bin, "..", folder + strlen(prefix), name, NULL);
    return g_canonicalize_filename(moved, NULL);
}

char *paths_data(const char *name)
{
    g_autofree char *build = build_tree();

    return build ? g_build_filename(SOURCE_DIR, name, NULL) : installed(DATA_DIR, name);
}

char *paths_libexec(const char *name)
{
    g_autofree char *build = build_tree();

    return build ? g_build_filename(build, name, NULL) : installed(LIBEXEC_DIR, name);
}

char *paths_expand_home(const char *path)
{
    return g_str_has_prefix(path, "~/") ? g_build_filename(g_get_home_dir(), path + 2, NULL)
                                        : g_strdup(path);
}

gboolean paths_make_folder(const char *path, GError **error)
{
    return g_mkdir_with_parents(path, 0700) == 0 ||
           error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot make the folder %s", path);
}

/* Takes the descriptor. */
static gboolean empty_folder(int folder)
{
    DIR *listing = fdopendir(folder);
    gboolean ok = listing != NULL;

    for (const struct dirent *item; ok && (item = readdir(listing));)
        ok = g_str_equal(item->d_name, ".") || g_str_equal(item->d_name, "..") ||
             paths_remove_at(folder, item->d_name);
    int cause = errno;
    if (listing)
        closedir(listing);
    else
        close(folder);
    errno = cause;
    return ok;
}

gboolean paths_remove_at(int folder, const char *name)
{
    if (unlinkat(folder, name, 0) == 0 || errno == ENOENT)
        return TRUE;
    if (errno != EISDIR)
        return FALSE;
    fchmodat(folder, name, S_IRWXU, 0);
    int inside = openat(folder, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    return inside >= 0 && empty_folder(inside) && unlinkat(folder, name, AT_REMOVEDIR) == 0;
}

gboolean paths_remove_tree(const char *path, GError **error)
{
    return paths_remove_at(AT_FDCWD, path) ||
           error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot remove %s", path);
}

gboolean paths_write(const char *path, const char *text, GError **error)
{
    if (truncate(path, 0) < 0 && errno != ENOENT)
        return error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot write %s", path);
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, error);
}

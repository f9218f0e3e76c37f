#include "core/proof/hidden.h"

#include <sys/stat.h>

#include "core/base/error.h"
#include "core/sandbox/allowlist.h"

enum {
    MAX_ENTRIES = 20000,
    MAX_MEGABYTES = 256,
};

gboolean hidden_conceal(const Card *card, const Project *project, Settings *settings,
                        GError **error)
{
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);

    card_list_hidden(card, folders);
    for (guint i = 0; i < folders->len; i++) {
        const char *folder = folders->pdata[i];

        /* Covering it in the view would not do, since git may hold its files too. */
        if (path_below(folder, project->root) || path_below(project->root, folder))
            return error_set(error, BELAY_ERROR_USAGE,
                             "The card's hidden folder %s overlaps the project, where the model "
                             "could read it, in files or in git's history. Move it out of %s.",
                             folder, project->root);
        if (strchr(folder, ';'))
            return error_set(error, BELAY_ERROR_USAGE,
                             "The path of the card's hidden folder %s has a semicolon, so the "
                             "sandbox cannot hide it. Rename it.",
                             folder);
        g_auto(GStrv) set = settings_list(settings, "sandbox", "hidden", NULL);
        g_autofree char *others = g_strjoinv(";", set),
                        *all = g_strconcat(others, ";", folder, NULL);
        settings_set(settings, "sandbox", "hidden", all, ORIGIN_OPTION, "--card");
    }
    return TRUE;
}

typedef struct {
    const char *root;
    LaidFiles *files;
    guint entries;
    gint64 bytes;
} HiddenReading;

static gboolean read_folder(HiddenReading *reading, const char *relative, GError **error);

static gboolean read_entry(HiddenReading *reading, const char *relative, GError **error)
{
    g_autofree char *path = g_build_filename(reading->root, relative, NULL);
    char *content = NULL;
    gsize length = 0;
    struct stat status;

    if (lstat(path, &status) != 0)
        return error_set_errno(error, BELAY_ERROR_USAGE, "A file cannot be looked at");
    reading->bytes += status.st_size;
    if (++reading->entries > MAX_ENTRIES || reading->bytes > (gint64)MAX_MEGABYTES << 20)
        return error_set(error, BELAY_ERROR_USAGE, "It holds over %d files or %d MB.", MAX_ENTRIES,
                         MAX_MEGABYTES);
    if (S_ISDIR(status.st_mode))
        return read_folder(reading, relative, error);
    if (S_ISLNK(status.st_mode) && (content = g_file_read_link(path, NULL)))
        length = strlen(content);
    else if (!S_ISREG(status.st_mode) || !g_file_get_contents(path, &content, &length, NULL))
        return error_set(error, BELAY_ERROR_USAGE, "It holds something that is no readable file.");

    g_autoptr(GBytes) bytes = g_bytes_new_take(content, length);
    guint mode = S_IFREG | (status.st_mode & S_IXUSR ? 0755 : 0644);
    laid_files_set(reading->files, relative, bytes, S_ISLNK(status.st_mode) ? S_IFLNK : mode);
    return TRUE;
}

static gboolean read_folder(HiddenReading *reading, const char *relative, GError **error)
{
    g_autofree char *path = g_build_filename(reading->root, relative, NULL);
    g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);

    if (!listing)
        return error_set(error, BELAY_ERROR_USAGE, "It is gone, or closed to you.");
    for (const char *name; (name = g_dir_read_name(listing));) {
        g_autofree char *inner = g_build_filename(relative, name, NULL);

        if (!g_str_equal(name, ".git") && !read_entry(reading, inner, error))
            return FALSE;
    }
    return TRUE;
}

LaidFiles *hidden_read(const char *folder, GError **error)
{
    g_autoptr(LaidFiles) files = laid_files_new();
    HiddenReading reading = { .root = folder, .files = files };

    if (read_folder(&reading, "", error))
        return g_steal_pointer(&files);
    /* A handoff may repeat this to a model, so it names none of the files. */
    g_prefix_error(error, "Cannot read the card's hidden folder %s. ", folder);
    return NULL;
}

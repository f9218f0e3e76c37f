#include "core/sandbox/skeleton.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

enum {
    MAX_ENTRIES = 64,       /* A folder with more goes whole, and in the background. */
    SMALL_BYTES = 16 << 10, /* So does a larger file. */
};

struct Skeleton {
    char *root;
    GHashTable *folders; /* What describe() said, by path. */
};

/* What a command could leave on an empty folder for the next to find: its permissions, its owner,
 * and extended attributes, of which a security module may have given it some from the start. NULL
 * for what is no folder. */
static char *describe(const char *path)
{
    struct stat status;

    if (lstat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        return NULL;
    return g_strdup_printf("%o %u %u %zd", status.st_mode, status.st_uid, status.st_gid,
                           llistxattr(path, NULL, 0));
}

/* The paths in a folder; NULL if it has too many, or cannot be read. */
static GPtrArray *list_folder(const char *path)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);

    for (const char *name; folder && paths->len <= MAX_ENTRIES && (name = g_dir_read_name(folder));)
        g_ptr_array_add(paths, g_build_filename(path, name, NULL));
    return folder && paths->len <= MAX_ENTRIES ? g_steal_pointer(&paths) : NULL;
}

static void note(Skeleton *skeleton, const char *path)
{
    char *description = describe(path);
    g_autoptr(GPtrArray) inside = description ? list_folder(path) : NULL;

    if (description)
        g_hash_table_insert(skeleton->folders, g_strdup(path), description);
    for (guint i = 0; inside && i < inside->len; i++)
        note(skeleton, inside->pdata[i]);
}

Skeleton *skeleton_new(const char *root, const char *const *names)
{
    Skeleton *skeleton = g_new(Skeleton, 1);

    skeleton->root = g_strdup(root);
    skeleton->folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_hash_table_insert(skeleton->folders, g_strdup(root), describe(root));
    for (; *names; names++) {
        g_autofree char *path = g_build_filename(root, *names, NULL);
        note(skeleton, path);
    }
    return skeleton;
}

void skeleton_free(Skeleton *skeleton)
{
    g_hash_table_unref(skeleton->folders);
    g_free(skeleton->root);
    g_free(skeleton);
}

static gboolean take_out(const char *path, Trash *trash, gboolean *has_trashed)
{
    struct stat status;

    if (lstat(path, &status) != 0)
        return FALSE;
    /* The trash would change the permissions of a file, which may have a link elsewhere. */
    if (!S_ISDIR(status.st_mode) && (status.st_size <= SMALL_BYTES || status.st_nlink > 1))
        return unlink(path) == 0;
    *has_trashed = TRUE;
    return trash_take(trash, path, NULL);
}

static gboolean strip(const Skeleton *skeleton, const char *path, Trash *trash,
                      gboolean *has_trashed)
{
    const char *noted = g_hash_table_lookup(skeleton->folders, path);
    g_autofree char *now = noted ? describe(path) : NULL;
    g_autoptr(GPtrArray) inside = now && g_str_equal(now, noted) ? list_folder(path) : NULL;

    if (!inside)
        return take_out(path, trash, has_trashed);
    for (guint i = 0; i < inside->len; i++)
        if (!strip(skeleton, inside->pdata[i], trash, has_trashed))
            return FALSE;
    return utimensat(AT_FDCWD, path, NULL, AT_SYMLINK_NOFOLLOW) == 0;
}

gboolean skeleton_strip(const Skeleton *skeleton, Trash *trash)
{
    gboolean has_trashed = FALSE;
    gboolean done = strip(skeleton, skeleton->root, trash, &has_trashed);

    if (has_trashed)
        trash_empty(trash);
    return done;
}

/*   ID/root        The image's files.
 *   ID/image.json  Its environment. Written last, so it marks the image as whole, and touched at
 *                  each use.
 *   ID.lock        Shared by those who use the image; exclusive to make or remove it.
 *   names/HASH     A link whose text is an id. */
#include "core/sandbox/image/store.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/paths.h"

#define FORMAT 1
#define LOCK_PAUSE_MS 100

char *store_folder(void)
{
    return g_build_filename(g_get_user_cache_dir(), "belay", "images", NULL);
}

static char *path_of(const char *id, const char *rest)
{
    g_autofree char *folder = store_folder();

    return g_strconcat(folder, "/", id, rest, NULL);
}

/* An id comes from an engine or a file, and becomes a path. */
static gboolean is_id(const char *text)
{
    return text && g_regex_match_simple("^[0-9a-f]{64}\\z", text, G_REGEX_RAW, 0);
}

void stored_image_free(StoredImage *image)
{
    if (image->lock >= 0)
        close(image->lock);
    g_strfreev(image->environment);
    g_free(image->root);
    g_free(image->id);
    g_free(image);
}

static StoredImage *image_new(const char *id, GError **error)
{
    g_autofree char *folder = store_folder();
    g_autofree char *lock = path_of(id, ".lock");

    if (!paths_make_folder(folder, error))
        return NULL;
    int fd = open(lock, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0) {
        error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot write %s", lock);
        return NULL;
    }
    return g_memdup2(&(StoredImage){ .id = g_strdup(id), .root = path_of(id, "/root"), .lock = fd },
                     sizeof(StoredImage));
}

/* NULL unless the image is whole. */
static cJSON *read_mark(const StoredImage *image)
{
    g_autofree char *path = path_of(image->id, "/image.json");
    g_autoptr(cJSON) json = json_load(path, NULL);

    return json_int(json, "format", 0) == FORMAT && g_file_test(image->root, G_FILE_TEST_IS_DIR)
               ? g_steal_pointer(&json)
               : NULL;
}

/* On success the lock is held, and shared. */
static gboolean take_if_whole(StoredImage *image)
{
    g_autofree char *path = path_of(image->id, "/image.json");
    g_autoptr(cJSON) json = flock(image->lock, LOCK_SH | LOCK_NB) == 0 ? read_mark(image) : NULL;

    if (!json) {
        flock(image->lock, LOCK_UN);
        return FALSE;
    }
    image->environment = json_strv(json, "environment");
    utimensat(AT_FDCWD, path, NULL, 0);
    return TRUE;
}

/* The mark goes first, so that what a kill leaves is not taken for whole. */
static gboolean clear(const char *id, GError **error)
{
    g_autofree char *mark = path_of(id, "/image.json");
    g_autofree char *folder = path_of(id, "");
    g_autoptr(cJSON) json = json_load(mark, NULL);

    if (json_int(json, "format", 0) > FORMAT)
        return error_set(error, BELAY_ERROR_STORAGE,
                         "%s is from a newer belay. Use that one, or remove its folder.", mark);
    return paths_remove_tree(mark, error) && paths_remove_tree(folder, error);
}

static gboolean make(StoredImage *image, ImageFill fill, gpointer data, GError **error)
{
    g_autofree char *scratch = path_of(image->id, "/scratch");
    g_autofree char *mark = path_of(image->id, "/image.json");
    g_autoptr(cJSON) json = cJSON_CreateObject();
    g_auto(GStrv) environment = NULL;

    if (!clear(image->id, error) || !paths_make_folder(image->root, error) ||
        !paths_make_folder(scratch, error) ||
        !fill(data, image->root, scratch, &environment, error) ||
        !paths_remove_tree(scratch, error)) {
        clear(image->id, NULL);
        return FALSE;
    }
    json_set_number(json, "format", FORMAT);
    if (environment)
        json_set_strv(json, "environment", environment);
    g_autofree char *text = json_print(json);
    image->is_new = TRUE;
    return g_file_set_contents(mark, text, -1, error);
}

StoredImage *store_obtain(const char *id, ImageFill fill, gpointer data, Cancel *cancel,
                          GError **error)
{
    if (!is_id(id)) {
        error_set(error, BELAY_ERROR_SANDBOX, "\"%.80s\" is not an image's id.", id);
        return NULL;
    }
    g_autoptr(StoredImage) image = image_new(id, error);

    while (image && cancel_allows(cancel, error)) {
        if (take_if_whole(image))
            return g_steal_pointer(&image);
        if (flock(image->lock, LOCK_EX | LOCK_NB) == 0) {
            /* Another belay may have finished it between the two locks. */
            g_autoptr(cJSON) mark = read_mark(image);
            if (!mark && !make(image, fill, data, error))
                return NULL;
        } else if (errno == EWOULDBLOCK) {
            poll(&(struct pollfd){ cancel_fd(cancel), POLLIN, 0 }, 1, LOCK_PAUSE_MS);
        } else {
            error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot lock %s", image->root);
            return NULL;
        }
    }
    return NULL;
}

StoredImage *store_find(const char *id)
{
    g_autoptr(StoredImage) image = is_id(id) ? image_new(id, NULL) : NULL;

    return image && take_if_whole(image) ? g_steal_pointer(&image) : NULL;
}

static char *name_path(const char *key)
{
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);

    return path_of("names/", hash);
}

char *store_recall_id(const char *key)
{
    g_autofree char *path = name_path(key);

    return g_file_read_link(path, NULL);
}

void store_remember_id(const char *key, const char *id)
{
    g_autofree char *folder = path_of("names", ""), *path = name_path(key);

    unlink(path);
    if (!paths_make_folder(folder, NULL) || symlink(id, path) != 0)
        g_debug("The id of %s must be found again next time.", key);
}

gboolean store_remove(const char *id)
{
    g_autoptr(StoredImage) image = is_id(id) ? image_new(id, NULL) : NULL;

    return image && flock(image->lock, LOCK_EX | LOCK_NB) == 0 && clear(id, NULL);
}

guint store_prune(gint64 before_ms, GHashTable *kept)
{
    g_autofree char *store = store_folder();
    g_autoptr(GDir) folder = g_dir_open(store, 0, NULL);
    guint count = 0;

    for (const char *id; folder && (id = g_dir_read_name(folder));) {
        g_autofree char *mark = path_of(id, "/image.json");
        struct stat status;
        gboolean is_whole = stat(mark, &status) == 0;

        if (!is_whole ||
            ((gint64)status.st_mtime * 1000 <= before_ms && !g_hash_table_contains(kept, id)))
            count += store_remove(id) && is_whole;
    }
    return count;
}

#include "core/sandbox/image/source.h"

#include <fcntl.h>
#include <fts.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/sandbox/allowlist.h"
#include "core/sandbox/image/engine.h"
#include "core/sandbox/image/layers.h"

/* A folder or a tar of the user's. */
typedef struct {
    ImageTransfer *transfer;
    const char *path;
    int fd; /* Of a tar. */
} LocalSource;

static void add_stamp(GChecksum *sum, const char *path, const struct stat *status)
{
    g_autofree char *stamp = g_strdup_printf(
        "%s %ju %o %jd %jd.%ld", path, (uintmax_t)status->st_ino, status->st_mode,
        (intmax_t)status->st_size, (intmax_t)status->st_ctim.tv_sec, status->st_ctim.tv_nsec);

    g_checksum_update(sum, (const guchar *)stamp, (gssize)strlen(stamp) + 1);
}

/* A folder is copied, since a sandbox can change only files that are the user's, and an overlay's
 * lower folder must not change while it is mounted. */

static gboolean copy_folder(gpointer data, const char *root, G_GNUC_UNUSED const char *scratch,
                            char ***environment, GError **error)
{
    const LocalSource *source = data;

    transfer_begin(source->transfer, "Copying %s", source->path);
    if (layers_are_in(source->path))
        return layers_unpack(source->transfer, source->path, root, environment, error);
    /* In a root that another user made, a few files such as /etc/shadow are closed. */
    return transfer_unpack_output(source->transfer,
                                  CHILD_ARGV("tar", "--create", "--file=-", "--one-file-system",
                                             "--ignore-failed-read", "--directory", source->path,
                                             "."),
                                  root, error);
}

/* Of every file's stamp, so that any change makes another image. */
static char *folder_id(const char *path, Cancel *cancel)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    FTS *walk = fts_open((char *[]){ (char *)path, NULL },
                         FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_XDEV, NULL);

    for (FTSENT *entry; walk && !cancel_is_raised(cancel) && (entry = fts_read(walk));)
        if (entry->fts_info != FTS_DP && entry->fts_info != FTS_NS)
            add_stamp(sum, entry->fts_path, entry->fts_statp);
    if (walk)
        fts_close(walk);
    return g_strdup(g_checksum_get_string(sum));
}

static StoredImage *get_folder(LocalSource *source, GError **error)
{
    g_autofree char *id = folder_id(source->path, source->transfer->cancel);

    return store_obtain(id, copy_folder, source, source->transfer->cancel, error);
}

/* A tar holds a root, or an image as layers. */

static gboolean unpack_tar(gpointer data, const char *root, const char *scratch,
                           char ***environment, GError **error)
{
    const LocalSource *source = data;

    transfer_begin(source->transfer, "Unpacking %s", source->path);
    lseek(source->fd, 0, SEEK_SET);
    if (!transfer_unpack(source->transfer, source->fd, scratch, UNPACK_ROOT, error))
        return FALSE;
    if (layers_are_in(scratch))
        return layers_unpack(source->transfer, scratch, root, environment, error);
    return rename(scratch, root) == 0 ||
           error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot make %s", root);
}

static char *content_id(const LocalSource *source)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    guchar bytes[1 << 16];
    gssize length;

    transfer_begin(source->transfer, "Reading %s", source->path);
    while (!cancel_is_raised(source->transfer->cancel) &&
           (length = TEMP_FAILURE_RETRY(read(source->fd, bytes, sizeof bytes))) > 0)
        g_checksum_update(sum, bytes, length);
    return g_strdup(g_checksum_get_string(sum));
}

static StoredImage *get_tar(LocalSource *source, GError **error)
{
    g_autoptr(GChecksum) stamp = g_checksum_new(G_CHECKSUM_SHA256);
    struct stat status = { 0 };

    source->fd = open(source->path, O_RDONLY | O_CLOEXEC);
    if (source->fd < 0) {
        error_set_errno(error, BELAY_ERROR_SANDBOX, "Cannot read %s", source->path);
        return NULL;
    }
    fstat(source->fd, &status);
    add_stamp(stamp, source->path, &status);
    g_autofree char *known = store_recall_id(g_checksum_get_string(stamp));
    g_autofree char *id = known ? g_strdup(known) : content_id(source);
    StoredImage *image = store_obtain(id, unpack_tar, source, source->transfer->cancel, error);

    if (image && !known)
        store_remember_id(g_checksum_get_string(stamp), id);
    close(source->fd);
    return image;
}

/* An option that names a Dockerfile is consent to that file. "devcontainer" names none. */
static gboolean check_trust(const SandboxSpec *spec, const Recipe *recipe, GError **error)
{
    gboolean is_named =
        spec->place->by_option && g_str_has_prefix(spec->place->name, "dockerfile:");

    return !recipe->files->len || is_named ||
           (spec->is_trusted && spec->is_trusted(spec->project, recipe->files)) ||
           error_set(error, BELAY_ERROR_USAGE,
                     "The project's own %s says what to pull, build and run, and is not trusted as "
                     "it stands. Read it with `belay trust --show`, and trust it with `belay "
                     "trust`.",
                     (const char *)recipe->files->pdata[0]);
}

static gboolean check_folder(const char *path, GError **error)
{
    g_autofree char *store = store_folder();
    g_autofree char *real = realpath(path, NULL);

    return !(path_below(store, path) || (real && path_below(store, real))) ||
           error_set(error, BELAY_ERROR_USAGE,
                     "It holds belay's own images, in %s. Name a folder that is only a root.",
                     store);
}

gboolean image_can_be_had(const SandboxSpec *spec, const Recipe *recipe, GError **error)
{
    if (recipe->kind == RECIPE_TAR)
        return TRUE;
    if (recipe->kind == RECIPE_FOLDER)
        return check_folder(recipe->source, error);
    g_autoptr(GPtrArray) engines =
        check_trust(spec, recipe, error) ? engines_for(spec->settings, recipe, error) : NULL;
    return engines != NULL;
}

StoredImage *image_get(const SandboxSpec *spec, const Recipe *recipe, Cancel *cancel,
                       GError **error)
{
    ImageTransfer transfer = { .spec = spec, .cancel = cancel };
    LocalSource source = { .transfer = &transfer, .path = recipe->source };

    if (!image_can_be_had(spec, recipe, error))
        return NULL;
    switch (recipe->kind) {
    case RECIPE_NAME:
    case RECIPE_DOCKERFILE:
        return engine_get(&transfer, recipe, error);
    case RECIPE_FOLDER:
        return get_folder(&source, error);
    case RECIPE_TAR:
        return get_tar(&source, error);
    }
    g_assert_not_reached();
}

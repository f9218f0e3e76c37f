#include "core/remote/trip.h"

#include "core/base/error.h"
#include "core/sandbox/unpack.h"
#include "core/workspace/tree.h"

LinkRequest trip_request(const Trip *trip, const char *const *words)
{
    return (LinkRequest){ .words = words,
                          .stop_fd = cancel_fd(trip->cancel),
                          .patience_ms = trip->patience_ms };
}

int trip_spool(const Trip *trip, GError **error)
{
    g_autofree char *path = g_build_filename(trip->folder, "archive", NULL);
    int fd = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

    if (fd < 0)
        error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot make %s", path);
    unlink(path);
    return fd;
}

typedef struct {
    int fd;
    guint64 size, max_bytes;
} Download;

static gboolean store_piece(gpointer data, const char *bytes, gsize length, gboolean is_stderr,
                            GError **error)
{
    Download *download = data;

    if (is_stderr)
        return TRUE;
    download->size += length;
    if (download->max_bytes && download->size > download->max_bytes)
        return error_set(error, BELAY_ERROR_SANDBOX,
                         "The changed files come to more than %" G_GUINT64_FORMAT
                         " MiB, the limit that [sandbox] max_disk_mib sets.",
                         download->max_bytes >> 20);
    return tree_write(download->fd, bytes, length) ||
           error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot store the changed files");
}

gboolean trip_download(const Trip *trip, LinkRequest request, const char *folder, GError **error)
{
    g_auto(Fd) archive = trip_spool(trip, error);
    guint64 max_mib = settings_count(trip->spec->settings, "sandbox", "max_disk_mib", 20480);
    Download download = { .fd = archive, .max_bytes = max_mib << 20 };

    request.on_output = store_piece;
    request.data = &download;
    return archive >= 0 && link_call(trip->link, &request, error) &&
           lseek(archive, 0, SEEK_SET) == 0 &&
           unpack_archive(
               archive, &(UnpackSpec){ .folder = folder, .max_bytes = download.max_bytes }, error);
}

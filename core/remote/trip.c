#include "core/remote/trip.h"

#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/sandbox/local-parts.h"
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

gboolean trip_goes_by_upload(const Trip *trip, guint64 bytes)
{
    return trip->transport->upload && bytes >= LARGE_BYTES;
}

gboolean trip_upload(const Trip *trip, const char *const *words, int fd, guint64 bytes,
                     GError **error)
{
    g_autofree char *input = g_build_filename(trip->base, ".belay", "input", NULL);
    LinkRequest request = trip_request(trip, words);

    request.is_uploaded = trip_goes_by_upload(trip, bytes);
    request.input_file = request.is_uploaded ? NULL : &fd;
    return (!request.is_uploaded ||
            trip->transport->upload(trip->way, fd, input, trip->cancel, error)) &&
           link_call(trip->link, &request, error);
}

typedef struct {
    int fd;
    guint64 size, max_bytes;
} TripDownload;

static gboolean store_piece(gpointer data, const char *bytes, gsize length, gboolean is_stderr,
                            GError **error)
{
    TripDownload *download = data;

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

static gboolean receive(const Trip *trip, LinkRequest request, TripDownload *download,
                        GError **error)
{
    guint64 max_mib =
        settings_count(trip->spec->settings, "sandbox", "max_disk_mib", DEFAULT_MAX_DISK_MIB);

    download->max_bytes = max_mib << 20;
    request.on_output = store_piece;
    request.data = download;
    return link_call(trip->link, &request, error);
}

gboolean trip_download(const Trip *trip, LinkRequest request, const char *folder, GError **error)
{
    g_auto(Fd) archive = trip_spool(trip, error);
    TripDownload download = { .fd = archive };

    return archive >= 0 && receive(trip, request, &download, error) &&
           lseek(archive, 0, SEEK_SET) == 0 &&
           unpack_archive(
               archive, &(UnpackSpec){ .folder = folder, .max_bytes = download.max_bytes }, error);
}

gboolean trip_download_file(const Trip *trip, LinkRequest request, const char *folder,
                            const char *path, mode_t mode, GError **error)
{
    g_autofree char *above = path_parent(path);
    g_auto(Fd) root = tree_root(folder);
    g_auto(Fd) parent = tree_make_folder(root, above);
    g_auto(Fd) file = openat(parent, path_name(path), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    TripDownload download = { .fd = file };
    char verdict = '0';

    if (file >= 0 && !receive(trip, request, &download, error))
        return FALSE;
    off_t size = (off_t)download.size - 1;
    gboolean is_whole = size >= 0 && pread(file, &verdict, 1, size) == 1 && verdict == '1';
    gboolean done =
        is_whole ? ftruncate(file, size) == 0 && fchmod(file, (mode & ACCESSPERMS) | S_IRUSR) == 0
                 : file >= 0 && unlinkat(parent, path_name(path), 0) == 0;
    return done || error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot store %s", path);
}

/* Downloading a local model: into FILE.part, which a later try goes on with. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/model/listener.h"
#include "core/model/local-models.h"
#include "core/net/http.h"

enum {
    STALL_MS = 60000,
    PROGRESS_US = 200000,
    SHA256_DIGITS = 64,
};

static const char digest_header[] = "x-linked-etag:";

typedef struct {
    const LocalModel *model;
    const ModelListener *listener;
    Http *http;
    int fd;
    gint64 done, total; /* Bytes; `total` is 0 while unknown. */
    gboolean is_flowing;
    char digest[SHA256_DIGITS + 1]; /* That the hub announced; or empty. */
    gint64 reported_at_us, reported_tenths;
    GError *error;
} Download;

static void report(Download *download)
{
    const ModelListener *listener = download->listener;
    gint64 now_us = g_get_monotonic_time();
    gint64 tenths = download->total ? download->done * 10 / download->total : 0;

    if (listener && listener->on_progress) {
        if (now_us - download->reported_at_us < PROGRESS_US && download->done != download->total)
            return;
        download->reported_at_us = now_us;
        listener->on_progress(listener->data, download->model->name, download->done,
                              download->total);
    } else if (tenths != download->reported_tenths) {
        g_autofree char *size = g_format_size(download->total);
        download->reported_tenths = tenths;
        listener_notice(listener, "Downloading %s: %d%% of %s.", download->model->name,
                        (int)tenths * 10, size);
    }
}

/* The hub names the file's SHA-256 in its redirect, not in the reply that holds the file. */
static size_t on_header(char *line, size_t size, size_t count, void *data)
{
    Download *download = data;
    g_autofree char *header = g_ascii_strdown(line, (gssize)(size * count));

    if (g_str_has_prefix(header, digest_header)) {
        const char *value = header + strlen(digest_header);
        value += strspn(value, " \"");
        if (strspn(value, "0123456789abcdef") == SHA256_DIGITS)
            g_strlcpy(download->digest, value, sizeof download->digest);
    }
    return size * count;
}

static void on_set_up(gpointer data, CURL *handle)
{
    curl_easy_setopt(handle, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(handle, CURLOPT_HEADERDATA, data);
}

static gboolean begin(Download *download)
{
    const char *length = http_header(download->http, "content-length");
    gint64 rest = length ? MAX(g_ascii_strtoll(length, NULL, 10), 0) : 0;
    struct statvfs disk;

    download->is_flowing = TRUE;
    if (http_status(download->http) != 206) { /* The server starts over. */
        download->done = 0;
        if (ftruncate(download->fd, 0) != 0)
            return error_set_errno(&download->error, BELAY_ERROR_STORAGE, "Cannot empty the file");
    }
    if (fstatvfs(download->fd, &disk) == 0 && (guint64)rest / disk.f_frsize > disk.f_bavail) {
        g_autofree char *size = g_format_size(rest);
        return error_set(&download->error, BELAY_ERROR_STORAGE,
                         "%s needs another %s, which the disk lacks. Free some space.",
                         download->model->path, size);
    }
    download->total = rest ? download->done + rest : 0;
    return TRUE;
}

static gboolean on_body(gpointer data, const char *bytes, gsize length)
{
    Download *download = data;

    if (!download->is_flowing && !begin(download))
        return FALSE;
    for (gssize written; length; bytes += written, length -= written) {
        written = TEMP_FAILURE_RETRY(write(download->fd, bytes, length));
        if (written < 0)
            return error_set_errno(&download->error, BELAY_ERROR_STORAGE, "Cannot write %s.part",
                                   download->model->path);
        download->done += written;
    }
    report(download);
    return TRUE;
}

static gboolean transfer(Download *download, Cancel *cancel, GError **error)
{
    g_autofree char *range = g_strdup_printf("Range: bytes=%" G_GINT64_FORMAT "-", download->done);
    const char *headers[] = { download->done ? range : NULL, NULL };
    g_autoptr(GError) broke = NULL;
    HttpRequest request = {
        .url = download->model->url,
        .headers = headers,
        .follow_redirects = TRUE,
        .stall_ms = STALL_MS,
        .on_body = on_body,
        .on_set_up = on_set_up,
        .data = download,
    };

    http_send(download->http, &request, cancel, &broke);
    int status = http_status(download->http);
    if (download->error) {
        g_propagate_error(error, g_steal_pointer(&download->error));
        return FALSE;
    }
    if (!cancel_allows(cancel, error))
        return FALSE;
    if (broke)
        return error_set(error, BELAY_ERROR_SERVER,
                         "Cannot download %s: %s. Try again; what has arrived is kept.",
                         request.url, broke->message);
    /* 416: an earlier try had it all. */
    return status / 100 == 2 || status == 416 ||
           error_set(error, BELAY_ERROR_SERVER,
                     "Cannot download %s: the server answered %d. Check the name, or fetch the "
                     "file yourself and pass it as --model.",
                     request.url, status);
}

static gboolean is_intact(const Download *download, Cancel *cancel)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    guchar bytes[1 << 16];
    gssize length;

    if (pread(download->fd, bytes, 4, 0) != 4 || memcmp(bytes, "GGUF", 4) != 0)
        return FALSE;
    if (!*download->digest)
        return TRUE;
    listener_notice(download->listener, "Checking %s.", download->model->name);
    for (off_t at = 0;
         !cancel_is_raised(cancel) && (length = pread(download->fd, bytes, sizeof bytes, at)) > 0;
         at += length)
        g_checksum_update(checksum, bytes, length);
    return g_str_equal(g_checksum_get_string(checksum), download->digest);
}

static gboolean fetch(Download *download, const char *part, Cancel *cancel, GError **error)
{
    const LocalModel *model = download->model;

    if (flock(download->fd, LOCK_EX | LOCK_NB) != 0)
        return error_set(error, BELAY_ERROR_BUSY, "Another belay is downloading %s. Wait for it.",
                         model->name);
    download->done = lseek(download->fd, 0, SEEK_END);
    if (!transfer(download, cancel, error))
        return FALSE;
    gboolean intact = is_intact(download, cancel);
    if (!cancel_allows(cancel, error))
        return FALSE;
    if (!intact) {
        unlink(part);
        return error_set(error, BELAY_ERROR_SERVER,
                         "What %s sent is damaged or no GGUF file, and was removed. Try again.",
                         model->url);
    }
    return (fsync(download->fd) == 0 && rename(part, model->path) == 0) ||
           error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot write %s", model->path);
}

gboolean local_model_download(const LocalModel *model, const ModelListener *listener,
                              Cancel *cancel, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(model->path);
    g_autofree char *part = g_strconcat(model->path, ".part", NULL);
    g_autoptr(Http) http = http_new();
    Download download = {
        .model = model, .listener = listener, .http = http, .reported_tenths = -1
    };

    if (!model->url || g_file_test(model->path, G_FILE_TEST_IS_REGULAR))
        return TRUE;
    if (!paths_make_folder(folder, error))
        return FALSE;
    download.fd = open(part, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
    if (download.fd < 0)
        return error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot write %s", part);
    gboolean ok = fetch(&download, part, cancel, error);
    close(download.fd);
    return ok;
}

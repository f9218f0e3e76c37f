#include "core/workspace/store.h"

#include <errno.h>
#include <stdio.h>

#include "core/base/error.h"
#include "core/base/fault.h"

#define INCOMING "incoming"

Version version_unread(const struct stat *st)
{
    Version version = { .mode = st->st_mode & S_IFMT };

    if (version_is_file(&version)) {
        version.mode |= st->st_mode & ACCESSPERMS;
        version.size = st->st_size;
        g_snprintf(version.id, sizeof version.id, "~%" G_GINT64_FORMAT "-%" G_GINT64_FORMAT,
                   version.size, time_ns(st->st_mtim));
    }
    return version;
}

gboolean version_is_unread(const Version *version)
{
    return version->id[0] == '~';
}

gboolean version_is_file(const Version *version)
{
    return S_ISREG(version->mode) || S_ISLNK(version->mode);
}

Version version_if_file(const Version *version)
{
    return version_is_file(version) ? *version : (Version){ 0 };
}

guint version_git_mode(const Version *version)
{
    if (S_ISREG(version->mode))
        return version->mode & S_IXUSR ? 0100755 : 0100644;
    return S_ISLNK(version->mode) ? S_IFLNK : 0;
}

static gboolean same_id(const Version *a, const Version *b)
{
    gsize length = strcspn(a->id, "#");

    return length == strcspn(b->id, "#") && memcmp(a->id, b->id, length) == 0;
}

gboolean version_same_content(const Version *a, const Version *b)
{
    return (a->mode & S_IFMT) == (b->mode & S_IFMT) && same_id(a, b);
}

gboolean version_equal(const Version *a, const Version *b)
{
    return a->mode == b->mode && same_id(a, b);
}

gboolean version_alike(const Version *a, const Version *b)
{
    return version_git_mode(a) == version_git_mode(b) && same_id(a, b);
}

gboolean store_has(const Store *store, const Version *version)
{
    struct stat st;

    return version->id[0] && tree_stat(store->folder, version->id, &st) &&
           st.st_size == version->size;
}

static gboolean cannot_store(GError **error)
{
    return error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot store a file in the state folder");
}

static int begin_blob(const Store *store, GError **error)
{
    if (!fault_allows("the store", error))
        return -1;
    unlinkat(store->folder, INCOMING, 0);
    int fd = openat(store->folder, INCOMING, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        cannot_store(error);
    return fd;
}

static gboolean end_blob(const Store *store, const Version *version, GError **error)
{
    return renameat(store->folder, INCOMING, store->folder, version->id) == 0 ||
           cannot_store(error);
}

static Version version_of(GBytes *content, guint32 mode)
{
    Version version = { .mode = mode, .size = (gint64)g_bytes_get_size(content) };
    g_autofree char *id = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, content);

    g_strlcpy(version.id, id, sizeof version.id);
    return version;
}

gboolean store_add(const Store *store, GBytes *content, guint32 mode, Version *version,
                   GError **error)
{
    *version = version_of(content, mode);
    if (store_has(store, version))
        return TRUE;
    g_auto(Fd) blob = begin_blob(store, error);
    if (blob < 0)
        return FALSE;
    if (!tree_write(blob, g_bytes_get_data(content, NULL), version->size))
        return cannot_store(error);
    return end_blob(store, version, error);
}

/* Hashes the very bytes that it copies, so a file that changes meanwhile cannot mislabel a blob. */
static gboolean capture_stream(const Store *store, int fd, gboolean keep, Version *version,
                               GError **error)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    g_auto(Fd) blob = keep ? begin_blob(store, error) : -1;
    guchar chunk[65536];
    gint64 size = 0;
    gssize got;

    if (keep && blob < 0)
        return FALSE;
    while ((got = read(fd, chunk, sizeof chunk)) > 0 && (size += got) <= store->max_file_bytes) {
        g_checksum_update(sum, chunk, got);
        if (keep && !tree_write(blob, chunk, got))
            return cannot_store(error);
    }
    if (got != 0)
        return TRUE;
    version->size = size;
    g_strlcpy(version->id, g_checksum_get_string(sum), sizeof version->id);
    return !keep || end_blob(store, version, error);
}

gboolean store_capture(const Store *store, int root, const char *path, gboolean keep,
                       Version *version, GError **error)
{
    const gint64 small_bytes = 1 << 20;
    g_autoptr(GBytes) content = NULL;
    struct stat st;

    tree_stat(root, path, &st);
    *version = version_unread(&st);
    if (S_ISLNK(st.st_mode)) {
        char *target = tree_read_link(root, path);
        content = target ? g_bytes_new_take(target, strlen(target)) : NULL;
    } else if (S_ISREG(st.st_mode) && st.st_size <= store->max_file_bytes) {
        g_auto(Fd) fd = tree_open(root, path);
        if (fd >= 0 && st.st_size > small_bytes)
            return capture_stream(store, fd, keep, version, error);
        content = tree_read(fd, store->max_file_bytes);
    }
    if (content && keep)
        return store_add(store, content, version->mode, version, error);
    if (content)
        *version = version_of(content, version->mode);
    return TRUE;
}

gboolean store_keep_unread(const Store *store, int root, const char *path, Version *version,
                           GError **error)
{
    /* Files that were unpacked together can share both their size and their time. */
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, path, -1);
    gsize length = strcspn(version->id, "#");

    g_snprintf(version->id + length, sizeof version->id - length, "#%.16s", hash);
    if (store_has(store, version))
        return TRUE;
    if (!fault_allows("the store", error))
        return FALSE;
    unlinkat(store->folder, INCOMING, 0);
    if (tree_copy_file(root, path, store->folder, INCOMING))
        return end_blob(store, version, error);
    error_set_errno(error, BELAY_ERROR_STORAGE,
                    "Nothing was applied. Cannot keep a copy of %s in the state folder", path);
    unlinkat(store->folder, INCOMING, 0);
    return FALSE;
}

GBytes *store_load(const Store *store, const Version *version)
{
    if (version->size > VERSION_MAX_BYTES || !store_has(store, version))
        return NULL;
    g_auto(Fd) blob = tree_open(store->folder, version->id);
    return tree_read(blob, VERSION_MAX_BYTES);
}

char *store_load_text(const Store *store, const Version *version)
{
    g_autoptr(GBytes) content = store_load(store, version);

    return content ? g_strdup(g_bytes_get_data(content, NULL)) : NULL;
}

gboolean store_extract(const Store *store, const Version *version, int folder, const char *name)
{
    if (!store_has(store, version)) {
        errno = ENOENT;
        return FALSE;
    }
    if (S_ISLNK(version->mode)) {
        g_autoptr(GBytes) target = store_load(store, version);
        return target && symlinkat(g_bytes_get_data(target, NULL), folder, name) == 0;
    }
    if (version_is_unread(version))
        return tree_copy_file(store->folder, version->id, folder, name) &&
               fchmodat(folder, name, version->mode & ACCESSPERMS, 0) == 0;
    g_auto(Fd) blob = tree_open(store->folder, version->id);
    g_auto(Fd) file = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return file >= 0 && tree_copy_data(blob, file) &&
           fchmod(file, version->mode & ACCESSPERMS) == 0;
}

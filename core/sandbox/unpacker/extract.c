/* libarchive only reads. Each entry is made by name in an open folder, and the kernel resolves the
 * way to that folder without leaving the root. */
#include "core/sandbox/unpacker/extract.h"

#include <archive.h>
#include <archive_entry.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/fd.h"
#include "core/base/path-text.h"
#include "core/base/paths.h"
#include "core/sandbox/resolve.h"

#define DEFAULT_MAX_BYTES ((guint64)64 << 30)
#define MAX_ENTRIES 4000000
#define BLOCK_BYTES 65536
#define WHITEOUT ".wh."
#define OPAQUE ".wh..wh..opq"

typedef struct {
    const UnpackSpec *spec;
    struct archive *archive;
    int root;
    guint64 entries, bytes_left;
    GHashTable
        *written; /* For a layer: its own paths and their folders, which no whiteout takes. */
} Extraction;

/* The path as "./a/b", and the root as ".". NULL if it has a ".." or is too long. */
static char *clean_path(const char *path)
{
    if (!path || strlen(path) >= PATH_MAX)
        return NULL;
    g_auto(GStrv) names = g_strsplit(path, "/", 0);
    g_autoptr(GString) clean = g_string_new(".");

    for (char **name = names; *name; name++) {
        if (g_str_equal(*name, ".."))
            return NULL;
        if (**name && !g_str_equal(*name, "."))
            g_string_append_printf(clean, "/%s", *name);
    }
    return g_strdup(clean->str);
}

static int open_folder(const Extraction *x, const char *path)
{
    int flags = O_RDONLY | O_DIRECTORY;

    return x->spec->kind == UNPACK_FILES
               ? open_resolved(x->root, path, flags, RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS)
               : open_in_root(x->root, path, flags);
}

/* Makes the folders that are missing. */
static int open_parent(const Extraction *x, const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);
    int fd = open_folder(x, parent);

    if (fd >= 0 || errno != ENOENT || g_str_equal(parent, "."))
        return fd;
    int above = open_parent(x, parent);
    if (above < 0)
        return -1;
    int made = mkdirat(above, path_name(parent), 0755), problem = errno;
    close(above);
    errno = problem;
    return made == 0 ? open_folder(x, parent) : -1;
}

static void report(const Extraction *x)
{
    if (x->spec->on_progress)
        x->spec->on_progress(x->spec->data, archive_filter_bytes(x->archive, -1), x->entries);
}

static gboolean refuse_damaged(const Extraction *x, GError **error)
{
    const char *why = archive_error_string(x->archive);

    return error_set(error, BELAY_ERROR_SANDBOX, "It is no tar archive, or a damaged one: %s.",
                     why ? why : "it cannot be read");
}

static gboolean refuse_entry(const Extraction *x, const char *path, GError **error)
{
    if (errno == ELOOP && x->spec->kind == UNPACK_FILES)
        return error_set(error, BELAY_ERROR_SANDBOX,
                         "The archive's entry %s would be written through a link.", path + 2);
    return error_set_errno(error, BELAY_ERROR_SANDBOX, "Cannot unpack %s", path + 2);
}

static gboolean remove_earlier(const Extraction *x, int parent, const char *path);

static gboolean remove_earlier_within(const Extraction *x, int folder, const char *path)
{
    DIR *listing = fdopendir(openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    gboolean done = listing != NULL;

    for (const struct dirent *found; done && (found = readdir(listing));) {
        g_autofree char *inner = g_strconcat(path, "/", found->d_name, NULL);
        done = remove_earlier(x, folder, inner);
    }
    if (listing)
        closedir(listing);
    return done;
}

/* Removes what earlier layers left at `path`, whose folder is open as `parent`. */
static gboolean remove_earlier(const Extraction *x, int parent, const char *path)
{
    const char *name = path_name(path);

    if (!*name || g_str_equal(name, ".") || g_str_equal(name, ".."))
        return TRUE;
    if (!g_hash_table_contains(x->written, path))
        return paths_remove_at(parent, name);
    g_auto(Fd) folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    return folder < 0 || remove_earlier_within(x, folder, path);
}

static gboolean apply_whiteout(const Extraction *x, int parent, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *hidden = g_strconcat(folder, "/", path_name(path) + strlen(WHITEOUT), NULL);

    return g_str_equal(path_name(path), OPAQUE) ? remove_earlier_within(x, parent, folder)
                                                : remove_earlier(x, parent, hidden);
}

static void note_written(const Extraction *x, const char *path)
{
    g_autofree char *rest = g_strdup(path);

    for (char *slash; (slash = strrchr(rest, '/')) && g_hash_table_add(x->written, g_strdup(rest));)
        *slash = '\0';
}

static gboolean make_folder(int parent, const char *name, mode_t mode)
{
    struct stat st;
    gboolean stays = fstatat(parent, name, &st, AT_SYMLINK_NOFOLLOW) == 0 && S_ISDIR(st.st_mode);

    return (stays || (paths_remove_at(parent, name) && mkdirat(parent, name, 0700) == 0)) &&
           fchmodat(parent, name, (mode & 01777) | 0700, 0) == 0;
}

static gboolean make_hard_link(const Extraction *x, int parent, const char *path,
                               const char *target, GError **error)
{
    g_autofree char *source = clean_path(target);

    if (!source)
        return error_set(error, BELAY_ERROR_SANDBOX,
                         "The archive's entry %s is a hard link that leads out of it.", path + 2);
    if (g_str_equal(source, path))
        return TRUE;
    g_autofree char *folder = g_path_get_dirname(source);
    g_auto(Fd) from = open_folder(x, folder);
    return (from >= 0 && paths_remove_at(parent, path_name(path)) &&
            linkat(from, path_name(source), parent, path_name(path), 0) == 0) ||
           refuse_entry(x, path, error);
}

static gboolean write_at(int fd, const char *bytes, gsize length, off_t offset)
{
    while (length) {
        gssize written = pwrite(fd, bytes, length, offset);
        if (written < 0)
            return FALSE;
        bytes += written;
        offset += written;
        length -= written;
    }
    return TRUE;
}

static gboolean make_file(Extraction *x, int parent, const char *path, struct archive_entry *entry,
                          GError **error)
{
    const struct stat *st = archive_entry_stat(entry);
    mode_t mode = (st->st_mode & 0777) | (x->spec->kind == UNPACK_FILES ? 0 : 0600);

    if ((guint64)st->st_size > x->bytes_left)
        return error_set(error, BELAY_ERROR_SANDBOX,
                         "The archive holds more than %" G_GUINT64_FORMAT
                         " MiB, which is the limit.",
                         (x->spec->max_bytes ? x->spec->max_bytes : DEFAULT_MAX_BYTES) >> 20);
    x->bytes_left -= st->st_size;
    g_auto(Fd) fd =
        paths_remove_at(parent, path_name(path))
            ? openat(parent, path_name(path), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)
            : -1;
    if (fd < 0)
        return refuse_entry(x, path, error);
    for (;; report(x)) {
        const void *bytes;
        size_t length;
        la_int64_t offset;
        int status = archive_read_data_block(x->archive, &bytes, &length, &offset);

        if (status == ARCHIVE_EOF)
            break;
        if (status != ARCHIVE_OK || offset < 0 || offset > st->st_size - (la_int64_t)length)
            return refuse_damaged(x, error);
        if (!write_at(fd, bytes, length, offset))
            return refuse_entry(x, path, error);
    }
    return (ftruncate(fd, st->st_size) == 0 && fchmod(fd, mode) == 0 &&
            futimens(fd, (struct timespec[]){ st->st_mtim, st->st_mtim }) == 0) ||
           refuse_entry(x, path, error);
}

static gboolean make_link(int parent, const char *name, const char *target)
{
    return paths_remove_at(parent, name) && symlinkat(target ? target : "", parent, name) == 0;
}

static gboolean make_entry(Extraction *x, struct archive_entry *entry, GError **error)
{
    const char *given = archive_entry_pathname(entry);
    g_autofree char *path = clean_path(given);

    if (!path)
        return error_set(error, BELAY_ERROR_SANDBOX,
                         "The archive's entry %.200s leads out of its folder, or is too long.",
                         given ? given : "with no name");
    if (g_str_equal(path, "."))
        return TRUE;
    const char *name = path_name(path);
    g_auto(Fd) parent = open_parent(x, path);
    if (parent < 0)
        return refuse_entry(x, path, error);
    if (x->spec->kind == UNPACK_LAYER) {
        note_written(x, path);
        if (g_str_has_prefix(name, WHITEOUT))
            return apply_whiteout(x, parent, path) || refuse_entry(x, path, error);
    }
    if (archive_entry_hardlink(entry))
        return make_hard_link(x, parent, path, archive_entry_hardlink(entry), error);
    switch (archive_entry_filetype(entry)) {
    case AE_IFREG:
        return make_file(x, parent, path, entry, error);
    case AE_IFDIR:
        return make_folder(parent, name, archive_entry_perm(entry)) || refuse_entry(x, path, error);
    case AE_IFLNK:
        return make_link(parent, name, archive_entry_symlink(entry)) ||
               refuse_entry(x, path, error);
    default:
        return TRUE;
    }
}

static gboolean make_entries(Extraction *x, GError **error)
{
    for (;; report(x)) {
        struct archive_entry *entry;
        int status = archive_read_next_header(x->archive, &entry);

        if (status == ARCHIVE_EOF)
            return TRUE;
        /* A name that is not ASCII gives a warning, and comes as the bytes that it is. */
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return refuse_damaged(x, error);
        if (++x->entries > MAX_ENTRIES)
            return error_set(error, BELAY_ERROR_SANDBOX,
                             "The archive has more than %d entries, which is the limit.",
                             MAX_ENTRIES);
        if (!make_entry(x, entry, error))
            return FALSE;
    }
}

gboolean extract_archive(int archive_fd, const UnpackSpec *spec, GError **error)
{
    g_auto(Fd) root = open(spec->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    g_autoptr(GHashTable) written = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    if (root < 0)
        return error_set_errno(error, BELAY_ERROR_SANDBOX, "Cannot open %s", spec->folder);
    Extraction x = { .spec = spec,
                     .archive = archive_read_new(),
                     .root = root,
                     .bytes_left = spec->max_bytes ? spec->max_bytes : DEFAULT_MAX_BYTES,
                     .written = written };
    archive_read_support_format_tar(x.archive);
    archive_read_support_filter_gzip(x.archive);
    archive_read_support_filter_zstd(x.archive);
    archive_read_support_filter_xz(x.archive);
    archive_read_support_filter_bzip2(x.archive);
    gboolean done = archive_read_open_fd(x.archive, archive_fd, BLOCK_BYTES) == ARCHIVE_OK
                        ? make_entries(&x, error)
                        : refuse_damaged(&x, error);
    archive_read_free(x.archive);
    return done;
}

/* Unpacks a tar archive that nobody vouches for. No path or link in it can reach outside the
 * folder. The work is done by belay-unpack, so that belay itself never loads libarchive. Any
 * thread.
 */
#pragma once
#include "core/base/cancel.h"

typedef enum {
    UNPACK_FILES, /* Files of a project: an entry whose path passes through a link is refused. */
    UNPACK_ROOT,  /* A root file system: links on the way are followed as if the folder were "/". */
    UNPACK_LAYER, /* The same, and OCI whiteouts remove what earlier layers left. */
} UnpackKind;

typedef struct {
    const char *folder; /* It exists. Entries replace what it holds. */
    UnpackKind kind;
    guint64 max_bytes; /* Of all files together; 0 is 64 GiB. */
    Cancel *cancel;    /* Or NULL. */
    /* On the caller's thread, up to ten times a second; may be NULL. */
    void (*on_progress)(gpointer data, guint64 archive_bytes, guint64 entries);
    gpointer data;
} UnpackSpec;

/* Reads a file or a pipe to its end: plain tar, or gzip, zstd, xz or bzip2, of up to four million
 * entries. A leading slash is dropped, and ".." is an error. Files keep their times and
 * permissions, but no owner, attribute or set-id bit. The owner may always change a folder, and in
 * a root a file too. Devices and pipes are left out. After a failure the folder holds a part of the
 * archive. */
gboolean unpack_archive(int archive_fd, const UnpackSpec *spec, GError **error);

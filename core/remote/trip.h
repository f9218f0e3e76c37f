/* What the files that keep a copy on another machine work with. */
#pragma once
#include "core/remote/link.h"
#include "core/remote/travel.h"

#define LARGE_BYTES ((guint64)256 << 10) /* Worth telling of, compressing, and an upload. */

/* One use of the link, for a command. */
typedef struct {
    const SandboxSpec *spec;
    const Transport *transport;
    gpointer way;
    Link *link;
    Travel *travel;
    gpointer local;     /* The place that mounts views. */
    const char *folder; /* On this machine, for files on their way. */
    const char *base;   /* The session's folder there. */
    Cancel *cancel;
    int patience_ms; /* As in LinkRequest. */
    GString *notes;  /* Lines for whoever reads the command's result. */
} Trip;

/* A request that is stopped as the trip is. */
LinkRequest trip_request(const Trip *trip, const char *const *words);
/* Whether so many bytes go by the transport's own way for files. */
gboolean trip_goes_by_upload(const Trip *trip, guint64 bytes);
/* Calls the server with all of an open file as its input. `bytes` decides on the way. */
gboolean trip_upload(const Trip *trip, const char *const *words, int fd, guint64 bytes,
                     GError **error);
/* Has the server write an archive, and unpacks that into `folder`. */
gboolean trip_download(const Trip *trip, LinkRequest request, const char *folder, GError **error);
/* Has the server answer with `pack_one`, and stores that file as `path` in `folder`, which is
 * empty. A file that could not be read is left out. */
gboolean trip_download_file(const Trip *trip, LinkRequest request, const char *folder,
                            const char *path, mode_t mode, GError **error);
/* A file with no name, on the disk of the trip's folder; or -1. */
int trip_spool(const Trip *trip, GError **error);

/* A replica's table of files, which replica-survey.c, replica-send.c and replica-bring.c share. */
#pragma once
#include "core/remote/replica.h"
#include "core/remote/replies.h"
#include "core/remote/view-watch.h"

/* A file, link or folder that is there. */
typedef struct {
    mode_t mode;
    char hash[65];         /* SHA-256 of a file, or of a link's target. Empty if it is not known. */
    FileStamp stamp;       /* Of the view's file, when that had this content. */
    guint seen;            /* The last send that met it in the view. */
    gboolean is_here_only; /* It is one of git's objects, and the copy has no such file. */
} ReplicaFile;

struct Replica {
    char *slot;
    GTree *files;           /* ReplicaFile, by path. */
    GHashTable *built;      /* The outermost build output there, to how many changes it has had. */
    GHashTable *built_here; /* The same in the view, to whether it is a folder. */
    GHashTable *doubted;    /* Paths that the next send looks at, whatever the watch says. */
    ViewWatch *watch;       /* NULL has the next send look at everything. */
    gboolean rules_changed; /* Since `built` was last judged. */
    gboolean has_history;   /* The packs there hold what its .git needed at the last send. */
    gboolean dropped_packs; /* Since replica_take_dropped_packs(). */
    guint sends;
};

ReplicaFile *replica_add(Replica *replica, const char *path, mode_t mode);
/* The known paths at and under `path`, parents first. They are copies. */
GPtrArray *replica_paths_within(const Replica *replica, const char *path);
void replica_drop(Replica *replica, const char *path); /* With all under it. */
/* Notes build output, unless it is inside some that is known. */
void replica_note_built(Replica *replica, const char *path);

/* Asks the server's `function` about some paths. */
GString *replica_ask(const Replica *replica, const Trip *trip, const char *function,
                     const GPtrArray *paths, GError **error);
GBytes *replica_path_list(const GPtrArray *paths); /* Each as "./PATH" and a NUL. */
/* Fills `hash` from a file or a link. FALSE, with errno, if it cannot be read. */
gboolean replica_hash(int root, const char *path, mode_t mode, char hash[65]);
/* Whether two have one type, and the same permissions as far as those travel. */
gboolean replica_modes_agree(mode_t one, mode_t other);

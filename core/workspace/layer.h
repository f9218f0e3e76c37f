/* A folder of ours that commands see in place of a real one: an overlay's upper folder, or a whole
 * copy. It may be read at any time, and written only while nothing has it mounted. Paths are from
 * its root. Where there is no GError, failures leave errno set. */
#pragma once
#include "core/workspace/copy-table.h"
#include "core/workspace/watch.h"

typedef struct ViewLayer ViewLayer;

/* Told of each path where the view may differ from the real tree, parents first. `st` is zeroed
 * where the view has nothing; `covered` means that only a folder above hides the path. Returns
 * whether to go on below it. */
typedef gboolean (*LayerVisit)(ViewLayer *layer, const char *path, const struct stat *st,
                               gboolean covered, gpointer data);

typedef enum {
    KEEP_NOTHING,
    KEEP_PATH, /* This path; each one below is asked about in turn. */
    KEEP_PIN,  /* Like KEEP_PATH, and a copy no longer counts it as a difference. */
    KEEP_TREE, /* What commands did to this folder and all in it. */
    KEEP_OUT,  /* It is no part of the view. */
} KeepAmount;

typedef KeepAmount (*LayerKeep)(ViewLayer *layer, const char *path, const struct stat *st,
                                gpointer data);

typedef struct {
    const char *name;
    /* The root descriptor, `own` or `real`, that holds the view's `path`; -1 if the view lacks it.
     */
    int (*locate)(ViewLayer *layer, const char *path, struct stat *st);
    void (*scan)(ViewLayer *layer, LayerVisit visit, gpointer data);
    /* Whether the real file may not be the one that the view showed at `fence_ns`. `existed` says
     * that there is reason to think that there was one. */
    gboolean (*raced)(ViewLayer *layer, const char *path, const struct stat *real, gint64 fence_ns,
                      gboolean existed);
    /* Makes `path` a folder of `own`, changing nothing else in the view, and opens it. */
    int (*open_folder)(ViewLayer *layer, const char *path);
    /* Takes `path` out of the view. */
    gboolean (*hide)(ViewLayer *layer, const char *path);
    /* Lets the real `path` show, by the next reset at the latest; all below it too if `whole`. */
    gboolean (*drop)(ViewLayer *layer, const char *path, gboolean whole);
    /* Makes the view equal to the real tree, but for what is kept. */
    gboolean (*reset)(ViewLayer *layer, gint64 fence_ns, LayerKeep keep, gpointer data,
                      GError **error);
} LayerOps;

extern const LayerOps overlay_ops, copy_ops;

struct ViewLayer {
    const LayerOps *ops;
    char *real_path, *own_path, *home_path;
    guint spare_parents; /* See SandboxLayer. */
    int real, own;
    int home; /* Holds `own`, and room to build a file before it is placed. */

    ViewLayer
        *beneath; /* For an overlay: another, between it and `real`, which it owns; or NULL. */

    /* For a copy. Whoever opens the layer sets the first two. */
    Watcher *watcher;
    gint64 reserve_bytes; /* Copying leaves this much of the disk free. */
    CopyTable *copied;
    Watch *own_watch, *real_watch;
};

#define LAYER_STAGED "staged"
#define LAYER_OPAQUE "user.overlay.opaque"

ViewLayer *layer_open(const LayerOps *ops, const char *real_path, const char *home_path,
                      GError **error);
void layer_free(ViewLayer *layer);

/* Moves the file LAYER_STAGED in `home` to `path`, over whatever is there. */
gboolean layer_place(ViewLayer *layer, const char *path);
/* The sorted names in a folder of the view, those of folders ending in a slash. */
GPtrArray *layer_list(ViewLayer *layer, const char *folder);

/* The root of `copied`, which this loads on first use. */
CopyNode *copy_root(ViewLayer *layer);
/* Makes a copy's scans report `path`, until a reset no longer keeps it or takes it as a pin. */
void copy_mark_changed(ViewLayer *layer, const char *path);
/* Makes a copy's next scan look at every file, whatever its watch reports. */
void copy_doubt(ViewLayer *layer);
/* Removes all that a reset would copy again. Nothing may use the copy until the next reset. */
gboolean copy_thin(ViewLayer *layer, LayerKeep keep, gpointer data, GError **error);

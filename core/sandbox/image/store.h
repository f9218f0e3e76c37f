/* The unpacked images that all sessions share, by id, in $XDG_CACHE_HOME/belay/images. An image
 * never changes once it is there. Any thread, and any number of belays. */
#pragma once
#include "core/base/cancel.h"

#define IMAGE_SHORT_ID 12 /* Digits, as engines show. */

typedef struct {
    char *id;           /* 64 hexadecimal digits. */
    char *root;         /* To be read only. */
    char **environment; /* From the image's own settings. */
    gboolean is_new;    /* It was unpacked for this caller. */
    int lock;           /* Keeps it from being removed. */
} StoredImage;

void stored_image_free(StoredImage *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StoredImage, stored_image_free)

/* Fills the empty folder `root`, and may set `environment`. `scratch` is an empty folder beside it,
 * which is removed afterwards. */
typedef gboolean (*ImageFill)(gpointer data, const char *root, const char *scratch,
                              char ***environment, GError **error);

/* Calls `fill` unless the store has the image. Waits while another belay unpacks the same. */
StoredImage *store_obtain(const char *id, ImageFill fill, gpointer data, Cancel *cancel,
                          GError **error);
StoredImage *store_find(const char *id); /* NULL if it is not there. `id` may be NULL. */
char *store_folder(void);

/* The id that `key`, such as a name or a file's stamp, last stood for; or NULL. */
char *store_recall_id(const char *key);
void store_remember_id(const char *key, const char *id);

/* Both leave an image that is in use, and `id` may be NULL. The second removes those that were last
 * used before `before_ms` and are not in `kept`, a set of ids, and returns how many. */
gboolean store_remove(const char *id);
guint store_prune(gint64 before_ms, GHashTable *kept);

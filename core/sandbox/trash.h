/* Takes folders out of the way at once, and removes them later in the background. Freeing a
 * folder's block can wait for the disk, and each mount leaves three. One thread at a time. */
#pragma once
#include <glib.h>

typedef struct Trash Trash;

Trash *trash_new(const char *folder);
void trash_free(Trash *trash);                                       /* Removes what is left. */
gboolean trash_take(Trash *trash, const char *path, GError **error); /* It need not exist. */
void trash_empty(Trash *trash); /* Starts removing now, for what may be large. Does not wait. */

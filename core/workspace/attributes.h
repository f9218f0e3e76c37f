/* Extended attributes, of which a file's access control list is one. */
#pragma once
#include <glib.h>

/* Gives the new file `to` the attributes of `from`, which it is about to replace, and keeps its
 * mode. FALSE, with errno set, if the list of who may use it cannot be carried over. The names of
 * other attributes that could not be set are added to `lost`. */
gboolean attributes_copy(int from, int to, GPtrArray *lost);

/* When a file was made. A new file often gets the inode of one that went, but never its birth. */
#pragma once
#include <glib.h>

/* Of `path` from the open `folder` (or AT_FDCWD), without following a link at its end. 0 if nothing
 * is there, or if the file system keeps no such time. */
gint64 birth_time_ns(int folder, const char *path);

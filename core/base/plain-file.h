/* Reads a small file that came with a repository, which can make it a link to a device that never
 * ends. Any thread. */
#pragma once
#include <glib.h>

/* As text_load(), but all that is no regular file of at most 1 MiB is BELAY_ERROR_USAGE. */
char *plain_file_load(const char *path, GError **error);

/* The guards of write_file, for whatever else replaces a whole file. */
#pragma once
#include "tools/files.h"

/* The bytes to store for `content`; NULL if that would lose something that the model has not seen.
 * `old` becomes the file that is there, or stays NULL. The caller frees it in either case. */
GBytes *write_prepare(Call *call, const FileTarget *target, const char *content, Document **old,
                      GError **error);

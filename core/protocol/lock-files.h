/* What a change to a package manager's lock file amounts to. */
#pragma once
#include "core/protocol/change.h"

gboolean lock_file_is(const char *path);
/* For a lock file: the versions of each package, with spaces between them, by its name. */
GHashTable *lock_file_packages(const char *path, GBytes *content);
/* The sorted names of the hosts that only `after` gets packages from. */
GPtrArray *lock_file_new_hosts(GBytes *before, GBytes *after);
/* "+chalk 5.3.0, ms 2.0.0 → 2.1.3, −left-pad", and any host that it names for the first time. The
 * caller frees it. It reads both sides whole, so ask only when it is to be shown. */
char *lock_file_summary(const ChangeFile *file);

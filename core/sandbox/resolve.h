/* Opens paths in a folder whose links nobody vouches for. Failures give -1, with errno. */
#pragma once
#include <linux/openat2.h>

/* openat2() with O_CLOEXEC, and `resolve` made of RESOLVE_ flags. */
int open_resolved(int folder, const char *path, int flags, unsigned resolve);
/* With `folder` as the root, so that no link leads out of it. */
int open_in_root(int folder, const char *path, int flags);

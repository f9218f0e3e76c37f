#include "core/base/birth.h"

#include <fcntl.h>
#include <sys/stat.h>

gint64 birth_time_ns(int folder, const char *path)
{
    struct statx st;

    if (statx(folder, path, AT_SYMLINK_NOFOLLOW, STATX_BTIME, &st) < 0 ||
        !(st.stx_mask & STATX_BTIME))
        return 0;
    return st.stx_btime.tv_sec * G_GINT64_CONSTANT(1000000000) + st.stx_btime.tv_nsec;
}

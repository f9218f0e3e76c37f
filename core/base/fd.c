#include "core/base/fd.h"

#include <errno.h>
#include <sys/mman.h>

void fd_clear(int *fd)
{
    int problem = errno;

    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = problem;
}

int fd_from_bytes(const void *bytes, gsize length)
{
    int fd = memfd_create("belay", MFD_CLOEXEC);

    if (fd >= 0 && length && pwrite(fd, bytes, length, 0) != (ssize_t)length)
        fd_clear(&fd);
    return fd;
}

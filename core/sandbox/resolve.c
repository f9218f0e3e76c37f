#include "core/sandbox/resolve.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

int open_resolved(int folder, const char *path, int flags, unsigned resolve)
{
    struct open_how how = { .flags = (unsigned)flags | O_CLOEXEC, .resolve = resolve };
    int fd;

    /* The kernel gives up on a ".." when anything on the machine is renamed or mounted meanwhile.
     */
    while ((fd = (int)syscall(SYS_openat2, folder, path, &how, sizeof how)) < 0 && errno == EAGAIN)
        continue;
    return fd;
}

int open_in_root(int folder, const char *path, int flags)
{
    return open_resolved(folder, path, flags, RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS);
}

/* The mounter's work. It alone may mount, and no command can see or signal it. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/sandbox/runner/runner.h"

#define MAX_FOLDERS 6 /* A target, an upper, a work and three lower folders. */

static bool write_text(const char *path, const char *text)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC);

    if (fd < 0)
        return false;
    bool written = write(fd, text, strlen(text)) >= 0;
    close(fd);
    return written;
}

static bool map_to_itself(const char *path, unsigned id)
{
    char line[64];

    snprintf(line, sizeof line, "%u %u 1", id, id);
    return write_text(path, line);
}

static bool enter_user_namespace(void)
{
    uid_t user = geteuid();
    gid_t group = getegid();

    return unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 &&
           write_text("/proc/self/setgroups", "deny") &&
           map_to_itself("/proc/self/uid_map", user) && map_to_itself("/proc/self/gid_map", group);
}

/* bubblewrap's bind of a folder under a shared mount goes on receiving what is mounted on that
 * folder, and sends nothing back. That is how a running sandbox gets a fresh view. */
int mounts_isolate(RunnerRequest *request)
{
    const char *folder = request->strings[0];
    bool done = (unshare(CLONE_NEWNS) == 0 || enter_user_namespace()) &&
                mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) == 0 &&
                mount(folder, folder, NULL, MS_BIND, NULL) == 0 &&
                mount(NULL, folder, NULL, MS_SHARED, NULL) == 0;

    return done ? 0 : errno;
}

/* Folders are named by descriptor, as a path may hold the commas and colons of the option syntax.
 * `volatile` keeps an unmount from flushing the whole disk. */
static bool mount_overlay(const int *fds, int count)
{
    char target[32], options[256];
    int length = snprintf(options, sizeof options,
                          "userxattr,volatile,index=off,upperdir=/proc/self/fd/%d,"
                          "workdir=/proc/self/fd/%d,lowerdir=/proc/self/fd/%d",
                          fds[1], fds[2], fds[3]);

    for (int i = 4; i < count; i++)
        length += snprintf(options + length, sizeof options - length, ":/proc/self/fd/%d", fds[i]);
    snprintf(target, sizeof target, "/proc/self/fd/%d", fds[0]);
    return mount("overlay", target, "overlay", MS_NOSUID | MS_NODEV, options) == 0;
}

int mounts_overlay(RunnerRequest *request)
{
    int fds[MAX_FOLDERS] = { 0 }, count = 0, problem = 0;

    for (char **path = request->strings; *path && count < MAX_FOLDERS && !problem; path++) {
        /* A target inside the view is the agent's to replace by a link. */
        fds[count] = open(*path, O_PATH | O_DIRECTORY | O_CLOEXEC | (count ? 0 : O_NOFOLLOW));
        if (fds[count] < 0)
            problem = errno;
        else
            count++;
    }
    if (!problem && !mount_overlay(fds, count))
        problem = errno;
    while (count > 0)
        close(fds[--count]);
    return problem;
}

int mounts_hide(RunnerRequest *request)
{
    const char *path = request->strings[0];
    struct stat status;

    if (lstat(path, &status) != 0)
        return errno == ENOENT || errno == ENOTDIR ? 0 : errno;
    if (S_ISDIR(status.st_mode))
        return mount("tmpfs", path, "tmpfs", MS_RDONLY, NULL) == 0 ? 0 : errno;
    if (S_ISREG(status.st_mode))
        return mount("/dev/null", path, NULL, MS_BIND, NULL) == 0 ? 0 : errno;
    return 0;
}

int mounts_unmount(RunnerRequest *request)
{
    for (char **target = request->strings; *target; target++)
        if (umount2(*target, MNT_DETACH | UMOUNT_NOFOLLOW) != 0 && errno != EINVAL)
            return errno;
    return 0;
}

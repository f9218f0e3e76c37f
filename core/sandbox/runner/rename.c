/* Preloaded into commands. An unprivileged overlay answers EXDEV when a folder of the real tree is
 * renamed, which git, Python and Node take as final. This moves the folder entry by entry.
 *
 * It must load beside musl and an old glibc too. So it calls only what each of them has: no checked
 * variant of a function, and the kernel itself for what glibc added late. */
#undef _FORTIFY_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static int kernel_rename(int from_dir, const char *from, int to_dir, const char *to, unsigned flags)
{
    return (int)syscall(SYS_renameat2, from_dir, from, to_dir, to, flags);
}

static bool move_folder(int from_dir, const char *from, int to_dir, const char *to);

static bool move_entries(int from, int to)
{
    DIR *entries = fdopendir(openat(from, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    bool moved = entries != NULL;

    for (const struct dirent *entry; moved && (entry = readdir(entries));) {
        const char *name = entry->d_name;
        moved = strcmp(name, ".") == 0 || strcmp(name, "..") == 0 ||
                kernel_rename(from, name, to, name, 0) == 0 ||
                (errno == EXDEV && move_folder(from, name, to, name));
    }
    if (entries)
        closedir(entries);
    return moved;
}

/* `to` does not exist. A failure puts back what was moved. */
static bool move_folder(int from_dir, const char *from, int to_dir, const char *to)
{
    const int how = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    struct statx status;

    if (syscall(SYS_statx, from_dir, from, AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS, &status) != 0 ||
        mkdirat(to_dir, to, S_IRWXU) != 0)
        return false;
    int source = openat(from_dir, from, how), target = openat(to_dir, to, how);
    fchmod(source, status.stx_mode | S_IRWXU);
    bool moved = move_entries(source, target) && unlinkat(from_dir, from, AT_REMOVEDIR) == 0;
    if (!moved) {
        move_entries(target, source);
        unlinkat(to_dir, to, AT_REMOVEDIR);
    }
    fchmod(moved ? target : source, status.stx_mode);
    futimens(moved ? target : source,
             (struct timespec[]){ { status.stx_atime.tv_sec, status.stx_atime.tv_nsec },
                                  { status.stx_mtime.tv_sec, status.stx_mtime.tv_nsec } });
    close(source);
    close(target);
    return moved;
}

/* How much of `path` comes before its last name. */
static int folder_length(const char *path)
{
    int length = (int)strlen(path);

    while (length > 1 && path[length - 1] == '/')
        length--;
    while (length > 0 && path[length - 1] != '/')
        length--;
    return length;
}

/* A folder made anew is wholly in the upper layer, and the kernel will rename that. */
static bool copy_up(int dir, const char *path)
{
    char spare[PATH_MAX];

    return snprintf(spare, sizeof spare, "%.*s.belay-rename-%d", folder_length(path), path,
                    (int)syscall(SYS_gettid)) < (int)sizeof spare &&
           move_folder(dir, path, dir, spare) && kernel_rename(dir, spare, dir, path, 0) == 0;
}

/* Between two mounts EXDEV is the true answer. The kernel gives it before it looks at names, so
 * renaming onto a name that is sure to be refused tells the two cases apart. */
static bool on_one_mount(int from_dir, const char *from, int to_dir, const char *to)
{
    char parent[PATH_MAX];

    snprintf(parent, sizeof parent, "%.*s.", folder_length(to), to);
    return kernel_rename(from_dir, from, to_dir, parent, 0) != 0 && errno != EXDEV;
}

int renameat2(int oldfd, const char *old, int newfd, const char *new, unsigned flags)
{
    if (kernel_rename(oldfd, old, newfd, new, flags) == 0)
        return 0;
    if (errno != EXDEV)
        return -1;
    if (on_one_mount(oldfd, old, newfd, new) && copy_up(oldfd, old))
        return kernel_rename(oldfd, old, newfd, new, flags);
    errno = EXDEV;
    return -1;
}

int renameat(int oldfd, const char *old, int newfd, const char *new)
{
    return renameat2(oldfd, old, newfd, new, 0);
}

int rename(const char *old, const char *new)
{
    return renameat2(AT_FDCWD, old, AT_FDCWD, new, 0);
}

/* AddressSanitizer refuses to start behind a preloaded library unless told that it may. */
const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}

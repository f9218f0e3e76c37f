/* Runs belay, and breaks it at a chosen write: by a kill, a full disk or an I/O error.
 *
 * usage: breaker FOLDER PLAN LOG BELAY [ARGUMENT]...
 *
 * A seccomp filter holds each system call that can change a file, so no write can be overlooked:
 * not SQLite's, and not that of a git which belay has started. A "point" is such a call on a path
 * in FOLDER, or a send or receive on a socket. Calls from inside the sandbox are no points. A
 * point reads "OWNER CALL PATH", where OWNER is the first argument of the nearest belay.
 *
 * Points count from the moment at which the file PLAN exists. It holds "HOW N PATTERN":
 *
 *     kill   That belay gets SIGKILL, just before the Nth point that matches.
 *     full   That point fails with ENOSPC, and so does each later one that needs room.
 *     io     That point alone fails with EIO.
 *
 * LOG gets the points that match, up to the Nth; with N = 0, all of them. breaker ends only after
 * every process that belay has started, and with belay's exit code. */
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    NONE = -1,
    EXIT_UNSUPPORTED = 125,
    SERVER_SOCKET = 3,
    WRITING = O_CREAT | O_TRUNC,
};

typedef enum {
    NEEDS_ROOM,
    NEEDS_NO_ROOM,
    ON_SOCKET,
} CallKind;

typedef struct {
    int number;
    const char *name;
    CallKind kind;
    int fd, path, flags; /* Which arguments these are. */
} Call;

static const Call calls[] = {
    { SYS_write, "write", NEEDS_ROOM, 0, NONE, NONE },
    { SYS_writev, "write", NEEDS_ROOM, 0, NONE, NONE },
    { SYS_pwrite64, "write", NEEDS_ROOM, 0, NONE, NONE },
    { SYS_sendfile, "write", NEEDS_ROOM, 0, NONE, NONE },
    { SYS_copy_file_range, "write", NEEDS_ROOM, 2, NONE, NONE },
    { SYS_fallocate, "write", NEEDS_ROOM, 0, NONE, NONE },
    { SYS_fsync, "sync", NEEDS_ROOM, 0, NONE, NONE },
    { SYS_fdatasync, "sync", NEEDS_ROOM, 0, NONE, NONE },
    { SYS_openat, "create", NEEDS_ROOM, 0, 1, 2 },
    { SYS_mknodat, "create", NEEDS_ROOM, 0, 1, NONE },
    { SYS_mkdirat, "mkdir", NEEDS_ROOM, 0, 1, NONE },
    { SYS_symlinkat, "link", NEEDS_ROOM, 1, 2, NONE },
    { SYS_linkat, "link", NEEDS_ROOM, 2, 3, NONE },
    { SYS_fsetxattr, "mark", NEEDS_ROOM, 0, NONE, NONE },
    { SYS_ftruncate, "truncate", NEEDS_NO_ROOM, 0, NONE, NONE },
    { SYS_renameat2, "rename", NEEDS_NO_ROOM, 2, 3, NONE },
    { SYS_unlinkat, "remove", NEEDS_NO_ROOM, 0, 1, NONE },
    { SYS_sendmsg, "send", ON_SOCKET, NONE, NONE, NONE },
    { SYS_recvmsg, "receive", ON_SOCKET, NONE, NONE, NONE },
#ifdef SYS_renameat
    { SYS_renameat, "rename", NEEDS_NO_ROOM, 2, 3, NONE },
#endif
#ifdef SYS_mkdir
    { SYS_mkdir, "mkdir", NEEDS_ROOM, NONE, 0, NONE },
    { SYS_symlink, "link", NEEDS_ROOM, NONE, 1, NONE },
    { SYS_link, "link", NEEDS_ROOM, NONE, 1, NONE },
    { SYS_rename, "rename", NEEDS_NO_ROOM, NONE, 1, NONE },
    { SYS_unlink, "remove", NEEDS_NO_ROOM, NONE, 0, NONE },
    { SYS_rmdir, "remove", NEEDS_NO_ROOM, NONE, 0, NONE },
#endif
};

#define CALL_COUNT (sizeof calls / sizeof *calls)

static const char *folder, *plan_path, *belay;
static FILE *log_file;
static int listener;
static pthread_barrier_t filter_is_set;

static struct {
    char how[8], pattern[PATH_MAX];
    int nth, seen;
} plan;

/* What a call is about */

static void read_link(pid_t pid, const char *name, char target[PATH_MAX])
{
    char link[64];

    snprintf(link, sizeof link, "/proc/%d/%s", pid, name);
    ssize_t length = readlink(link, target, PATH_MAX - 1);
    target[length > 0 ? length : 0] = '\0';
}

static void read_file(pid_t pid, const char *name, char text[PATH_MAX])
{
    char path[64];

    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    memset(text, 0, PATH_MAX);
    if (fd >= 0 && read(fd, text, PATH_MAX - 2) < 0)
        *text = '\0';
    close(fd);
}

static bool is_in_sandbox(pid_t pid)
{
    static char own[PATH_MAX];
    char theirs[PATH_MAX];

    if (!*own)
        read_link(getpid(), "ns/mnt", own);
    read_link(pid, "ns/mnt", theirs);
    return strcmp(own, theirs) != 0;
}

/* The nearest belay among `pid` and its ancestors, or 0. */
static pid_t owner_of(pid_t pid)
{
    char text[PATH_MAX];

    while (pid > 1 && pid != getpid()) {
        read_link(pid, "exe", text);
        if (strcmp(text, belay) == 0)
            return pid;
        read_file(pid, "status", text);
        const char *parent = strstr(text, "\nPPid:");
        pid = parent ? (pid_t)strtol(parent + strlen("\nPPid:"), NULL, 10) : 0;
    }
    return 0;
}

static void find_path(const struct seccomp_notif *held, const Call *call, char path[2 * PATH_MAX])
{
    int fd = call->fd == NONE ? AT_FDCWD : (int)held->data.args[call->fd];
    char name[PATH_MAX] = "", base[PATH_MAX] = "", link[32] = "cwd", *rest = name;

    if (call->path != NONE) {
        struct iovec there = { .iov_len = sizeof name - 1 };
        memcpy((void *)&there.iov_base, &held->data.args[call->path], sizeof there.iov_base);
        process_vm_readv((pid_t)held->pid, &(struct iovec){ name, there.iov_len }, 1, &there, 1, 0);
    }
    if (strncmp(name, "/proc/self/fd/", strlen("/proc/self/fd/")) == 0) {
        fd = (int)strtol(name + strlen("/proc/self/fd/"), &rest, 10);
        rest += *rest == '/';
    }
    if (fd != AT_FDCWD)
        snprintf(link, sizeof link, "fd/%d", fd);
    if (*rest != '/')
        read_link((pid_t)held->pid, link, base);
    snprintf(path, 2UL * PATH_MAX, "%s%s%s", base, *base && *rest ? "/" : "", rest);
}

/* To make a folder that is there, or to remove what is not, changes nothing. */
static bool changes_nothing(const struct seccomp_notif *held, const Call *call, const char *path)
{
    struct stat status;

    if (strcmp(call->name, "remove") == 0)
        return lstat(path, &status) != 0;
    if (call->flags != NONE && held->data.args[call->flags] & O_TRUNC)
        return false;
    return call->kind == NEEDS_ROOM && call->path != NONE && lstat(path, &status) == 0;
}

/* Deciding */

static bool has_plan(void)
{
    FILE *file = *plan.how ? NULL : fopen(plan_path, "re");
    char number[16];

    if (file) {
        if (fscanf(file, "%7s %15s %4000[^\n]", plan.how, number, plan.pattern) != 3)
            abort();
        plan.nth = (int)strtol(number, NULL, 10);
        fclose(file);
    }
    return *plan.how;
}

/* The error that the call gets, or 0. */
static int judge(const struct seccomp_notif *held)
{
    static char path[2 * PATH_MAX], point[4 * PATH_MAX], arguments[PATH_MAX];
    const Call *call = calls;

    while (call->number != held->data.nr)
        call++;
    if (!has_plan())
        return 0;
    bool kills = strcmp(plan.how, "kill") == 0, fills = strcmp(plan.how, "full") == 0;
    bool is_broken = plan.nth && plan.seen == plan.nth;
    if ((is_broken && !fills) || (fills && call->kind != NEEDS_ROOM) ||
        (!kills && call->kind == ON_SOCKET))
        return 0;
    if (call->kind != ON_SOCKET) {
        find_path(held, call, path);
        if (strncmp(path, folder, strlen(folder)) != 0 || changes_nothing(held, call, path))
            return 0;
    }
    pid_t owner = is_in_sandbox((pid_t)held->pid) ? 0 : owner_of((pid_t)held->pid);
    if (!owner)
        return 0;
    if (is_broken)
        return ENOSPC;
    read_file(owner, "cmdline", arguments);
    snprintf(point, sizeof point, "%s %s %s", strchr(arguments, '\0') + 1, call->name,
             call->kind == ON_SOCKET ? "socket" : path + strlen(folder));
    if (fnmatch(plan.pattern, point, 0) != 0)
        return 0;
    fprintf(log_file, "%s\n", point);
    if (++plan.seen != plan.nth)
        return 0;
    if (kills)
        kill(owner, SIGKILL);
    /* A killed belay makes no further call. A git of its own lives on, and so does make this. */
    return kills ? 0 : fills ? ENOSPC : EIO;
}

static void *supervise(void *unused)
{
    pthread_barrier_wait(&filter_is_set);
    for (;;) {
        struct seccomp_notif held = { 0 };

        if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &held) != 0)
            continue;
        int error = judge(&held);
        ioctl(
            listener, SECCOMP_IOCTL_NOTIF_SEND,
            &(struct seccomp_notif_resp){ .id = held.id,
                                          .error = -error,
                                          .flags = error ? 0 : SECCOMP_USER_NOTIF_FLAG_CONTINUE });
    }
    return unused;
}

/* The filter binds this thread and its children, but not the thread that supervises. */
static int set_filter(void)
{
    struct sock_filter rules[CALL_COUNT + 5] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
    };
    const size_t flags = offsetof(struct seccomp_data, args[2]) +
                         (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? sizeof(int) : 0);
    struct sock_filter *rule = rules + 1;

    /* An open goes on to the look at its flags, and any other of the calls to the last rule. */
    for (size_t i = 0; i < CALL_COUNT; i++)
        *rule++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ, calls[i].number,
                                               CALL_COUNT - i + (calls[i].flags == NONE ? 2 : -1),
                                               i == CALL_COUNT - 1 ? 2 : 0);
    *rule++ = (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, flags);
    *rule++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JSET, WRITING, 1, 0);
    *rule++ = (struct sock_filter)BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW);
    *rule++ = (struct sock_filter)BPF_STMT(BPF_RET, SECCOMP_RET_USER_NOTIF);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                        &(struct sock_fprog){ (unsigned short)(rule - rules), rules });
}

int main(int argc, char **argv)
{
    pthread_t supervisor;
    int code = EXIT_FAILURE, status;

    if (argc < 5)
        return EXIT_FAILURE;
    folder = argv[1];
    plan_path = argv[2];
    log_file = fopen(argv[3], "we");
    belay = argv[4];
    if (!log_file)
        return EXIT_FAILURE;
    setvbuf(log_file, NULL, _IOLBF, 0);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pthread_barrier_init(&filter_is_set, NULL, 2);
    pthread_create(&supervisor, NULL, supervise, NULL);
    listener = set_filter();
    if (listener < 0)
        return EXIT_UNSUPPORTED;
    pthread_barrier_wait(&filter_is_set);
    pid_t first = fork();
    if (first == 0) {
        execv(belay, argv + 4);
        _exit(EXIT_FAILURE);
    }
    /* A client sees its server's end only once nobody else holds the socket that was handed on. */
    if (argc > 5 && strcmp(argv[5], "--serve") == 0)
        close(SERVER_SOCKET);
    for (pid_t ended; (ended = wait(&status)) > 0;)
        if (ended == first)
            code = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    _exit(code);
}

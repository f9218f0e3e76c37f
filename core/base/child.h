/* The one place that starts a child process. Any thread.
 *
 *     g_autoptr(ChildResult) result = child_run(
 *         &(ChildSpec){ .argv = CHILD_ARGV("git", "status"), .folder = root },
 *         &(ChildRun){ .timeout_ms = 5000, .cancel = cancel }, error);
 *     if (!result || !child_check(result, error)) ...
 *
 * A child gets no descriptor of belay's but those that its ChildSpec names. */
#pragma once
#include <glib.h>
#include <sys/types.h>

#include "core/base/cancel.h"

#define CHILD_ARGV(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* Where a standard stream leads. Left out, it is /dev/null, but child_run() captures output. */
typedef struct {
    enum {
        STREAM_DEFAULT,
        STREAM_NULL,
        STREAM_INHERITED,
        STREAM_PIPE,
        STREAM_GIVEN
    } kind;
    int fd;
} ChildStream;

#define CHILD_NULL ((ChildStream){ STREAM_NULL, -1 })
#define CHILD_INHERITED ((ChildStream){ STREAM_INHERITED, -1 })
#define CHILD_PIPE ((ChildStream){ STREAM_PIPE, -1 })      /* For child_start() only. */
#define CHILD_FD(fd) ((ChildStream){ STREAM_GIVEN, (fd) }) /* Borrowed; -1 is /dev/null. */

typedef enum {
    CHILD_SAME_GROUP,  /* belay's process group, so Ctrl+C reaches it. */
    CHILD_NEW_GROUP,   /* Leads a process group. */
    CHILD_JOIN_GROUP,  /* Joins the group of `group_leader`. */
    CHILD_NEW_SESSION, /* Leads a group and a session, and so has no terminal to prompt on. */
} ChildGroup;

typedef struct {
    const char *const *argv;        /* A name with no slash is looked up in the child's PATH. */
    const char *folder;             /* NULL for belay's own. */
    const char *const *environment; /* NULL for belay's own. */
    ChildStream in, out, err;
    const int *extra_fds, *extra_fd_numbers; /* More descriptors, and their numbers in the child. */
    gsize extra_fd_count;
    ChildGroup group;
    pid_t group_leader;
    /* The kernel kills the child when belay ends, however it ends. It also does so when the thread
     * that started the child ends, so that thread must be the one that waits for it. */
    gboolean dies_with_parent;
} ChildSpec;

/* Running to the end */

typedef struct {
    const char *input; /* Its whole stdin, in place of the spec's. */
    gsize input_length;
    int timeout_ms;         /* 0 for no limit. */
    gsize max_output_bytes; /* Of stdout and of stderr, each; 0 for no limit. */
    const Cancel *cancel;
} ChildRun;

typedef enum {
    CHILD_EXITED,
    CHILD_SIGNALLED,
    CHILD_TIMED_OUT,
    CHILD_TOO_MUCH_OUTPUT
} ChildEnd;

typedef struct {
    char *program;
    ChildEnd end;
    int code;           /* The exit code, or 128 plus the signal. 0 only for success. */
    GString *out, *err; /* Any bytes. Past a limit, what had come by then. */
} ChildResult;

/* Runs until the child itself ends, even if a process that it left behind keeps its output open.
 * At a limit or a cancel, the child, and any group that it leads, gets SIGTERM and then SIGKILL.
 * NULL only when it cannot start or is cancelled. `run` may be NULL. */
ChildResult *child_run(const ChildSpec *spec, const ChildRun *run, GError **error);
void child_result_free(ChildResult *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ChildResult, child_result_free)

/* TRUE for exit code 0. Otherwise the error says how it ended and quotes its stderr. */
gboolean child_check(const ChildResult *result, GError **error);

/* Starting, and leaving it to run */

typedef struct {
    pid_t pid;
    int in, out, err; /* The caller's ends of the CHILD_PIPE streams, to close; else -1. */
} Child;

/* The caller must child_wait() for it. The error is BELAY_ERROR_NOT_FOUND for a missing program or
 * folder. After a failure, `child` has pid 0 and no descriptors. */
gboolean child_start(const ChildSpec *spec, Child *child, GError **error);
int child_wait(pid_t pid); /* The exit code, or 128 plus the signal. */

/* Starts a program that outlives belay: it has its own session and no terminal, and is not belay's
 * child, so nobody waits for it. Fails if it cannot be executed. The spec's `group` and
 * `dies_with_parent` do not apply. */
gboolean child_detach(const ChildSpec *spec, GError **error);

#include "core/session/accept-lock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "core/session/sessions.h"

enum {
    RETRY_MS = 40 /* The kernel's own wait for a lock could not be interrupted. */
};

struct AcceptLock {
    int fd;
};

void accept_lock_free(AcceptLock *lock)
{
    if (lock->fd >= 0)
        close(lock->fd);
    g_free(lock);
}

/* Each part is one byte of the file. */
static gboolean try_lock(int fd, AcceptPart part)
{
    return fcntl(fd, F_OFD_SETLK,
                 &(struct flock){ .l_type = F_WRLCK, .l_start = part, .l_len = 1 }) == 0;
}

static gboolean wait_for_lock(Agent *agent, int fd, AcceptPart part, GError **error)
{
    struct pollfd interrupt = { .fd = cancel_fd(agent->cancel), .events = POLLIN };
    gboolean ok = TRUE;

    if (part == ACCEPT_QUEUE)
        actor_status(agent->lead, "queued", "Another session is being accepted first.");
    locks_begin_wait(agent->locks, WAIT_FOR_COMMAND);
    while (ok && !try_lock(fd, part)) {
        ok = errno == EAGAIN || errno == EACCES ||
             error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot lock the project for an accept");
        if (ok && poll(&interrupt, 1, RETRY_MS) > 0)
            ok = cancel_allows(agent->cancel, error);
    }
    locks_end_wait(agent->locks, WAIT_FOR_COMMAND);
    return ok;
}

AcceptLock *accept_lock_take(Agent *agent, AcceptPart part, GError **error)
{
    g_autofree char *path = g_build_filename(agent->project->state_dir, "accept-lock", NULL);
    g_autoptr(AcceptLock) lock = g_new(AcceptLock, 1);

    lock->fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (lock->fd < 0) {
        error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot write %s", path);
        return NULL;
    }
    if (!try_lock(lock->fd, part) && !wait_for_lock(agent, lock->fd, part, error))
        return NULL;
    /* The last holder may have been killed with half of its files written. */
    locks_begin_wait(agent->locks, WAIT_FOR_DISK);
    if (part == ACCEPT_WRITING)
        sessions_mend(agent->project, agent->settings);
    locks_end_wait(agent->locks, WAIT_FOR_DISK);
    return g_steal_pointer(&lock);
}

#include "core/session/accept-lock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "core/model/pause.h"
#include "core/session/sessions.h"

enum {
    RETRY_MS = 40, /* The kernel's own wait for a lock could not be interrupted. */
    /* For a belay that has a session with a killed accept: it mends that as soon as it opens. */
    PATIENCE_MS = 30000,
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

static AcceptLock *take(Agent *agent, AcceptPart part, GError **error)
{
    g_autofree char *path = g_build_filename(agent->project->state_dir, "accept-lock", NULL);
    g_autoptr(AcceptLock) lock = g_new(AcceptLock, 1);

    lock->fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (lock->fd < 0) {
        error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot write %s", path);
        return NULL;
    }
    return try_lock(lock->fd, part) || wait_for_lock(agent, lock->fd, part, error)
               ? g_steal_pointer(&lock)
               : NULL;
}

/* Accepts that a kill cut short */

static gboolean is_unfinished(const Agent *agent, const char *id)
{
    g_autofree char *layer = sessions_layer(agent->project, id);

    return workspace_has_unfinished_accept(layer);
}

/* The ids of the other sessions that have one. Without the lock, it may just be under way. */
static GPtrArray *list_unfinished(Agent *agent)
{
    g_autofree char *all = project_session_dir(agent->project, NULL);
    g_autoptr(GDir) folder = g_dir_open(all, 0, NULL);
    GPtrArray *ids = g_ptr_array_new_with_free_func(g_free);

    locks_begin_wait(agent->locks, WAIT_FOR_DISK);
    for (const char *id; folder && (id = g_dir_read_name(folder));)
        if (!g_str_equal(id, agent->id) && is_unfinished(agent, id))
            g_ptr_array_add(ids, g_strdup(id));
    locks_end_wait(agent->locks, WAIT_FOR_DISK);
    return ids;
}

/* Needs both ACCEPT_WRITING and that session. Opening its workspace is what mends it. */
static gboolean mend(Agent *agent, const char *id, GError **error)
{
    g_autofree char *layer = sessions_layer(agent->project, id);

    locks_begin_wait(agent->locks, WAIT_FOR_DISK);
    Sandbox *sandbox = sandbox_new(agent->project, agent->settings, layer, error);
    Workspace *ws =
        sandbox ? workspace_open(agent->project, layer, agent->settings, sandbox, error) : NULL;
    gboolean ok = ws != NULL;

    g_clear_pointer(&ws, workspace_free);
    g_clear_pointer(&sandbox, sandbox_free);
    locks_end_wait(agent->locks, WAIT_FOR_DISK);
    return ok;
}

/* BELAY_ERROR_BUSY if a belay has that session. */
static gboolean mend_other(Agent *agent, const char *id, GError **error)
{
    int held = sessions_is_open(agent->project, id) ? -1 : sessions_lock(agent->project, id, NULL);
    gboolean ok = held >= 0 ? mend(agent, id, error)
                            : error_set(error, BELAY_ERROR_BUSY,
                                        "Another belay has it open. Quit that one, and repeat.");

    if (held >= 0)
        close(held);
    if (!ok)
        g_prefix_error(error, "Nothing was done, since an accept of session %s is half done. ", id);
    return ok;
}

static gboolean mend_others(Agent *agent, GError **error)
{
    g_autoptr(GPtrArray) ids = list_unfinished(agent);

    for (guint i = 0; i < ids->len; i++)
        if (!mend_other(agent, ids->pdata[i], error))
            return FALSE;
    return TRUE;
}

gboolean accept_lock_mend(Agent *agent, GError **error)
{
    g_autoptr(GPtrArray) others = list_unfinished(agent);
    gboolean has_own = !agent->ws && is_unfinished(agent, agent->id);

    for (guint i = others->len; i-- > 0;)
        if (sessions_is_open(agent->project, others->pdata[i]))
            g_ptr_array_remove_index(others, i);
    if (!has_own && !others->len)
        return TRUE;
    g_autoptr(AcceptLock) writing = take(agent, ACCEPT_WRITING, error);
    for (guint i = 0; writing && i < others->len; i++)
        mend_other(agent, others->pdata[i], NULL);
    return writing && (!has_own || mend(agent, agent->id, error));
}

static gboolean wait_for_mender(Agent *agent, GError **error)
{
    locks_begin_wait(agent->locks, WAIT_FOR_COMMAND);
    gboolean ok = pause_for(2 * RETRY_MS, NULL, agent->cancel, error);
    locks_end_wait(agent->locks, WAIT_FOR_COMMAND);
    return ok;
}

AcceptLock *accept_lock_take(Agent *agent, AcceptPart part, GError **error)
{
    gint64 until_ms = clock_steady_ms() + PATIENCE_MS;

    for (gboolean has_said = FALSE;; has_said = TRUE) {
        g_autoptr(AcceptLock) lock = take(agent, part, error);
        g_autoptr(GError) failure = NULL;

        if (!lock || part == ACCEPT_QUEUE || mend_others(agent, &failure))
            return g_steal_pointer(&lock);
        if (!error_is(failure, BELAY_ERROR_BUSY) || clock_steady_ms() > until_ms) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return NULL;
        }
        /* The belay that has that session needs the lock to mend it. */
        g_clear_pointer(&lock, accept_lock_free);
        if (!has_said)
            agent_notice(agent, "info", "Waiting for another belay to mend a killed accept.");
        if (!wait_for_mender(agent, error))
            return NULL;
    }
}

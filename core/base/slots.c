/* Slot N is a lock on byte N of the pool's file "slots". Whoever waits has a ticket: a file that is
 * named for the time at which they came, and that they touch at each look. A ticket that is not
 * touched stops counting, so a waiter that is killed or suspended holds nobody up.
 *
 * Waiters look again after a short sleep. No wait for any one of several locks can be interrupted,
 * and inotify tells of a dead holder's file before its locks are gone. */
#include "core/base/slots.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "core/base/paths.h"

enum {
    MOST_SLOTS = 1024,
    NEXT_IN_LINE_MS = 15,
    FURTHER_BACK_MS = 100,
    TICKET_SECONDS = 3,
};

#define TICKET_PREFIX "ticket-"

struct Slot {
    char *folder;
    int limit;
    int fd;       /* Of the file "slots"; -1 where there is no limit. */
    char *ticket; /* Its name, while this waits. */
    gboolean is_held;
};

char *slots_folder(const char *name)
{
    g_autofree char *path = g_build_filename("shared-1", name, NULL);

    return paths_state(path);
}

Slot *slot_new(const char *name, gint64 limit)
{
    Slot *slot = g_new(Slot, 1);

    *slot = (Slot){ .folder = slots_folder(name), .limit = (int)MIN(limit, MOST_SLOTS), .fd = -1 };
    g_autofree char *path = g_build_filename(slot->folder, "slots", NULL);
    if (paths_make_folder(slot->folder, NULL) && limit > 0)
        slot->fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    slot->is_held = slot->fd < 0;
    return slot;
}

static void drop_ticket(Slot *slot)
{
    g_autofree char *name = g_steal_pointer(&slot->ticket);
    g_autofree char *path = name ? g_build_filename(slot->folder, name, NULL) : NULL;

    if (path)
        unlink(path);
}

void slot_free(Slot *slot)
{
    drop_ticket(slot);
    if (slot->fd >= 0) {
        /* A child that is being started may have a copy of the descriptor. */
        fcntl(slot->fd, F_OFD_SETLK, &(struct flock){ .l_type = F_UNLCK });
        close(slot->fd);
    }
    g_free(slot->folder);
    g_free(slot);
}

static void touch_ticket(Slot *slot)
{
    if (!slot->ticket)
        slot->ticket = g_strdup_printf(TICKET_PREFIX "%020" G_GINT64_FORMAT "-%08x",
                                       g_get_real_time(), g_random_int());
    g_autofree char *path = g_build_filename(slot->folder, slot->ticket, NULL);
    if (utimensat(AT_FDCWD, path, NULL, 0) < 0)
        paths_write(path, "", NULL);
}

static int count_ahead(const Slot *slot)
{
    g_autoptr(GDir) folder = g_dir_open(slot->folder, 0, NULL);
    gint64 now_s = g_get_real_time() / G_USEC_PER_SEC;
    int ahead = 0;

    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        if (!g_str_has_prefix(name, TICKET_PREFIX) ||
            (slot->ticket && strcmp(name, slot->ticket) >= 0))
            continue;
        g_autofree char *path = g_build_filename(slot->folder, name, NULL);
        struct stat st;

        if (stat(path, &st) == 0 && ABS(now_s - st.st_mtime) <= TICKET_SECONDS)
            ahead++;
        else
            unlink(path);
    }
    return ahead;
}

/* Leaves a free slot for each of those who are `ahead`. */
static gboolean take_free(const Slot *slot, int ahead)
{
    for (int i = 0; i < slot->limit; i++) {
        struct flock byte = { .l_type = F_WRLCK, .l_start = i, .l_len = 1 };

        if (ahead > 0)
            ahead -= fcntl(slot->fd, F_OFD_GETLK, &byte) < 0 || byte.l_type == F_UNLCK;
        else if (fcntl(slot->fd, F_OFD_SETLK, &byte) == 0 || (errno != EAGAIN && errno != EACCES))
            return TRUE; /* A file system that has no locks sets no limit. */
    }
    return FALSE;
}

gboolean slot_wait(Slot *slot, gint64 timeout_ms, const Cancel *cancel)
{
    gint64 end_ms = clock_steady_ms() + timeout_ms;

    while (!slot->is_held) {
        int ahead = count_ahead(slot);

        slot->is_held = take_free(slot, ahead);
        if (slot->is_held)
            break;
        touch_ticket(slot);
        if (cancel_is_raised(cancel) || (timeout_ms >= 0 && clock_steady_ms() >= end_ms))
            return FALSE;
        g_poll(&(GPollFD){ .fd = cancel_fd(cancel), .events = G_IO_IN }, 1,
               ahead < slot->limit ? NEXT_IN_LINE_MS : FURTHER_BACK_MS);
    }
    drop_ticket(slot);
    return TRUE;
}

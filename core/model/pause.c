#include "core/model/pause.h"

#include <poll.h>

gboolean pause_for(gint64 wait_ms, const Cancel *skip, const Cancel *cancel, GError **error)
{
    gint64 end_us = g_get_monotonic_time() + wait_ms * 1000;
    struct pollfd fds[] = {
        { .fd = cancel_fd(skip), .events = POLLIN },
        { .fd = cancel_fd(cancel), .events = POLLIN },
    };

    while (cancel_allows(cancel, error)) {
        gint64 left_us = end_us - g_get_monotonic_time();
        if (left_us <= 0 || cancel_is_raised(skip))
            return TRUE;
        poll(fds, G_N_ELEMENTS(fds), (int)(left_us / 1000) + 1);
    }
    return FALSE;
}

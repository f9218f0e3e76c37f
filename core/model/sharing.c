#include "core/model/sharing.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "core/model/pause.h"
#include "core/model/retry.h"

enum {
    /* A request spends most of its time waiting for the server, so one core can serve many. */
    REQUESTS_PER_CORE = 8,
    MOST_USUAL_REQUESTS = 64,
    WORTH_A_NOTICE_MS = 1000,
    LONGEST_PAUSE_MS = 600000, /* A pause that ends later was written under another clock. */
    MOST_JITTER_MS = 2000,
};

static char *pool_name(const Provider *provider)
{
    g_autofree char *address =
        provider->is_embedded ? g_strdup("embedded") : provider_address(provider);

    for (gsize end = strlen(address); end && address[end - 1] == '/'; end--)
        address[end - 1] = '\0';
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, address, -1);
    return g_strdup_printf("provider-%.16s", hash);
}

static gint64 request_limit(const Share *share)
{
    g_autofree char *group = g_strconcat("provider ", share->provider->name, NULL);
    gint64 cores = g_get_num_processors();
    gint64 usual = MIN(REQUESTS_PER_CORE * cores, MOST_USUAL_REQUESTS);

    return settings_count(share->settings, group, "max_requests",
                          settings_count(share->settings, "machine", "max_requests", usual));
}

/* The pool's file "pause" holds the time until which nothing is sent. Returns that, after putting
 * it off until `at_least_ms` if that is not 0. */
static gint64 pause_end_ms(const Share *share, gint64 at_least_ms)
{
    g_autofree char *pool = pool_name(share->provider), *folder = slots_folder(pool);
    g_autofree char *path = g_build_filename(folder, "pause", NULL);
    int fd = open(path, O_CLOEXEC | (at_least_ms ? O_RDWR | O_CREAT : O_RDONLY), 0600);
    gint64 end_ms = 0;

    if (fd < 0)
        return 0;
    flock(fd, at_least_ms ? LOCK_EX : LOCK_SH);
    if (read(fd, &end_ms, sizeof end_ms) != sizeof end_ms ||
        end_ms > clock_wall_ms() + LONGEST_PAUSE_MS)
        end_ms = 0;
    if (at_least_ms > end_ms && pwrite(fd, &at_least_ms, sizeof at_least_ms, 0) > 0)
        end_ms = at_least_ms;
    flock(fd, LOCK_UN);
    close(fd);
    return end_ms;
}

static void announce(const Share *share, const char *why, gint64 until_ms)
{
    if (share->listener && share->listener->on_queued)
        share->listener->on_queued(share->listener->data, why, until_ms);
}

static gint64 pause_left_ms(const Share *share)
{
    gint64 end_ms = pause_end_ms(share, 0);

    return end_ms > share->excused_until_ms ? MAX(end_ms - clock_wall_ms(), 0) : 0;
}

static gboolean sit_out_pause(Share *share, gint64 left_ms, GError **error)
{
    static const char why[] = "The provider has limited the rate of your requests (429).";
    Cancel *skip = share->listener ? share->listener->skip_wait : NULL;
    /* Those who waited together should not come back together. */
    gint64 wait_ms = left_ms + g_random_int_range(0, (int)MIN(left_ms / 4, MOST_JITTER_MS) + 1);

    if (skip)
        cancel_reset(skip);
    announce(share, why, clock_wall_ms() + wait_ms);
    if (wait_ms >= WORTH_A_NOTICE_MS)
        listener_notice(share->listener, "%s This one waits %d s.", why,
                        (int)((wait_ms + 500) / 1000));
    if (!pause_for(wait_ms, skip, share->cancel, error))
        return FALSE;
    if (cancel_is_raised(skip))
        share->excused_until_ms = pause_end_ms(share, 0);
    announce(share, NULL, 0);
    return TRUE;
}

static Slot *take_slot(const Share *share, GError **error)
{
    g_autofree char *pool = pool_name(share->provider);
    gint64 limit = request_limit(share);
    g_autoptr(Slot) slot = slot_new(pool, limit);

    if (slot_wait(slot, 0, share->cancel))
        return g_steal_pointer(&slot);
    g_autofree char *why = g_strdup_printf("Waiting for a turn at the provider, which gets %d "
                                           "request%s at once (max_requests).",
                                           (int)limit, limit == 1 ? "" : "s");
    announce(share, why, 0);
    if (!slot_wait(slot, WORTH_A_NOTICE_MS, share->cancel) && !cancel_is_raised(share->cancel))
        listener_notice(share->listener, "%s", why);
    slot_wait(slot, -1, share->cancel);
    if (!cancel_allows(share->cancel, error))
        return NULL;
    announce(share, NULL, 0);
    return g_steal_pointer(&slot);
}

gboolean share_begin(Share *share, GError **error)
{
    for (;;) {
        share->slot = take_slot(share, error);
        if (!share->slot)
            return FALSE;
        /* Only now, since the request that had the slot may have met the 429. */
        gint64 left_ms = pause_left_ms(share);
        if (!left_ms)
            return TRUE;
        g_clear_pointer(&share->slot, slot_free);
        if (!sit_out_pause(share, left_ms, error))
            return FALSE;
    }
}

void share_end(Share *share, const Failure *failure, int attempt)
{
    if (failure->status == 429 && failure->kind == FAILURE_PASSING) {
        /* This request waits out the pause in retry_wait(), so it is not held to it a second time.
         */
        share->excused_until_ms = clock_wall_ms() + retry_least_wait_ms(failure, attempt);
        pause_end_ms(share, share->excused_until_ms);
    }
    g_clear_pointer(&share->slot, slot_free);
}

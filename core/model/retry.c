#include "core/model/retry.h"

#include "core/model/error-wording.h"
#include "core/model/pause.h"

enum {
    USUAL_RETRIES = 5,
    OVERLOADED_RETRIES = 15, /* With the waits below, about eight minutes. */
    UNREACHED_RETRIES = 2,   /* A server that never answered is more likely absent than busy. */
    MOST_RETRIES = 100,
    FIRST_WAIT_MS = 500,
    LONGEST_WAIT_MS = 60000,
};

static gboolean is_overloaded(const Failure *failure)
{
    return failure->status == 429 || failure->status == 503 || failure->status == 529 ||
           (failure->words &&
            wording_matches("overloaded|at capacity|high demand", failure->words));
}

static void announce(const ModelListener *listener, int attempt, int retries, gint64 wait_ms,
                     const char *why)
{
    if (listener && listener->on_retry)
        listener->on_retry(listener->data, attempt + 1, retries + 1, wait_ms, why);
}

gint64 retry_least_wait_ms(const Failure *failure, int attempt)
{
    gint64 usual_ms = MIN((gint64)FIRST_WAIT_MS << MIN(attempt - 1, 16), LONGEST_WAIT_MS);

    return failure->wait_ms ? failure->wait_ms : usual_ms * 3 / 4;
}

gboolean retry_wait(const Settings *settings, const Provider *provider, const Failure *failure,
                    int attempt, const ModelListener *listener, Cancel *cancel, GError **error)
{
    gint64 wanted = settings_count(settings, "model", "retries",
                                   is_overloaded(failure) ? OVERLOADED_RETRIES : USUAL_RETRIES);
    int retries = (int)MIN(wanted, provider->was_reached ? MOST_RETRIES : UNREACHED_RETRIES);
    gint64 wait_ms = retry_least_wait_ms(failure, attempt);

    if (failure->kind != FAILURE_PASSING || attempt > retries)
        return failure_to_error(failure, error);
    /* Workers that failed together should not come back together. */
    if (!failure->wait_ms)
        wait_ms += g_random_int_range(0, (int)wait_ms / 3);
    Cancel *skip = listener ? listener->skip_wait : NULL;
    if (skip)
        cancel_reset(skip);
    announce(listener, attempt, retries, wait_ms, failure->text);
    if (!pause_for(wait_ms, skip, cancel, error))
        return FALSE;
    if (cancel_is_raised(skip)) /* So that every countdown ends. */
        announce(listener, attempt, retries, 0, "You ended the wait.");
    return TRUE;
}

/* Whoever hears of a request to a model while it is under way. */
#pragma once
#include "core/base/cancel.h"

/* Called on the caller's thread during model_complete(). It, or any callback, may be NULL. */
typedef struct {
    void (*on_delta)(gpointer data, const char *text, gboolean is_reasoning);
    /* Deltas so far are void. */
    void (*on_retry)(gpointer data, int attempt, int max_attempts, gint64 wait_ms, const char *why);
    /* The request waits for other sessions' sake, until that time if it is not 0. `why` is a
     * sentence, or NULL once the wait is over. */
    void (*on_queued)(gpointer data, const char *why, gint64 until_ms);
    void (*on_notice)(gpointer data, const char *text); /* "Loading the model", say. */
    /* A download, a few times a second. Without it, on_notice hears of each tenth. */
    void (*on_progress)(gpointer data, const char *what, gint64 done_bytes, gint64 total_bytes);
    Cancel *skip_wait; /* Raising it ends a wait for a retry; or NULL. Reset before each wait. */
    gpointer data;
} ModelListener;

void listener_notice(const ModelListener *listener, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Talking to a ModelListener, which may be NULL, and waiting without going deaf to it. */
#pragma once
#include "core/net/http.h"

/* Called on the caller's thread during model_complete(). It, or any callback, may be NULL. */
typedef struct {
    void (*on_delta)(gpointer data, const char *text, gboolean is_reasoning);
    /* Deltas so far are void. */
    void (*on_retry)(gpointer data, int attempt, int max_attempts, gint64 wait_ms, const char *why);
    void (*on_notice)(gpointer data, const char *text); /* "Loading the model", say. */
    /* A download, a few times a second. Without it, on_notice hears of each tenth. */
    void (*on_progress)(gpointer data, const char *what, gint64 done_bytes, gint64 total_bytes);
    /* Called whenever `wake_fd` is readable, also while waiting to retry; it must drain it. */
    void (*on_wake)(gpointer data);
    int wake_fd;
    gpointer data;
} ModelListener;

void listener_notice(const ModelListener *listener, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Has the transfer serve the listener's `wake_fd`. */
void listener_attend(const ModelListener *listener, HttpRequest *request);
/* Fails only with BELAY_ERROR_CANCELLED. */
gboolean listener_wait(const ModelListener *listener, gint64 wait_ms, Cancel *cancel,
                       GError **error);

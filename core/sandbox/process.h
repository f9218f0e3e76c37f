/* A command that a runner has been asked to run. One thread at a time. */
#pragma once
#include "core/sandbox/command-proxy.h"
#include "core/sandbox/runner-client.h"

typedef struct Process {
    int reply;
    int streams[2];      /* The read ends of its stdout and stderr; -1 on a terminal. */
    Runner *own_box;     /* Ends with it; or NULL. */
    CommandProxy *proxy; /* Likewise. Whoever waits for the command must accept for it. */
    GArray *relays;      /* Likewise. */
    gboolean has_hosts;  /* Any host was allowed to it when it started. */
    int problem;         /* After process_wait(): the errno for which it never ran; or 0. */
    gint64 started_ms;   /* By the monotonic clock; 0 to count from process_wait(). */
    gint64 limits[LIMIT_COUNT];
    /* For a job, whose output is then not kept. Gets the command's `data`. */
    void (*on_port)(gpointer data, int port);
} Process;

/* Returns once the command and all that it started has ended. */
CommandResult *process_wait(Process *process, const Command *command, Cancel *cancel,
                            GError **error);
void process_free(Process *process); /* Ends it first, if need be. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Process, process_free)

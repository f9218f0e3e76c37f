/* A conversation with server.bash on another machine: one request at a time, each answered by two
 * streams and a status. One thread at a time. */
#pragma once
#include "core/remote/transport.h"

typedef struct Link Link;

/* Starts the server, and waits until it answers. `name` is for messages. All three must outlive the
 * link. `patience_ms` is as in LinkRequest. */
Link *link_open(const Transport *transport, gpointer way, const char *name, Cancel *cancel,
                int patience_ms, GError **error);
void link_free(Link *link);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Link, link_free)

typedef struct {
    const char *const *words; /* A function of the server's, and its arguments. */
    GBytes *input;            /* Or NULL. */
    const int *input_file;    /* In place of that, all of an open file; or NULL. */
    gboolean is_uploaded;     /* In place of both: the transport has stored the input there. */
    /* Takes the output as it comes. FALSE, with `error` set, breaks the link. NULL drops it. */
    gboolean (*on_output)(gpointer data, const char *bytes, gsize length, gboolean is_stderr,
                          GError **error);
    gpointer data;
    int timeout_ms;      /* For the whole answer; 0 for none. */
    gboolean is_command; /* The server listens for signs of life meanwhile, and for a stop. */
    int stop_fd;         /* Readable when the answer is no longer wanted; or -1. */
    int patience_ms;     /* How long it is still awaited then, before the link is given up. */
} LinkRequest;

/* The status, from 0 to 255. After -1 the link is of no more use: the error is
 * BELAY_ERROR_CANCELLED if it was given up, and else BELAY_ERROR_SANDBOX. */
int link_ask(Link *link, const LinkRequest *request, GError **error);
/* The same where only 0 will do. Another status is an error that quotes stderr. */
gboolean link_call(Link *link, const LinkRequest *request, GError **error);
/* That, returning stdout, of up to 256 MiB. */
GString *link_read(Link *link, LinkRequest request, GError **error);

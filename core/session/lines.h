/* JSON lines on a Unix socket, as both ends of a connection read and write them. */
#pragma once
#include "core/base/json.h"

/* A message of 4 MiB fits even where each byte takes six in JSON. */
#define MAX_REQUEST_BYTES ((gsize)32 << 20)

typedef struct Lines Lines;

Lines *lines_new(void);
void lines_free(Lines *lines);

/* Reads what has come, without waiting. FALSE once the other end has closed. */
gboolean lines_read(Lines *lines, int socket);
/* The next whole line, without its end, until the next lines_read(); or NULL. */
const char *lines_next(Lines *lines, gsize *length);
gboolean lines_has_next(Lines *lines);
/* The bytes that were read and not yet returned. */
gsize lines_unread(const Lines *lines);
/* The descriptor that came last, to close; or -1. */
int lines_take_descriptor(Lines *lines);

/* Waits until it is all sent. `descriptor` goes with it, unless it is -1. */
gboolean lines_send(int socket, const char *line, int descriptor);

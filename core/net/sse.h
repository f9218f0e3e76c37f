/* Server-sent events, from bytes in pieces of any size. The caller bounds the total. */
#pragma once
#include <glib.h>

/* `event` is "" when unnamed. `text` ends in a NUL, and may hold others and invalid UTF-8.
 * An "error:" line, which old llama-server sends, arrives as an event named "error". */
typedef void (*SseHandler)(gpointer data, const char *event, const char *text, gsize length);

typedef struct Sse Sse;

Sse *sse_new(SseHandler handler, gpointer data);
void sse_free(Sse *sse);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sse, sse_free)

void sse_feed(Sse *sse, const char *bytes, gsize length);
void sse_end(Sse *sse); /* Delivers a last event that lacks its blank line. */

/* For resuming a stream: the id as of the last whole event (NULL for none), and the wait that the
 * server asked for. */
const char *sse_last_id(const Sse *sse);
gint64 sse_retry_ms(const Sse *sse, gint64 fallback);

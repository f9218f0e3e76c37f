/* Reads the stream with which envd, the daemon in an E2B sandbox, answers a request to start a
 * process. None of it is trusted. Pure. */
#pragma once
#include <glib.h>

typedef struct {
    GByteArray *unread;
    gint64 pid;         /* 0 until the process has started. */
    GString *output[2]; /* Its stdout and stderr, for the caller to empty. */
    gboolean has_ended;
    char *problem; /* With `has_ended`: why, unless the process just exited. Or NULL. */
} EnvdStream;

EnvdStream envd_stream(void);
void envd_stream_clear(EnvdStream *stream);
void envd_stream_feed(EnvdStream *stream, const char *bytes, gsize length);

GString *envd_frame(const char *json); /* A request's body. */

/* Reads what server.bash sends. None of it is trusted. Pure. */
#pragma once
#include <glib.h>
#include <sys/types.h>

/* A stream of output that ends with a mark and a status. */
typedef struct {
    const char *mark;
    GString *held; /* What may be the start of the mark. */
    int status;    /* -1 until the end. */
} ReplyStream;

char *reply_mark_new(void);
ReplyStream reply_stream(const char *mark);
void reply_stream_clear(ReplyStream *stream);
/* Returns the output that is now certain. It is the same however the bytes are divided. */
GString *reply_stream_feed(ReplyStream *stream, const char *bytes, gsize length);

typedef struct {
    const char *path; /* From the root, with no "." or ".." in it. */
    /* S_IFREG, S_IFLNK or S_IFDIR with the permissions; 0 for what went. */
    mode_t mode;
    gboolean is_closed; /* A folder that the account may not read. */
} ListedFile;

/* The ListedFiles of an answer to `changes`, or with `all_came` to `relist`: one for each path,
 * parents first. They point into `text`. NULL for what is no such answer. */
GArray *reply_listing(const GString *text, gboolean all_came, GError **error);
/* From paths to their hashes in hexadecimal, which point into an answer to `hashes`, and change it.
 */
GHashTable *reply_hashes(GString *text);

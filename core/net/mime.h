/* A Mail as libcurl sends it. No text of the caller's can begin a header of its own. */
#pragma once
#include <curl/curl.h>
#include <glib.h>

typedef struct {
    const char *name;
    const char *media_type;
    GBytes *content;
} Attachment;

typedef struct {
    const char *subject; /* Any text: it is made one line, and encoded. */
    const char *body;
    /* Taken in order while they fit the limit. The body names those that do not. */
    const Attachment *attachments;
    guint attachment_count;
} Mail;

/* `from` and each of `to` are plain addresses. `name` is the sender's, and may be any text. */
struct curl_slist *mime_headers(const Mail *mail, const char *name, const char *from, char **to);
curl_mime *mime_body(CURL *curl, const Mail *mail, gsize max_attached_bytes);

/* HTTP over libcurl, on a connection that stays open. One thread at a time for each Http. */
#pragma once
#include <curl/curl.h>

#include "core/base/cancel.h"

/* A transfer that broke. The code is a CURLcode, and the message is curl's phrase for it. */
#define HTTP_ERROR (http_error_quark())
GQuark http_error_quark(void);

typedef struct Http Http;

typedef struct {
    const char *url;            /* http or https. */
    const char *method;         /* NULL: POST with a body, else GET. */
    const char *const *headers; /* "Name: value", NULL-terminated; or NULL. */
    const char *body;
    gsize body_length;
    const char
        *ca_file; /* Authorities to trust. NULL: CURL_CA_BUNDLE, SSL_CERT_FILE or the system's. */
    gboolean follow_redirects; /* Never with a secret in `headers`. */
    gint64 timeout_ms;         /* For the whole transfer; 0: none. */
    gint64 stall_ms;           /* For silence; 0: none. Fails with CURLE_OPERATION_TIMEDOUT. */
    gint64 max_bytes;          /* Of the body; 0: none. Fails with CURLE_FILESIZE_EXCEEDED. */

    /* Any of these may be NULL. */
    /* Takes the body of a 2xx reply as it arrives; FALSE ends the transfer without an error. */
    gboolean (*on_body)(gpointer data, const char *bytes, gsize length);
    void (*on_set_up)(gpointer data, CURL *handle); /* Sets further options, last. */
    gpointer data;
} HttpRequest;

Http *http_new(void); /* Costs nothing until the first transfer. */
void http_free(Http *http);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Http, http_free)

/* TRUE for a reply of any status. Fails with HTTP_ERROR or BELAY_ERROR_CANCELLED. */
gboolean http_send(Http *http, const HttpRequest *request, Cancel *cancel, GError **error);

/* Of the latest reply, also from within on_body; borrowed until the next transfer. */
int http_status(const Http *http);                           /* 0 when none came. */
const char *http_header(const Http *http, const char *name); /* NULL when absent. */
const GString *http_body(const Http *http);                  /* What on_body did not take. */
gboolean http_was_sent(const Http *http); /* FALSE when no connection was made. */

/* Has a handle trust `ca_file` or, if that is NULL, the authorities that the environment names. */
void http_trust_authorities(CURL *handle, const char *ca_file);

gboolean http_is_loopback(const char *url);

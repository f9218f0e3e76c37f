/* A Mail as libcurl sends it. No text of the caller's can begin a header of its own. */
#pragma once
#include <curl/curl.h>

#include "core/net/mail.h"

/* `from` and each of `to` are plain addresses. */
struct curl_slist *mime_headers(const Mail *mail, const char *from, char **to);
curl_mime *mime_body(CURL *curl, const Mail *mail, gsize max_attached_bytes);

/* Raw text: UTF-8 that may also hold half a character, half a surrogate pair or a NUL, each as
 * bytes that are not valid UTF-8. Pieces of a stream stay raw until they are joined, so that
 * halves find each other, and so that what is left over is noticed instead of lost. */
#pragma once
#include "core/base/json.h"

/* Parses one JSON value, whose strings are raw. NULL when it is not JSON. */
cJSON *raw_text_parse_json(const char *text, gsize length);

/* How many of the bytes need nothing that may still follow. */
gsize raw_text_settled_length(const char *text, gsize length);

/* Valid UTF-8, with U+FFFD for what had no such form; `lossy`, unless NULL, says if any did. */
char *raw_text_to_utf8(const char *text, gsize length, gboolean *lossy);

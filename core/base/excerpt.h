/* Cutting a command's long output without losing its failures. Pure. */
#pragma once
#include <glib.h>

/* As text_clip(), but lines of the missing part that look like failures are kept too, with their
 * numbers and the lines after them. */
char *excerpt_output(const char *text, gsize max_bytes, const char *remedy);
/* The offset of the first line from `start` on that looks like a failure; `end` if none is before
 * that. */
gsize excerpt_find_failure(const char *text, gsize start, gsize end);

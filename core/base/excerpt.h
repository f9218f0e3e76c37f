/* Cutting a command's long output without losing its failures. Pure. */
#pragma once
#include <glib.h>

/* As text_clip(), but lines of the missing part that look like failures are kept too, with their
 * numbers and the lines after them. */
char *excerpt_output(const char *text, gsize max_bytes, const char *remedy);

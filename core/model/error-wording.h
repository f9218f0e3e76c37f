/* What the text of a server's error says. No two servers word it alike. */
#pragma once
#include <glib.h>

gboolean wording_matches(const char *pattern, const char *text); /* Letter case is free. */

gboolean wording_says_too_many_tokens(const char *text);
gboolean wording_says_too_many_bytes(const char *text);
gint64 wording_window(const char *text);  /* The window that an overflow names; else 0. */
gint64 wording_wait_ms(const char *text); /* The wait that it asks for; else 0. */
/* The number in the pattern's first group, which may have commas in it; -1 without a match. */
double wording_number(const char *pattern, const char *text);

/* Whether a text backs a statement. Pure. */
#pragma once
#include <glib.h>

/* Whether `quote` is a passage of `text`, whatever the white space. A few characters are none. */
gboolean quote_stands_in(const char *quote, const char *text);
/* The same for each of its lines, since a listing puts a number before each. */
gboolean quote_lines_stand_in(const char *quote, const char *text);
/* Whether `evidence` has two in three of the statement's telling words, and all its numbers and
 * negations. That it passed goes without saying. This tells only what the two are about. */
gboolean quote_bears_on(const char *evidence, const char *statement);
/* Whether the two share even one telling word or number. */
gboolean quote_touches(const char *quote, const char *statement);

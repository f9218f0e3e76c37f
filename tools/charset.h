/* What can be told of a text's encoding from its bytes, which hold no NUL. Pure. */
#pragma once
#include <glib.h>

/* The encoding, other than UTF-8, that the text declares or plainly has; else NULL. Converting the
 * text to UTF-8 and back gives the same bytes. g_free() it. */
char *charset_detect(const char *bytes);
/* Whether a text that is not valid UTF-8 is clearly UTF-8 with a few stray bytes. */
gboolean charset_is_mostly_utf8(const char *bytes);
/* For a text of unknown encoding: whether `after` has no character beyond ASCII that `before`
 * lacks, and none of those that it had cut in half. */
gboolean charset_adds_only_ascii(const char *before, const char *after);

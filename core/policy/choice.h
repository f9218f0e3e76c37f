/* A choice is a list of globs with | between them: "apply|roll*". NULL is a choice of nothing. */
#pragma once
#include <glib.h>

gboolean choice_matches(const char *choices, const char *text);

/* Whether `test` holds for one of the globs. It is not called for a glob whose first letter or
 * digit differs from that of `text`. */
typedef gboolean (*GlobTest)(const char *glob, const char *text);
gboolean choice_any(const char *choices, const char *text, GlobTest test);
gboolean choice_glob_matches(const char *glob, const char *text); /* The usual test. */

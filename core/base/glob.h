/* Globs for paths: * ? and [...] stay inside one name, and a name that is just ** stands for any
 * number of names. Strings that are returned are the caller's to g_free(). */
#pragma once
#include <glib.h>

/* Matches a relative path, as a person writes a pattern in settings or on a card: one with no
 * slash matches a name at any depth, and one that ends in a slash or in ** matches a folder and all
 * that is in it. */
gboolean glob_matches_path(const char *pattern, const char *path);
/* Whether any of the patterns does; they end with NULL. */
gboolean glob_any_matches_path(const char *const *patterns, const char *path);

/* As fnmatch() without flags, and quicker. */
gboolean glob_matches_name(const char *pattern, const char *name);

/* Matches a pattern and a path that are already split at their slashes. As in .gitignore, a
 * trailing ** needs at least one name. */
gboolean glob_matches_names(char *const *pattern, char *const *names);

char *glob_escape(const char *text);   /* The glob that matches only `text`. */
char *glob_unescape(const char *glob); /* Drops the backslashes that make characters literal. */

#include "core/base/glob.h"

#include <fnmatch.h>

/* In a UTF-8 locale, fnmatch() first converts both texts. A large tree asks it millions of times,
 * and a plain character at either end of the pattern settles most of those. */
gboolean glob_matches_name(const char *pattern, const char *name)
{
    if (*pattern && *name) {
        char last = pattern[strlen(pattern) - 1];
        if ((*pattern != *name && !strchr("*?[\\", *pattern)) ||
            (last != name[strlen(name) - 1] && !strchr("*?]", last)))
            return FALSE;
    }
    return fnmatch(pattern, name, 0) == 0;
}

/* Only the last "**" ever needs another try, which keeps this from taking exponential time. */
gboolean glob_matches_names(char *const *pattern, char *const *names)
{
    char *const *retry_pattern = NULL, *const *retry_names = NULL;

    while (*names) {
        if (*pattern && g_str_equal(*pattern, "**")) {
            if (!pattern[1])
                return TRUE;
            retry_pattern = ++pattern;
            retry_names = names;
        } else if (*pattern && glob_matches_name(*pattern, *names)) {
            pattern++;
            names++;
        } else if (retry_pattern) {
            pattern = retry_pattern;
            names = ++retry_names;
        } else {
            return FALSE;
        }
    }
    return !*pattern;
}

gboolean glob_matches_path(const char *pattern, const char *path)
{
    g_autofree char *whole = g_strconcat(strchr(pattern, '/') ? "" : "**/",
                                         g_str_has_prefix(pattern, "./") ? pattern + 2 : pattern,
                                         g_str_has_suffix(pattern, "/") ? "**" : "", NULL);
    g_auto(GStrv) parts = g_strsplit(whole, "/", -1);
    g_auto(GStrv) names = g_strsplit(path, "/", -1);

    if (glob_matches_names(parts, names))
        return TRUE;
    /* The folder itself matches too. */
    for (guint count = g_strv_length(parts); count && g_str_equal(parts[count - 1], "**"); count--)
        g_clear_pointer(&parts[count - 1], g_free);
    return glob_matches_names(parts, names);
}

gboolean glob_any_matches_path(const char *const *patterns, const char *path)
{
    for (; *patterns; patterns++)
        if (glob_matches_path(*patterns, path))
            return TRUE;
    return FALSE;
}

char *glob_escape(const char *text)
{
    GString *out = g_string_new(NULL);

    for (const char *at = text; *at; at++) {
        if (strchr("\\*?[", *at))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *at);
    }
    return g_string_free(out, FALSE);
}

char *glob_unescape(const char *glob)
{
    GString *out = g_string_new(NULL);

    for (const char *at = glob; *at; at++) {
        at += at[0] == '\\' && at[1];
        g_string_append_c(out, *at);
    }
    return g_string_free(out, FALSE);
}

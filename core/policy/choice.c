#include "core/policy/choice.h"

#include <fnmatch.h>

gboolean choice_any(const char *choices, const char *text, GlobTest test)
{
    for (const char *start = choices, *end; start; start = *end ? end + 1 : NULL) {
        for (end = start; *end && *end != '|'; end++)
            end += end[0] == '\\' && end[1];
        /* Hundreds of these are tried for each command, and most fail at the first letter. */
        if (g_ascii_isalnum(*start) && *start != *text)
            continue;
        g_autofree char *glob = g_strndup(start, end - start);
        if (test(glob, text))
            return TRUE;
    }
    return FALSE;
}

gboolean choice_glob_matches(const char *glob, const char *text)
{
    return fnmatch(glob, text, 0) == 0;
}

gboolean choice_matches(const char *choices, const char *text)
{
    return choice_any(choices, text, choice_glob_matches);
}

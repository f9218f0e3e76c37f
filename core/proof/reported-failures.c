#include "core/proof/reported-failures.h"

enum {
    SUMMARY_BYTES = 400, /* Earlier lines may be what a test prints as part of its work. */
};

char *reported_failures_find(const char *output)
{
    g_autoptr(GRegex) count = g_regex_new("(?<![\\w.:#-])[1-9]\\d* (tests? )?(failed|failing)\\b|"
                                          "(?<!expected )\\b(tests )?(failed|failures): *[1-9]\\d*",
                                          G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    gsize length = strlen(output);
    char *found = NULL;

    g_regex_match_full(count, output, (gssize)length, (int)(length - MIN(length, SUMMARY_BYTES)), 0,
                       &match, NULL);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_free(found);
        found = g_match_info_fetch(match, 0);
    }
    return found;
}

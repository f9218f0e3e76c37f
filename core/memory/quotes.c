#include "core/memory/quotes.h"

#include "core/base/words.h"

enum {
    MIN_QUOTE_BYTES = 5,
};

static char *without_space(const char *text)
{
    char *packed = g_malloc(strlen(text) + 1), *end = packed;

    for (const char *at = text; *at; at++)
        if (!g_ascii_isspace(*at))
            *end++ = *at;
    *end = '\0';
    return packed;
}

gboolean quote_stands_in(const char *quote, const char *text)
{
    g_autofree char *needle = without_space(quote), *whole = without_space(text);

    return strlen(needle) >= MIN_QUOTE_BYTES && strstr(whole, needle);
}

gboolean quote_lines_stand_in(const char *quote, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(quote, "\n", -1);
    g_autofree char *whole = without_space(text);

    for (char **line = lines; *line; line++) {
        g_autofree char *needle = without_space(*line);

        if (!strstr(whole, needle))
            return FALSE;
    }
    return TRUE;
}

/* In lower case. test_emptyInput is three. */
static char **split_words(const char *text)
{
    g_autoptr(GRegex) gap = g_regex_new("[^\\p{L}\\p{N}]+|(?<=\\p{Ll})(?=\\p{Lu})", 0, 0, NULL);
    g_autoptr(GString) plain = g_string_new(text);

    g_string_replace(plain, "n't", " not", 0);
    char **words = g_regex_split(gap, plain->str, 0);
    for (char **word = words; *word; word++) {
        g_autofree char *given = *word;

        *word = g_utf8_strdown(given, -1);
    }
    return words;
}

static gboolean has_stem(char **words, const char *word)
{
    gsize length = word_stem_length(word);

    for (; *words; words++)
        if (word_stem_length(*words) == length && strncmp(*words, word, length) == 0)
            return TRUE;
    return FALSE;
}

gboolean quote_bears_on(const char *evidence, const char *statement)
{
    static const char *const decisive[] = { "no",     "not",   "never",    "none",   "nothing",
                                            "cannot", "fail",  "fails",    "failed", "without",
                                            "always", "every", "anywhere", NULL };
    static const char *const implied[] = { "pass",  "passes",  "passed",   "passing",   "test",
                                           "tests", "check",   "checks",   "suite",     "green",
                                           "ok",    "succeed", "succeeds", "succeeded", NULL };
    g_auto(GStrv) said = split_words(statement), shown = split_words(evidence);
    guint telling = 0, found = 0;
    gboolean says_it_passed = FALSE;

    for (char **word = said; *word; word++) {
        gboolean is_there = has_stem(shown, *word);

        if (!is_there && (g_strv_contains(decisive, *word) || g_ascii_isdigit(**word)))
            return FALSE;
        if (g_strv_contains(implied, *word)) {
            says_it_passed = TRUE;
        } else if (**word && !word_is_common(*word)) {
            telling++;
            found += is_there;
        }
    }
    return telling ? found * 3 >= telling * 2 : says_it_passed;
}

gboolean quote_touches(const char *quote, const char *statement)
{
    g_auto(GStrv) quoted = split_words(quote), said = split_words(statement);

    /* Some scripts put no spaces between words. */
    for (char **word = quoted; *word; word++)
        if (**word && !word_is_common(*word) &&
            (has_stem(said, *word) || (!g_str_is_ascii(*word) && strstr(statement, *word))))
            return TRUE;
    return FALSE;
}

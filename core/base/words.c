#include "core/base/words.h"

enum {
    MIN_STEM_LENGTH = 3,
};

gsize word_stem_length(const char *word)
{
    static const char *const endings[] = { "ies", "ied", "ing", "ed", "es", "s", "e", "y" };
    gsize length = strlen(word);

    for (gsize i = 0; i < G_N_ELEMENTS(endings); i++)
        if (g_str_has_suffix(word, endings[i]) && length >= strlen(endings[i]) + MIN_STEM_LENGTH) {
            length -= strlen(endings[i]);
            break;
        }
    while (length > MIN_STEM_LENGTH && g_ascii_isalpha(word[length - 1]) &&
           (word[length - 1] == word[length - 2] || word[length - 1] == 's'))
        length--;
    return length;
}

gboolean word_is_common(const char *word)
{
    static const char *const common[] = {
        "a",    "about", "all", "also",   "an",     "and",  "any",  "are",  "as",    "at",
        "be",   "but",   "by",  "can",    "did",    "do",   "does", "for",  "from",  "has",
        "have", "how",   "i",   "if",     "in",     "into", "is",   "it",   "its",   "my",
        "not",  "now",   "of",  "on",     "or",     "our",  "so",   "that", "the",   "then",
        "this", "to",    "was", "we",     "were",   "what", "when", "who",  "where", "which",
        "why",  "with",  "you", "please", "should", NULL,
    };

    return g_strv_contains(common, word);
}

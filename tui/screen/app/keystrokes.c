#include "tui/screen/app/keystrokes.h"

enum {
    LEAST_PAUSE_MS = 1000,
    /* Nobody looks for one letter for longer. */
    LONGEST_GAP_MS = 10000,
    LONGEST_OPENER = 8,
};

/* A word, or the start of one, as English spells them. Runs of answers such as "yyn" are none. */
#define WORD                                                                                       \
    "(?![a-z]*(?:aa|uu|yy|yn|yd|kk|j[^aeiou ]))"                                                   \
    "(?:y[aeo]|(?:wh|[bdhmpstw])y|(?:[b-df-hj-np-tv-xz]|[cstw]h|s[cklmnptw]|[bcdfgptw]r|[bcfgp]l)" \
    "?[aeiou])[a-z']*"

/* Words that spell only keys of Diff until a space, or until a key that takes the typing to a box
 * or the composer. Most words need no row: they soon meet a letter that is no key, such as t or o.
 * A row that ends in a space is a whole word. */
static const char *const openers[] = {
    "a com", "a few", "a file", "a fun", "accep", "acces", "actual", "add ",   "adding", "adds ",
    "adjus", "after", "again",  "agree", "all ",  "also",  "alway",  "and ",   "any ",   "are ",
    "argu",  "ask ",  "avoi",   "can ",  "chang", "check", "clean",  "commi",  "conti",  "could",
    "creat", "dele",  "did ",   "didn",  "diff",  "disa",  "disc",   "disp",   "docs",   "drop",
    "dupl",  "had ",  "hand",   "has ",  "have",  "may ",  "maybe",  "nah",    "name",   "need",
    "never", "new ",  "next",   "nice",  "npm",   "read ", "redo",   "revert", "right",  "roll",
    "run ",  "say ",  "sure",   "swap",  "sync",  "use ",  "wait",   "was ",   "what",   "which",
    "why",   "wrap",  "write",  "wrong", "yea",   "yep",   "yes",
};

static const Keystroke *key_at(const GArray *keys, guint index)
{
    return &g_array_index(keys, Keystroke, index);
}

static gint64 gap_before(const GArray *keys, guint index)
{
    return index ? key_at(keys, index)->ms - key_at(keys, index - 1)->ms : 0;
}

gint64 keystrokes_last_gap_ms(const GArray *keys)
{
    return gap_before(keys, keys->len - 1);
}

char *keystrokes_text(const GArray *keys, guint start)
{
    GString *text = g_string_new(NULL);

    for (guint i = start; i < keys->len; i++)
        g_string_append(text, key_at(keys, i)->text);
    return g_string_free(text, FALSE);
}

static gboolean has_risk(const GArray *keys, guint start)
{
    for (guint i = start; i < keys->len; i++)
        if (key_at(keys, i)->is_risky)
            return TRUE;
    return FALSE;
}

/* Only a sentence's first letter is expected to be a capital. */
static char *uncapitalised(const GArray *keys, guint start)
{
    char *text = keystrokes_text(keys, start);

    *text = g_ascii_tolower(*text);
    return text;
}

static gboolean reads_as_words(const GArray *keys, guint start)
{
    g_autofree char *text = uncapitalised(keys, start);

    return g_regex_match_simple("^(?:" WORD ",? )*(?:" WORD "|(?![dny])[a-z]{1,3}|[A-Z])?$", text,
                                0, 0);
}

guint keystrokes_sentence_start(const GArray *keys, guint start)
{
    gint64 pace = 0;

    for (guint i = start + 1; i < keys->len; i++)
        pace = MAX(pace, gap_before(keys, i));
    gboolean has_pace = start + 1 < keys->len;

    for (guint i = start; i > 0 && key_at(keys, i - 1)->in_pane; i--) {
        gint64 gap = gap_before(keys, i);

        if (gap > LONGEST_GAP_MS || (has_pace && gap > MAX(PAUSE_FACTOR * pace, LEAST_PAUSE_MS)))
            break;
        pace = MAX(pace, gap);
        has_pace = TRUE;
        if ((gap < QUICK_GAP_MS && i == start) || reads_as_words(keys, i - 1))
            start = i - 1;
    }
    return start;
}

/* The key r asks for a reason, and few reasons begin with e. These do. */
static gboolean is_re_word(const char *text)
{
    return g_regex_match_simple(
        "^r(?!e(?:x|mpt|rr|ach|ve|ith|lse|dit|nd|nou|nti|nsu|asi|asy|arl))e[a-z]{3}$", text, 0, 0);
}

/* Four different letters that spell a word are no run of keys, unless they are only answers. */
static gboolean is_long_word(const GArray *keys, guint start, const char *text)
{
    guint different = 0, in_pane = 0;

    for (guint i = 0; text[i]; i++) {
        if (!g_ascii_islower(text[i]))
            return FALSE;
        different += strchr(text, text[i]) == text + i;
        in_pane += key_at(keys, start + i)->in_pane;
    }
    return different >= 4 && in_pane >= 3 && strspn(text, "adnuyjk") + 1 < in_pane &&
           reads_as_words(keys, start);
}

static gboolean is_listed(const char *text)
{
    for (gsize i = 0; i < G_N_ELEMENTS(openers); i++)
        if (g_str_equal(text, openers[i]))
            return TRUE;
    return FALSE;
}

int keystrokes_find_opener(const GArray *keys)
{
    for (guint count = 2; count <= MIN(keys->len, LONGEST_OPENER); count++) {
        guint start = keys->len - count;

        if (gap_before(keys, start + 1) > LONGEST_GAP_MS)
            break;
        g_autofree char *text = uncapitalised(keys, start);
        g_strdelimit(text, ",.?!:", ' ');
        if (key_at(keys, start)->in_pane && has_risk(keys, start) &&
            (is_listed(text) || is_re_word(text) || is_long_word(keys, start, text)))
            return (int)start;
    }
    return -1;
}

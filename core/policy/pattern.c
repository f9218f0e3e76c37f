#include "core/policy/pattern.h"

#include <fnmatch.h>

/* An option of up to this many letters, such as -rf, is taken for several one-letter options. A
 * longer one, such as -delete, is a single option. */
#define MAX_CLUSTER 3

static gboolean is_cluster(const char *word)
{
    return word[0] == '-' && word[1] && !word[1 + strspn(word + 1, G_CSET_a_2_z G_CSET_A_2_Z)];
}

static gboolean option_matches(const char *glob, const char *word)
{
    const char *equals = strchr(word, '=');

    if (choice_glob_matches(glob, word))
        return TRUE;
    if (is_cluster(glob) && is_cluster(word))
        return strlen(glob) <= 1 + MAX_CLUSTER && strspn(glob, word) == strlen(glob);
    g_autofree char *name = equals ? g_strndup(word, equals - word) : NULL;
    return name && choice_glob_matches(glob, name) &&
           !choice_matches("false|none|no|0", equals + 1);
}

gboolean simple_has_option(const SimpleCommand *simple, guint index, const char *choices)
{
    for (guint i = index + 1; i < simple->words->len; i++) {
        const char *word = words_text(simple->words, i);

        if (*word == '-' && choice_any(choices, word, option_matches))
            return TRUE;
    }
    return FALSE;
}

/* Matching keeps a set of states, in which bit N says that the first N parts have matched. */
typedef struct {
    const char *parts[PATTERN_MAX_WORDS];
    guint count;
    guint64 stars;
} Matcher;

static void matcher_add(Matcher *matcher, const char *part)
{
    g_assert(matcher->count < PATTERN_MAX_WORDS);
    matcher->stars |= (guint64)g_str_equal(part, "*") << matcher->count;
    matcher->parts[matcher->count++] = part;
}

static guint64 past_stars(const Matcher *matcher, guint64 states)
{
    for (guint i = 0; i < matcher->count; i++)
        states |= (states & matcher->stars & (guint64)1 << i) << 1;
    return states;
}

static guint64 after_word(const Matcher *matcher, guint64 states, const char *word, GlobTest test)
{
    guint64 next = states & matcher->stars;

    for (guint i = 0; i < matcher->count; i++)
        if (states >> i & 1 && choice_any(matcher->parts[i], word, test))
            next |= (guint64)2 << i;
    return past_stars(matcher, next);
}

/* The folder of a program is left out on both sides, so /bin/rm in a rule finds rm. */
static gboolean program_matches(const char *glob, const char *name)
{
    const char *slash = strrchr(glob, '/');

    return fnmatch(slash ? slash + 1 : glob, name, FNM_CASEFOLD) == 0;
}

static gboolean names_program(const char *choices, const char *name)
{
    if (!strpbrk(choices, "/" G_CSET_A_2_Z))
        return choice_matches(choices, name);
    g_auto(GStrv) globs = g_strsplit(choices, "|", -1);
    for (char **glob = globs; *glob; glob++)
        if (program_matches(*glob, name))
            return TRUE;
    return FALSE;
}

gboolean pattern_finds(char *const *pattern, const SimpleCommand *simple, guint index,
                       const OptionNames *options)
{
    const char *name = simple_name(simple, index);
    /* npx takes vercel@latest. */
    g_autofree char *unversioned = strchr(name, '@') ? g_strndup(name, strcspn(name, "@")) : NULL;

    if (!names_program(pattern[0], unversioned ? unversioned : name))
        return FALSE;
    Matcher matcher = { 0 };
    for (char *const *part = pattern + 1; *part; part++) {
        if (**part != '-')
            matcher_add(&matcher, *part);
        else if (!simple_has_option(simple, index, *part))
            return FALSE;
    }
    guint64 states = past_stars(&matcher, 1);
    gboolean may_be_value = FALSE;
    for (guint i = index + 1; i < simple->words->len && !(states >> matcher.count); i++) {
        const char *word = words_text(simple->words, i);
        gboolean is_option = *word == '-' || *word == '+';

        if (!is_option)
            states = after_word(&matcher, states, word, choice_glob_matches) |
                     (may_be_value ? states : 0);
        may_be_value =
            *word == '-' && !strchr(word, '=') && !choice_matches(options->switches, word);
        if (may_be_value && choice_matches(options->values, word)) {
            i++;
            may_be_value = FALSE;
        }
    }
    return states >> matcher.count != 0;
}

/* A rule for the paths under build must not cover build/../src. */
static gboolean glob_covers(const char *glob, const char *word)
{
    return choice_glob_matches(glob, word) && (strstr(glob, "..") || !strstr(word, ".."));
}

gboolean pattern_covers(char *const *pattern, const SimpleCommand *simple, guint index)
{
    Matcher matcher = { 0 };

    for (; *pattern; pattern++)
        matcher_add(&matcher, *pattern);
    guint64 states = past_stars(&matcher, 1);
    for (guint i = index; i < simple->words->len && states; i++)
        states = after_word(&matcher, states, words_text(simple->words, i), glob_covers);
    return states >> matcher.count != 0;
}

#include "core/policy/names.h"

#include "core/policy/choice.h"

#define MAX_ARGUMENTS 8
#define EXTENSIONS "sh|bash|py|js|[cm]js|ts|[cm]ts|rb|php|pl|go|exs|jar"

/* Splits db:reset, reset_db.py or flywayClean into lower-case words, without a file's extension. */
static GPtrArray *split_name(const char *name)
{
    GPtrArray *parts = g_ptr_array_new_with_free_func(g_free);

    for (const char *at = name, *end; *at; at = end) {
        end = at + 1;
        if (!g_ascii_isalpha(*at))
            continue;
        while (g_ascii_islower(*end) || (g_ascii_isupper(*end) && g_ascii_isupper(end[-1])))
            end++;
        if (at == name || at[-1] != '.' || !choice_matches(EXTENSIONS, at))
            g_ptr_array_add(parts, g_ascii_strdown(at, end - at));
    }
    return parts;
}

static NameMeaning meaning_of_part(const NameWords *words, const char *part, gboolean is_first)
{
    /* After another word it is a kind of build: assembleRelease, build:release. */
    if (g_str_equal(part, "release") && !is_first)
        return NAME_SAYS_NOTHING;
    if (choice_matches(words->deploying, part))
        return NAME_DEPLOYS;
    if (choice_matches(words->deleting, part))
        return NAME_DELETES;
    return choice_matches(words->changing, part) ? NAME_CHANGES_DATA : NAME_SAYS_NOTHING;
}

static NameMeaning meaning_of_word(const NameWords *words, const char *word)
{
    g_autoptr(GPtrArray) parts = split_name(word);
    NameMeaning meaning = NAME_SAYS_NOTHING;

    if (!parts->len)
        return meaning;
    if (choice_matches("--plan|--check|--pretend|--snapshot|--sql|--status|--list", word))
        return NAME_READS;
    /* A name that ends in a word for reading only reads, unless it starts with one for deleting, as
     * purge-logs does. */
    if (*word != '-' && choice_matches(words->reading, parts->pdata[parts->len - 1]) &&
        !choice_matches(words->deleting, parts->pdata[0]))
        return NAME_READS;
    /* An option such as --db takes a value, and --release is a kind of build. */
    for (guint i = 0; i < parts->len; i++)
        if (*word != '-' || !choice_matches("db|database", parts->pdata[i]))
            meaning = MAX(meaning, meaning_of_part(words, parts->pdata[i], i == 0 && *word != '-'));
    return meaning;
}

/* Paths, values, short options and options that turn something off are left out. */
static gboolean is_verb(const char *argument)
{
    return !strpbrk(argument, "./=$") &&
           !choice_matches("-?|-[!-]?|-[!-]??|-[A-Z]*|--no*|--skip*|--without*", argument);
}

NameMeaning name_meaning(const NameWords *words, const char *text)
{
    g_auto(GStrv) list = g_strsplit(text, " ", MAX_ARGUMENTS + 2);
    NameMeaning meaning = NAME_SAYS_NOTHING;

    for (guint i = 0; list[i] && i <= MAX_ARGUMENTS; i++) {
        if (i > 0 && !is_verb(list[i]))
            continue;
        /* Further on, `add` or `build` may be the verb of anything. */
        if (meaning == NAME_SAYS_NOTHING && choice_matches(words->testing, list[i]) &&
            (i <= 1 || g_str_has_prefix(list[i], "test")))
            return NAME_READS;
        NameMeaning own = meaning_of_word(words, list[i]);
        /* A later word may be the value of an option, or the name of what is harmed. */
        if (own == NAME_READS && i <= 3 && (i == 0 || *list[i - 1] != '-') &&
            meaning < NAME_DELETES &&
            !(list[i + 1] && choice_matches(words->deleting, list[i + 1])))
            return NAME_READS;
        if (own != NAME_READS)
            meaning = MAX(meaning, own);
        else if (i > 0 && !list[i + 1] && choice_matches("status|list|ls|help|history", list[i]))
            return NAME_READS;
    }
    return meaning;
}

static gboolean is_everyday_word(const NameWords *words, const char *word, gboolean by_first_part)
{
    /* Gradle's :app:build names a module, and then the task. */
    g_autoptr(GPtrArray) parts = split_name(*word == ':' ? strrchr(word, ':') : word);

    for (guint i = 0; i < parts->len; i++) {
        gboolean is_ordinary = choice_matches(words->ordinary, parts->pdata[i]);

        if (is_ordinary && by_first_part && i == 0)
            break;
        if (!is_ordinary && !choice_matches(words->plain, parts->pdata[i]))
            return FALSE;
    }
    return parts->len > 0;
}

gboolean name_is_everyday(const NameWords *words, const char *text, gboolean is_task)
{
    g_auto(GStrv) list = g_strsplit(text, " ", -1);
    gboolean any = list[0] && is_everyday_word(words, list[0], is_task), follows_run = FALSE;

    if (!list[0] || (any && is_task))
        return any;
    for (guint i = 1; list[i]; i++) {
        const char *word = list[i];
        gboolean is_everyday = is_everyday_word(words, word, TRUE);

        if (*word == '-' || !word[strspn(word, G_CSET_DIGITS ".:")])
            continue;
        /* What follows `run` is what runs. Elsewhere a path or an option's value says nothing. */
        if (!follows_run && (!is_verb(word) || (*list[i - 1] == '-' && !is_everyday)))
            continue;
        if (!is_everyday)
            return FALSE;
        follows_run |= g_str_equal(word, "run");
        any |= follows_run || *list[i - 1] != '-' ||
               (!list[i + 1] && choice_matches(words->ordinary, word));
    }
    return any;
}

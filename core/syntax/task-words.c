#include "core/syntax/task-words.h"

#include "core/base/words.h"

enum {
    MAX_TASK_BYTES = 8000,
    MIN_WORD_LENGTH = 3,
    MAX_WORD_BYTES = 40,
};

struct TaskWords {
    GHashTable *stems; /* Each to the number of names that hold it. */
    GHashTable *whole; /* The task's identifiers and file names, as they were written. */
    guint names;
};

/* The stems of what a task says whatever it is about. */
static const char *const task_stems[] = { "add", "bug", "chang", "cod",   "fil", "fix",  "function",
                                          "get", "mak", "new",   "updat", "use", "work", NULL };

static gboolean is_letter(char c)
{
    return g_ascii_isalpha(c) || (guchar)c >= 0x80;
}

/* In parseHTTPHeader, words begin at "HTTP" and at "Header". */
static gboolean begins_word(const char *at)
{
    return g_ascii_isupper(*at) && (!g_ascii_isupper(at[-1]) || g_ascii_islower(at[1]));
}

/* Moves past the next word, and writes its stem, or "" for a common word. FALSE at the end. */
static gboolean next_stem(const char **at, char word[MAX_WORD_BYTES])
{
    gsize length = 0;

    while (**at && !is_letter(**at))
        ++*at;
    for (; is_letter(**at) && !(length && begins_word(*at)); ++*at)
        if (length < MAX_WORD_BYTES - 1)
            word[length++] = g_ascii_tolower(**at);
    word[length] = '\0';
    word[word_is_common(word) ? 0 : word_stem_length(word)] = '\0';
    return length > 0;
}

TaskWords *task_words_new(const char *task)
{
    TaskWords *words = g_new0(TaskWords, 1);
    g_autofree char *text = g_strndup(task ? task : "", MAX_TASK_BYTES);
    g_auto(GStrv) tokens = g_strsplit_set(text, " \t\r\n`'\"()[]<>,;:!?/@", -1);
    char word[MAX_WORD_BYTES];

    words->stems = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    words->whole = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const char *at = text; next_stem(&at, word);)
        if (strlen(word) >= MIN_WORD_LENGTH && !g_strv_contains(task_stems, word))
            g_hash_table_insert(words->stems, g_strdup(word), g_new0(guint, 1));
    for (char **token = tokens; *token; token++) {
        g_auto(GStrv) parts = g_strsplit(*token, ".", -1);

        g_hash_table_add(words->whole,
                         g_strndup(*token, strlen(*token) - g_str_has_suffix(*token, ".")));
        for (char **part = parts; *part; part++)
            g_hash_table_add(words->whole, g_strdup(*part));
    }
    return words;
}

void task_words_free(TaskWords *words)
{
    g_hash_table_unref(words->stems);
    g_hash_table_unref(words->whole);
    g_free(words);
}

/* The count of the next word of a name that is also the task's; NULL at the end. */
static guint *next_match(const TaskWords *words, const char **at)
{
    char word[MAX_WORD_BYTES];
    guint *count = NULL;

    while (!count && g_hash_table_size(words->stems) && next_stem(at, word))
        count = g_hash_table_lookup(words->stems, word);
    return count;
}

gboolean task_words_occur_in(const TaskWords *words, const char *name)
{
    return next_match(words, &name) != NULL;
}

void task_words_count(TaskWords *words, const char *name)
{
    words->names++;
    for (guint *count; (count = next_match(words, &name));)
        ++*count;
}

double task_words_relevance(const TaskWords *words, const char *name)
{
    const char *at = name, *last = strrchr(name, '/');
    double relevance = 0;

    /* The length of a number in bits stands in for its logarithm. */
    for (const guint *count; (count = next_match(words, &at));)
        relevance += 1 - (double)(g_bit_storage(*count) - 1) / g_bit_storage(words->names);
    last = last ? last + 1 : name;
    /* Any sentence could hold a name that is one common word. */
    gboolean is_distinct = relevance > 0 || last[strspn(last, G_CSET_a_2_z)];
    return relevance + (is_distinct && g_hash_table_contains(words->whole, last));
}

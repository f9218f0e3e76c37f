#include "tui/panes/diff/words.h"

/* Past this many comparisons, all between two lines' common start and end counts as changed. */
#define MAX_COMPARISONS 65536
/* Longer lines are generated, and are like no other. */
#define MAX_LINE_BYTES 8192

typedef struct {
    const char *text;
    gsize length;
    gboolean common;
} Word;

static gboolean is_word_byte(char c)
{
    return g_ascii_isalnum(c) || c == '_' || (guchar)c >= 0x80;
}

static GArray *split_words(const ChangeLine *line)
{
    GArray *words = g_array_new(FALSE, FALSE, sizeof(Word));

    for (gsize at = 0; at < line->length;) {
        Word word = { .text = line->text + at, .length = 1 };

        while (at + word.length < line->length && is_word_byte(word.text[0]) &&
               is_word_byte(word.text[word.length]))
            word.length++;
        g_array_append_val(words, word);
        at += word.length;
    }
    return words;
}

static gboolean same_word(const Word *a, const Word *b)
{
    return a->length == b->length && memcmp(a->text, b->text, a->length) == 0;
}

/* Marks the common subsequence with the most bytes, so that a name outweighs a space. */
static void mark_subsequence(Word *a, gsize a_count, Word *b, gsize b_count)
{
    gsize stride = b_count + 1;
    g_autofree guint *best = g_new0(guint, (a_count + 1) * stride);

    for (gsize i = a_count; i-- > 0;) {
        for (gsize j = b_count; j-- > 0;) {
            guint *cell = &best[i * stride + j];

            *cell = same_word(&a[i], &b[j]) ? cell[stride + 1] + a[i].length
                                            : MAX(cell[stride], cell[1]);
        }
    }
    for (gsize i = 0, j = 0; i < a_count && j < b_count;) {
        if (same_word(&a[i], &b[j]))
            a[i++].common = b[j++].common = TRUE;
        else if (best[(i + 1) * stride + j] >= best[i * stride + j + 1])
            i++;
        else
            j++;
    }
}

static void mark_common(GArray *old_words, GArray *new_words)
{
    Word *a = (Word *)old_words->data, *b = (Word *)new_words->data;
    gsize a_count = old_words->len, b_count = new_words->len;

    for (; a_count && b_count && same_word(a, b); a++, b++, a_count--, b_count--)
        a->common = b->common = TRUE;
    for (; a_count && b_count && same_word(&a[a_count - 1], &b[b_count - 1]); a_count--, b_count--)
        a[a_count - 1].common = b[b_count - 1].common = TRUE;
    if (a_count * b_count <= MAX_COMPARISONS)
        mark_subsequence(a, a_count, b, b_count);
}

static void count_ink(const GArray *words, gsize *common, gsize *all)
{
    for (guint i = 0; i < words->len; i++) {
        const Word *word = &g_array_index(words, Word, i);

        if (g_ascii_isspace(word->text[0]))
            continue;
        *all += word->length;
        *common += word->common ? word->length : 0;
    }
}

double words_likeness(const ChangeLine *removed, const ChangeLine *added)
{
    if (MAX(removed->length, added->length) > MAX_LINE_BYTES)
        return 0;
    g_autoptr(GArray) old_words = split_words(removed);
    g_autoptr(GArray) new_words = split_words(added);
    gsize common = 0, all = 0;

    mark_common(old_words, new_words);
    count_ink(old_words, &common, &all);
    count_ink(new_words, &common, &all);
    return all ? (double)common / (double)all : 1;
}

guint8 *words_changed(const ChangeLine *line, const ChangeLine *other)
{
    gboolean is_old = line->origin == '-';

    if (words_likeness(is_old ? line : other, is_old ? other : line) < WORDS_ALIKE)
        return NULL;
    g_autoptr(GArray) words = split_words(line);
    g_autoptr(GArray) other_words = split_words(other);
    guint8 *changed = g_malloc0(line->length + 1);

    /* Always old against new, so that both lines break ties alike. */
    if (is_old)
        mark_common(words, other_words);
    else
        mark_common(other_words, words);
    for (guint i = 0; i < words->len; i++) {
        const Word *word = &g_array_index(words, Word, i);
        gboolean joins_changes = i > 0 && i + 1 < words->len && *word->text == ' ' &&
                                 !word[-1].common && !word[1].common;

        memset(changed + (word->text - line->text), !word->common || joins_changes, word->length);
    }
    return changed;
}

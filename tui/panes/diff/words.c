#include "tui/panes/diff/words.h"

#include "core/protocol/tokens.h"

/* Past this many comparisons, all between two lines' common start and end counts as changed. */
#define MAX_COMPARISONS 65536
/* Longer lines are generated, and are like no other. */
#define MAX_LINE_BYTES 8192

static GArray *split_words(const ChangeLine *line)
{
    GArray *words = g_array_new(FALSE, FALSE, sizeof(Token));

    for (const char *at = line->text, *end = at + line->length; at < end;) {
        Token word = { .text.start = at };

        if (is_name_byte(*at++))
            while (at < end && is_name_byte(*at))
                at++;
        word.text.end = at;
        g_array_append_val(words, word);
    }
    return words;
}

static void mark_common(GArray *old_words, GArray *new_words)
{
    Token *a = (Token *)old_words->data, *b = (Token *)new_words->data;
    gsize a_count = old_words->len, b_count = new_words->len;

    for (; a_count && b_count && span_equal(a->text, b->text); a++, b++, a_count--, b_count--)
        a->common = b->common = TRUE;
    for (; a_count && b_count && span_equal(a[a_count - 1].text, b[b_count - 1].text);
         a_count--, b_count--)
        a[a_count - 1].common = b[b_count - 1].common = TRUE;
    if (a_count * b_count <= MAX_COMPARISONS)
        tokens_mark_common(a, a_count, b, b_count);
}

static void count_ink(const GArray *words, gsize *common, gsize *all)
{
    for (guint i = 0; i < words->len; i++) {
        const Token *word = &g_array_index(words, Token, i);

        if (g_ascii_isspace(*word->text.start))
            continue;
        *all += span_length(word->text);
        *common += word->common ? span_length(word->text) : 0;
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
        const Token *word = &g_array_index(words, Token, i);
        gboolean joins_changes = i > 0 && i + 1 < words->len && *word->text.start == ' ' &&
                                 !word[-1].common && !word[1].common;

        memset(changed + (word->text.start - line->text), !word->common || joins_changes,
               span_length(word->text));
    }
    return changed;
}

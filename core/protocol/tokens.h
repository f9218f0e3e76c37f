/* For comparing two texts word by word. Each caller splits its texts in its own way. */
#pragma once
#include <glib.h>

typedef struct {
    const char *start, *end;
} TextSpan;

typedef struct {
    TextSpan gap; /* The white space before it, unless that makes tokens of its own. */
    TextSpan text;
    gboolean common; /* The other text has it too. */
} Token;

static inline gsize span_length(TextSpan span)
{
    return span.end - span.start;
}

static inline gboolean span_equal(TextSpan a, TextSpan b)
{
    return span_length(a) == span_length(b) && memcmp(a.start, b.start, span_length(a)) == 0;
}

static inline gboolean is_name_byte(char c)
{
    return g_ascii_isalnum(c) || (guchar)c >= 0x80 || c == '_';
}

/* Marks the common subsequence with the most bytes, so that a name outweighs a sign or a space.
 * Time and memory grow with the product of the counts. */
void tokens_mark_common(Token *a, gsize a_count, Token *b, gsize b_count);

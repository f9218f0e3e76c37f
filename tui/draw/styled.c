#include "tui/draw/styled.h"

enum {
    TAB_WIDTH = 4,
    JOINER = 0x200d,
    /* ncurses keeps five code points in a cell. */
    MAX_MARKS = 4,
};

static gboolean is_hidden(gunichar c)
{
    GUnicodeType type = g_unichar_type(c);
    gboolean filler = c == 0x115f || c == 0x1160 || c == 0x3164 || c == 0xffa0;

    return filler || type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT ||
           type == G_UNICODE_LINE_SEPARATOR || type == G_UNICODE_PARAGRAPH_SEPARATOR ||
           type == G_UNICODE_UNASSIGNED;
}

/* Persian and the Indic scripts spell words with the two joiners, and emoji with one. */
static gboolean attaches(gunichar base, gunichar c)
{
    if (c == JOINER || c == JOINER - 1 || (c >= 0xfe00 && c <= 0xfe0f) || c == 0x34f)
        return base >= 0x80;
    return c < 0xe0000 && g_unichar_iszerowidth(c) && !is_hidden(c);
}

static gunichar character_at(const char *text, gsize length)
{
    gunichar c = g_utf8_get_char_validated(text, (gssize)length);

    return g_unichar_validate(c) ? c : 0;
}

static Glyph spell(gsize length, const char *format, guint value)
{
    Glyph glyph = { .length = length };

    glyph.width = g_snprintf(glyph.spelled, sizeof glyph.spelled, format, value);
    return glyph;
}

Glyph glyph_read(const char *text, gsize length, int column)
{
    guchar byte = text[0];

    if (byte == '\t') {
        Glyph tab = { .length = 1, .width = TAB_WIDTH - (column & (TAB_WIDTH - 1)) };

        memset(tab.spelled, ' ', tab.width);
        return tab;
    }
    if (byte < ' ' || byte == 0x7f)
        return spell(1, "^%c", byte ^ 0x40);
    if (byte < 0x80 && (length == 1 || (guchar)text[1] < 0x80))
        return (Glyph){ .length = 1, .width = 1 };

    gunichar base = byte < 0x80 ? byte : character_at(text, length);
    if (!base)
        return spell(1, "\\x%02x", byte);
    Glyph glyph = { .length = g_utf8_skip[byte], .width = g_unichar_iswide(base) ? 2 : 1 };
    if (is_hidden(base) || g_unichar_iszerowidth(base))
        return spell(glyph.length, "<U+%04X>", base);
    for (int marks = 0; marks < MAX_MARKS && glyph.length < length; marks++) {
        gunichar next = character_at(text + glyph.length, length - glyph.length);

        if (!attaches(base, next))
            break;
        glyph.length += g_unichar_to_utf8(next, NULL);
    }
    return glyph;
}

int glyphs_width(const char *text, gssize length)
{
    gsize end = length < 0 ? strlen(text) : (gsize)length;
    int width = 0;

    for (gsize at = 0; at < end && width < G_MAXINT / 2;) {
        Glyph glyph = glyph_read(text + at, end - at, width);

        at += glyph.length;
        width += glyph.width;
    }
    return width;
}

gsize glyphs_fit(const char *text, gsize length, int width)
{
    gsize at = 0;

    for (int column = 0; at < length;) {
        Glyph glyph = glyph_read(text + at, length - at, column);

        column += glyph.width;
        if (column > width)
            break;
        at += glyph.length;
    }
    return at;
}

Styled *styled_new(void)
{
    Styled *styled = g_new(Styled, 1);

    styled->text = g_string_new(NULL);
    styled->roles = g_byte_array_new();
    return styled;
}

Styled *styled_of(Role role, const char *text)
{
    Styled *styled = styled_new();

    styled_add(styled, role, text);
    return styled;
}

void styled_free(Styled *styled)
{
    if (!styled)
        return;
    g_string_free(styled->text, TRUE);
    g_byte_array_unref(styled->roles);
    g_free(styled);
}

void styled_add_bytes(Styled *styled, Role role, const char *text, gsize length)
{
    gsize start = styled->text->len;

    if (length == 0)
        return;
    g_string_append_len(styled->text, text, (gssize)length);
    g_byte_array_set_size(styled->roles, start + length);
    memset(styled->roles->data + start, (int)role, length);
}

void styled_add(Styled *styled, Role role, const char *text)
{
    if (text)
        styled_add_bytes(styled, role, text, strlen(text));
}

void styled_addf(Styled *styled, Role role, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    styled_add(styled, role, text);
}

static void add_range(Styled *styled, const Styled *other, gsize start, gsize length)
{
    if (length == 0)
        return;
    g_string_append_len(styled->text, other->text->str + start, (gssize)length);
    g_byte_array_append(styled->roles, other->roles->data + start, length);
}

void styled_add_styled(Styled *styled, const Styled *other)
{
    if (other)
        add_range(styled, other, 0, other->text->len);
}

int styled_width(const Styled *styled)
{
    return glyphs_width(styled->text->str, (gssize)styled->text->len);
}

GPtrArray *styled_rows_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)styled_free);
}

/* How much of one line goes on a row that is filled up to `column`. Always makes progress. */
static gsize row_length(const char *text, gsize length, int column, int width)
{
    gsize at = 0, last_space = 0;
    gboolean in_indent = TRUE;

    while (at < length) {
        Glyph glyph = glyph_read(text + at, length - at, column);

        in_indent = in_indent && text[at] == ' ';
        if (text[at] == ' ' && !in_indent)
            last_space = at;
        column += glyph.width;
        if (column > width && at > 0)
            return last_space ? last_space : at;
        at += glyph.length;
    }
    return length;
}

void styled_wrap(const Styled *styled, int width, const Styled *first, const Styled *rest,
                 GPtrArray *rows)
{
    const char *text = styled->text->str;
    gsize total = styled->text->len, at = 0;
    const Styled *prefix = first;

    do {
        const char *newline = memchr(text + at, '\n', total - at);
        gsize next = newline ? (gsize)(newline - text) + 1 : total;
        gsize end = newline ? next - 1 : total;

        if (newline && end > at && text[end - 1] == '\r')
            end--;
        do {
            Styled *row = styled_new();

            styled_add_styled(row, prefix);
            gsize length = row_length(text + at, end - at, styled_width(row), width);
            add_range(row, styled, at, length);
            g_ptr_array_add(rows, row);
            prefix = rest;
            at += length;
            at += at < end && text[at] == ' ';
        } while (at < end);
        at = next;
    } while (at < total);
}

void styled_add_counts(Styled *styled, guint added, guint removed)
{
    if (added)
        styled_addf(styled, ROLE_ADDED, "+%u", added);
    if (removed)
        styled_addf(styled, ROLE_REMOVED, "%s−%u", added ? " " : "", removed);
}

void styled_add_hint(Styled *styled, const char *key, const char *text)
{
    const GString *before = styled->text;

    if (!*key)
        return;
    if (before->len && !g_ascii_isspace(before->str[before->len - 1]))
        styled_add(styled, ROLE_TEXT, "  ");
    styled_add(styled, ROLE_KEY, key);
    styled_addf(styled, ROLE_TEXT, " %s", text);
}

const char *glyphs_tail(const char *text, int width)
{
    gsize length = strlen(text);

    for (int excess = glyphs_width(text, -1) - width; excess > 0 && length;) {
        Glyph glyph = glyph_read(text, length, 0);

        text += glyph.length;
        length -= glyph.length;
        excess -= glyph.width;
    }
    return text;
}

#include "tui/panes/diff/code.h"

#include "tui/panes/diff/words.h"

/* Only a generated file has longer lines; the rest is counted, not drawn. */
#define MAX_SHOWN_BYTES 16384
/* A narrower pane has one column of line numbers. */
#define TWO_NUMBERS_WIDTH 64
#define UNTESTED_LABEL "never ran "

/* One line, while it is written into rows. */
typedef struct {
    const ChangeLine *line; /* NULL: this side is empty. */
    gsize length;           /* Without a line end that goes without saying. */
    guint8 *classes, *changed;
    gboolean shows_spaces, is_moved, is_untested;
    guint rows; /* That it has begun. */
    gsize at;
    int column;
} Pen;

static void pen_clear(Pen *pen)
{
    g_free(pen->classes);
    g_free(pen->changed);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pen, pen_clear)

static gboolean ends_line(const ChangeLine *line)
{
    return line->length > 0 && line->text[line->length - 1] == '\n';
}

static gsize shown_length(const Piece *piece, const ChangeLine *line)
{
    gsize length = line->length - ends_line(line);

    if (ends_line(line) && length > 0 && line->text[length - 1] == '\r' && !piece->mixes_ends)
        length--;
    return MIN(length, MAX_SHOWN_BYTES);
}

char *code_line_key(const char *path, int new_line)
{
    return g_strdup_printf("%d %s", new_line, path);
}

gboolean code_is_untested(const CodeStyle *style, const Piece *piece, const ChangeLine *line)
{
    if (!line || line->origin != '+' || !style->untested || !g_hash_table_size(style->untested))
        return FALSE;
    g_autofree char *key = code_line_key(piece->file->path, line->new_line);
    return g_hash_table_contains(style->untested, key);
}

static Pen pen_for(const CodeStyle *style, const Piece *piece, const ChangeLine *line)
{
    Pen pen = { .line = line };

    if (!line)
        return pen;
    pen.is_moved = moved_blocks_at(style->moves, line) != NULL;
    const ChangeLine *partner = pen.is_moved ? NULL : pairing_partner(piece->pairing, line);
    pen.is_untested = code_is_untested(style, piece, line);
    pen.length = shown_length(piece, line);
    pen.classes = colours_classify(style->colours, piece->file, line, pen.length);
    pen.changed = partner ? words_changed(line, partner) : NULL;
    pen.shows_spaces = pen.changed && words_likeness(line, partner) >= 1;
    while (!style->wraps && pen.at < pen.length && pen.column < style->shift) {
        Glyph glyph = glyph_read(line->text + pen.at, pen.length - pen.at, pen.column);

        pen.at += glyph.length;
        pen.column += glyph.width;
    }
    return pen;
}

static void put_glyph(Styled *row, const Pen *pen, const Glyph *glyph)
{
    const char *text = pen->line->text + pen->at;
    gboolean visible = pen->shows_spaces && pen->changed[pen->at];

    if (*text == '\t')
        styled_addf(row, ROLE_MUTED, "%s%*s", visible ? "→" : " ", glyph->width - 1, "");
    else if (*text == ' ' && visible)
        styled_add(row, ROLE_MUTED, "·");
    else if (glyph->spelled[0])
        styled_add(row, ROLE_ESCAPE, glyph->spelled);
    else
        styled_add_bytes(row, role_for_syntax(pen->classes[pen->at]), text, glyph->length);
}

/* Where a wrapped row ends: after a space, else after punctuation, else at the edge. */
static gsize row_end(const Pen *pen, int width)
{
    const char *text = pen->line->text;
    gsize at = pen->at, after_space = 0, after_sign = 0;
    gboolean has_ink = FALSE;

    for (int used = 0; at < pen->length;) {
        Glyph glyph = glyph_read(text + at, pen->length - at, pen->column + used);

        used += glyph.width;
        if (used > width && at > pen->at)
            return after_space ? after_space : after_sign ? after_sign : at;
        gboolean is_space = g_ascii_isspace(text[at]);
        /* A break that leaves most of the row empty would not help the next one either. */
        if (has_ink && is_space && used > width / 3)
            after_space = at + glyph.length;
        else if (has_ink && g_ascii_ispunct(text[at]) && text[at] != '_' && used > width / 3)
            after_sign = at + glyph.length;
        has_ink |= !is_space;
        at += glyph.length;
    }
    return at;
}

/* Writes the next `width` columns of the line at the end of the last row. */
static void put_text(Layout *layout, Pen *pen, int width, gboolean wraps)
{
    guint y = layout->rows->len - 1;
    Styled *row = layout->rows->pdata[y];
    Role ground = pen->line->origin == '+' ? ROLE_ADDED_WORD : ROLE_REMOVED_WORD;
    int x = styled_width(row), used = 0;
    gsize end = wraps ? row_end(pen, width) : pen->length;

    while (pen->at < end) {
        Glyph glyph = glyph_read(pen->line->text + pen->at, pen->length - pen->at, pen->column);
        gboolean needs_mark = !wraps && pen->at + glyph.length < pen->length;

        if (used > 0 && used + glyph.width + needs_mark > width)
            break;
        put_glyph(row, pen, &glyph);
        if (pen->changed && pen->changed[pen->at])
            layout_tint(layout, y, x + used, glyph.width, ground);
        pen->at += glyph.length;
        pen->column += glyph.width;
        used += glyph.width;
    }
    if (!wraps && pen->at < pen->length) {
        styled_add(row, ROLE_MUTED, "…");
        pen->at = pen->length;
    }
}

static void put_number(Styled *row, int digits, int number)
{
    /* A precision of 0 prints nothing for 0. */
    styled_addf(row, ROLE_LINE_NUMBER, "%*.0d ", digits, number);
}

/* The sign and the text, from the end of the last row up to column `end`. */
static void put_line(Layout *layout, Pen *pen, int end, gboolean wraps)
{
    guint y = layout->rows->len - 1;
    Styled *row = layout->rows->pdata[y];
    int x = styled_width(row);

    if (!pen->line || (pen->rows > 0 && pen->at == pen->length))
        return;
    char origin = pen->line->origin;
    Role role = origin == '+' ? ROLE_ADDED : origin == '-' ? ROLE_REMOVED : ROLE_MUTED;
    if (pen->is_moved)
        role = ROLE_HUNK;
    else if (origin != ' ')
        layout_tint(layout, y, x, end - x, origin == '+' ? ROLE_ADDED_LINE : ROLE_REMOVED_LINE);
    styled_addf(row, role, "%c", origin);
    styled_add(row, pen->is_untested ? ROLE_WARNING : role,
               pen->rows++ > 0    ? "↳"
               : pen->is_untested ? "!"
                                  : " ");
    put_text(layout, pen, end - x - 2, wraps);
    int room = end - styled_width(row);
    if (pen->is_untested && pen->at == pen->length && room > (int)strlen(UNTESTED_LABEL))
        styled_addf(row, ROLE_WARNING, "%*s", room, UNTESTED_LABEL);
}

static int number_digits(const ChangeFile *file)
{
    const ChangeHunk *last = file->hunks->pdata[file->hunks->len - 1];
    int highest = MAX(last->old_start + last->old_count, last->new_start + last->new_count);

    return MAX(g_snprintf(NULL, 0, "%d", highest), 3);
}

static void add_footnote(Layout *layout, const ChangeLine *line, int indent)
{
    g_autoptr(Styled) footnote = styled_new();

    if (line && line->length > MAX_SHOWN_BYTES + 2)
        styled_addf(footnote, ROLE_WARNING, "%*s… %zu more bytes on this line", indent, "",
                    line->length - MAX_SHOWN_BYTES);
    else if (line && line->origin != ' ' && !ends_line(line))
        styled_addf(footnote, ROLE_MUTED, "%*s\\ no newline at the end", indent, "");
    if (footnote->text->len > 0)
        layout_add_line(layout, footnote, NULL);
}

/* Above the first line of a moved block. */
static void add_move(const CodeStyle *style, const Piece *piece, const ChangeLine *line, int indent,
                     Layout *layout)
{
    const MovedBlock *block = line ? moved_blocks_at(style->moves, line) : NULL;

    if (!block || (line != block->from && line != block->to))
        return;
    gboolean arrives = line == block->to;
    const ChangeFile *other = arrives ? block->from_file : block->to_file;
    g_autoptr(Styled) text = styled_new();

    styled_addf(text, ROLE_HUNK, "%*s%u lines moved %s ", indent, "", block->count,
                arrives ? "here from" : "to");
    styled_addf(text, ROLE_HUNK, "%s%s%d", other == piece->file ? "line " : other->path,
                other == piece->file ? "" : ":",
                arrives ? block->from->old_line : block->to->new_line);
    styled_add(text, ROLE_WARNING, block->is_shifted ? ", indented anew" : NULL);
    layout_add_line(layout, text, NULL);
}

static void lay_out_unified(const CodeStyle *style, const Piece *piece, const ChangeLine *line,
                            Layout *layout)
{
    g_auto(Pen) pen = pen_for(style, piece, line);
    int digits = number_digits(piece->file), indent = 0;

    add_move(style, piece, line, digits + 2, layout);
    do {
        int shown = pen.rows == 0;
        Styled *row = layout_add_row(layout);

        styled_add(row, ROLE_TEXT, " ");
        if (layout->width >= TWO_NUMBERS_WIDTH) {
            put_number(row, digits, shown * line->old_line);
            put_number(row, digits, shown * line->new_line);
        } else {
            put_number(row, digits, shown * (line->new_line ? line->new_line : line->old_line));
        }
        indent = styled_width(row);
        put_line(layout, &pen, layout->width, style->wraps);
    } while (pen.at < pen.length);
    add_footnote(layout, line, indent);
}

static void lay_out_sides(const CodeStyle *style, const Piece *piece, Pair pair, Layout *layout)
{
    g_auto(Pen) old = pen_for(style, piece, pair.old);
    g_auto(Pen) new = pen_for(style, piece, pair.new);
    int digits = number_digits(piece->file), middle = layout->width / 2;

    add_move(style, piece, pair.old, digits + 2, layout);
    add_move(style, piece, pair.new, middle + digits + 2, layout);
    do {
        gboolean first = old.rows + new.rows == 0;
        Styled *row = layout_add_row(layout);

        styled_add(row, ROLE_TEXT, " ");
        put_number(row, digits, first && pair.old ? pair.old->old_line : 0);
        put_line(layout, &old, middle, style->wraps);
        styled_addf(row, ROLE_BORDER, "%*s│", MAX(middle - styled_width(row), 0), "");
        put_number(row, digits, first && pair.new ? pair.new->new_line : 0);
        put_line(layout, &new, layout->width, style->wraps);
    } while (old.at < old.length || new.at < new.length);
    add_footnote(layout, pair.old, digits + 2);
    add_footnote(layout, pair.new, middle + digits + 2);
}

/* A file with one side only would leave half of the pane empty. */
static gboolean has_two_sides(const CodeStyle *style, const Piece *piece)
{
    return style->side_by_side && piece->file->old_mode && piece->file->new_mode;
}

Pair code_row(const CodeStyle *style, const Piece *piece, const ChangeLine *line)
{
    if (has_two_sides(style, piece))
        return pairing_row(piece->pairing, line);
    return (Pair){ line->origin != '+' ? line : NULL, line->origin != '-' ? line : NULL };
}

gboolean code_shows(const CodeStyle *style, const Piece *piece, const ChangeLine *line)
{
    Pair pair = code_row(style, piece, line);

    return pair.old || pair.new;
}

int code_gutter_width(const CodeStyle *style, const Piece *piece, int width)
{
    int columns = width >= TWO_NUMBERS_WIDTH && !has_two_sides(style, piece) ? 2 : 1;

    return 1 + columns * (number_digits(piece->file) + 1);
}

void code_lay_out(const CodeStyle *style, const Piece *piece, const ChangeLine *line,
                  Layout *layout)
{
    if (has_two_sides(style, piece))
        lay_out_sides(style, piece, code_row(style, piece, line), layout);
    else
        lay_out_unified(style, piece, line, layout);
}

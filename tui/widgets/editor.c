#include "tui/widgets/editor.h"

#include "core/base/text.h"

struct Editor {
    GString *text;
    gsize caret;
    char *killed;
    char *before;    /* What undo brings back. */
    gboolean typing; /* The last edit was an insertion, so that undo takes a run of them. */
    GArray *starts;  /* The offset of each row at `width`; empty after an edit. */
    int width, top;
    gboolean concealed;
    gboolean selected; /* All of the text is, so that typing replaces it. */
};

Editor *editor_new(void)
{
    Editor *editor = g_new0(Editor, 1);

    editor->text = g_string_new(NULL);
    editor->starts = g_array_new(FALSE, FALSE, sizeof(gsize));
    editor->width = G_MAXINT / 2;
    return editor;
}

void editor_free(Editor *editor)
{
    g_string_free(editor->text, TRUE);
    g_array_unref(editor->starts);
    g_free(editor->killed);
    g_free(editor->before);
    g_free(editor);
}

const char *editor_text(const Editor *editor)
{
    return editor->text->str;
}

gboolean editor_is_empty(const Editor *editor)
{
    return !*editor_text(editor);
}

gsize editor_caret(const Editor *editor)
{
    return editor->caret;
}

void editor_conceal(Editor *editor)
{
    editor->concealed = TRUE;
}

static void splice(Editor *editor, gsize start, gsize end, const char *text)
{
    if (editor->selected) {
        start = 0;
        end = editor->text->len;
        editor->selected = FALSE;
    }
    if (start == end && !*text)
        return;
    if (start != end || !editor->typing) {
        text_assign(&editor->before, editor->text->str);
    }
    editor->typing = start == end;
    g_string_erase(editor->text, (gssize)start, (gssize)(end - start));
    g_string_insert(editor->text, (gssize)start, text);
    editor->caret = start + strlen(text);
    g_array_set_size(editor->starts, 0);
}

void editor_set(Editor *editor, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);

    splice(editor, 0, editor->text->len, valid);
}

void editor_propose(Editor *editor, const char *text)
{
    editor_set(editor, text);
    editor->selected = *text != '\0';
}

gboolean editor_is_proposal(const Editor *editor)
{
    return editor->selected;
}

void editor_insert(Editor *editor, const char *text)
{
    splice(editor, editor->caret, editor->caret, text);
}

void editor_replace(Editor *editor, gsize start, const char *text)
{
    splice(editor, start, editor->caret, text);
}

static gsize line_start(const Editor *editor, gsize at)
{
    const char *newline = memrchr(editor->text->str, '\n', at);

    return newline ? (gsize)(newline - editor->text->str) + 1 : 0;
}

static gsize line_end(const Editor *editor, gsize at)
{
    return at + strcspn(editor->text->str + at, "\n");
}

static gboolean is_flag_half(gunichar c)
{
    return c >= 0x1f1e6 && c <= 0x1f1ff;
}

/* An emoji is edited as one, though it is drawn part by part: joined, toned, or a flag. */
static gsize next_character(const Editor *editor, gsize at)
{
    const char *text = editor->text->str;
    gboolean half_flag = is_flag_half(g_utf8_get_char(text + at));

    while (at < editor->text->len) {
        gboolean is_break = text[at] == '\n';

        at += is_break ? 1 : glyph_read(text + at, editor->text->len - at, 0).length;
        gunichar last = g_utf8_get_char(g_utf8_prev_char(text + at));
        gunichar next = g_utf8_get_char(text + at);
        gboolean toned = next >= 0x1f3fb && next <= 0x1f3ff;

        if (is_break || next < 0x80 ||
            !(last == 0x200d || toned || (half_flag && is_flag_half(next))))
            break;
        half_flag = FALSE;
    }
    return at;
}

static gsize previous_character(const Editor *editor, gsize at)
{
    gsize previous = line_start(editor, at);

    if (previous == at)
        return at - (at > 0);
    for (gsize next; (next = next_character(editor, previous)) < at;)
        previous = next;
    return previous;
}

static gboolean in_word(char c)
{
    return g_ascii_isalnum(c) || (guchar)c >= 0x80;
}

static gboolean in_token(char c)
{
    return !g_ascii_isspace(c);
}

static gsize word_start(const Editor *editor, gboolean (*inside)(char c))
{
    gsize at = editor->caret;

    while (at > 0 && !inside(editor->text->str[at - 1]))
        at--;
    while (at > 0 && inside(editor->text->str[at - 1]))
        at--;
    return at;
}

static gsize word_end(const Editor *editor)
{
    gsize at = editor->caret;

    while (at < editor->text->len && !in_word(editor->text->str[at]))
        at++;
    while (in_word(editor->text->str[at]))
        at++;
    return at;
}

static void kill_range(Editor *editor, gsize start, gsize end)
{
    if (start == end)
        return;
    g_free(editor->killed);
    editor->killed = g_strndup(editor->text->str + start, end - start);
    splice(editor, start, end, "");
}

static void move_caret(Editor *editor, gsize to)
{
    editor->caret = to;
    editor->selected = FALSE;
}

static void go_left(gpointer self)
{
    Editor *editor = self;

    move_caret(editor, previous_character(editor, editor->caret));
}

static void go_right(gpointer self)
{
    Editor *editor = self;

    move_caret(editor, next_character(editor, editor->caret));
}

static void go_word_left(gpointer self)
{
    move_caret(self, word_start(self, in_word));
}

static void go_word_right(gpointer self)
{
    move_caret(self, word_end(self));
}

static void go_line_start(gpointer self)
{
    move_caret(self, line_start(self, editor_caret(self)));
}

static void go_line_end(gpointer self)
{
    move_caret(self, line_end(self, editor_caret(self)));
}

static void delete_left(gpointer self)
{
    editor_replace(self, previous_character(self, editor_caret(self)), "");
}

static void delete_right(gpointer self)
{
    splice(self, editor_caret(self), next_character(self, editor_caret(self)), "");
}

static void kill_token_left(gpointer self)
{
    kill_range(self, word_start(self, in_token), editor_caret(self));
}

static void kill_word_left(gpointer self)
{
    kill_range(self, word_start(self, in_word), editor_caret(self));
}

static void kill_word_right(gpointer self)
{
    kill_range(self, editor_caret(self), word_end(self));
}

static void kill_to_start(gpointer self)
{
    gsize caret = editor_caret(self);

    kill_range(self, MIN(line_start(self, caret), previous_character(self, caret)), caret);
}

static void kill_to_end(gpointer self)
{
    gsize caret = editor_caret(self);

    kill_range(self, caret, MAX(line_end(self, caret), next_character(self, caret)));
}

static void yank(gpointer self)
{
    Editor *editor = self;

    editor_insert(editor, editor->killed ? editor->killed : "");
}

static void undo(gpointer self)
{
    Editor *editor = self;
    g_autofree char *before = g_steal_pointer(&editor->before);

    if (before)
        editor_set(editor, before);
}

const Action editor_actions[] = {
    { "left", "Left Ctrl+B", NULL, "Back a character", go_left, NULL },
    { "right", "Right Ctrl+F", NULL, "Forward a character", go_right, NULL },
    { "word-left", "Alt+B Ctrl+Left Alt+Left", NULL, "Back a word", go_word_left, NULL },
    { "word-right", "Alt+F Ctrl+Right Alt+Right", NULL, "Forward a word", go_word_right, NULL },
    { "start", "Ctrl+A Home", NULL, "To the start of the line", go_line_start, NULL },
    { "end", "Ctrl+E End", NULL, "To the end of the line", go_line_end, NULL },
    { "delete-left", "Backspace", NULL, "Delete to the left", delete_left, NULL },
    { "delete-right", "Delete Ctrl+D", NULL, "Delete to the right", delete_right, NULL },
    { "cut-token", "Ctrl+W", NULL, "Cut back to a space", kill_token_left, NULL },
    { "cut-word-left", "Alt+Backspace", NULL, "Cut the word before", kill_word_left, NULL },
    { "cut-word-right", "Alt+D", NULL, "Cut the word after", kill_word_right, NULL },
    { "cut-to-start", "Ctrl+U", NULL, "Cut to the start of the line", kill_to_start, NULL },
    { "cut-to-end", "Ctrl+K", NULL, "Cut to the end of the line", kill_to_end, NULL },
    { "yank", "Ctrl+Y", NULL, "Put back what was cut", yank, NULL },
    { "undo", "Ctrl+_", NULL, "Undo the last edit", undo, NULL },
    { 0 },
};

int editor_rows(Editor *editor, int width)
{
    const char *text = editor->text->str;

    if (editor->starts->len && width == editor->width)
        return (int)editor->starts->len;
    editor->width = width;
    g_array_set_size(editor->starts, 0);
    for (gsize at = 0, end = line_end(editor, 0); at <= editor->text->len;) {
        end = at > end ? line_end(editor, at) : end;
        /* The last column is kept for the caret. */
        gsize fit = glyphs_fit(text + at, end - at, width - 1);
        const char *space = memrchr(text + at, ' ', fit);

        g_array_append_val(editor->starts, at);
        if (at + fit == end)
            at = end + 1;
        else
            at = space ? (gsize)(space - text) + 1 : fit ? at + fit : next_character(editor, at);
    }
    return (int)editor->starts->len;
}

static gsize row_start(const Editor *editor, int row)
{
    return g_array_index(editor->starts, gsize, row);
}

static gsize row_length(const Editor *editor, int row)
{
    gsize start = row_start(editor, row);
    gsize end = row + 1 < (int)editor->starts->len ? row_start(editor, row + 1) : editor->text->len;

    return end - start - (end > start && editor->text->str[end - 1] == '\n');
}

static int caret_row(Editor *editor)
{
    int row = editor_rows(editor, editor->width) - 1;

    while (row_start(editor, row) > editor->caret)
        row--;
    return row;
}

static int caret_column(Editor *editor)
{
    gsize start = row_start(editor, caret_row(editor));

    return glyphs_width(editor->text->str + start, (gssize)(editor->caret - start));
}

gboolean editor_move_row(Editor *editor, int direction)
{
    int row = caret_row(editor) + direction;

    editor->selected = FALSE;
    if (row < 0 || row >= (int)editor->starts->len)
        return FALSE;
    gsize start = row_start(editor, row);
    editor->caret = start + glyphs_fit(editor->text->str + start, row_length(editor, row),
                                       caret_column(editor));
    /* The end of a wrapped row is the start of the next. */
    if (caret_row(editor) > row)
        go_left(editor);
    return TRUE;
}

void editor_draw(Editor *editor, Canvas *canvas, const char *placeholder, gboolean focused)
{
    int rows = editor_rows(editor, canvas->width), caret = caret_row(editor);

    editor->top = MIN(editor->top, MAX(rows - canvas->height, 0));
    editor->top = MIN(MAX(editor->top, caret - canvas->height + 1), caret);
    for (int y = 0; y < canvas->height && editor->top + y < rows; y++) {
        const char *text = editor->text->str + row_start(editor, editor->top + y);
        gsize length = row_length(editor, editor->top + y);

        canvas_move(canvas, 0, y);
        if (editor->concealed)
            canvas_repeat(canvas, ROLE_TEXT, "•", glyphs_width(text, (gssize)length));
        else
            canvas_put_bytes(canvas, ROLE_TEXT, text, length);
        if (editor->selected)
            canvas_tint(canvas, (Rect){ 0, y, canvas->x, 1 }, ROLE_SELECTED);
    }
    if (editor->text->len == 0)
        canvas_put(canvas, ROLE_MUTED, placeholder);
    canvas_move(canvas, caret_column(editor), caret - editor->top);
    if (focused)
        canvas_caret(canvas);
}

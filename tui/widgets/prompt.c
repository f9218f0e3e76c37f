#include "tui/widgets/prompt.h"

#include "core/base/text.h"
#include "tui/widgets/external-editor.h"

typedef struct {
    Ui *ui;
    Editor *editor;
    OnText on_text;
    gpointer self;
    gboolean is_secret;
} PromptBox;

static void prompt_destroy(gpointer self)
{
    editor_free(((PromptBox *)self)->editor);
    g_free(self);
}

static Editor *prompt_editor(gpointer self)
{
    return ((PromptBox *)self)->editor;
}

static int prompt_rows(gpointer self, int width)
{
    return editor_rows(prompt_editor(self), width);
}

static void prompt_draw(gpointer self, Canvas *canvas, gboolean focused)
{
    editor_draw(prompt_editor(self), canvas, NULL, focused);
}

static void prompt_describe(gpointer self, G_GNUC_UNUSED Styled *left, Styled *right)
{
    if (editor_is_proposal(prompt_editor(self)))
        styled_add(right, ROLE_MUTED, "type over it, or → to edit");
}

static void submit(gpointer self)
{
    PromptBox prompt = *(PromptBox *)self;
    g_autofree char *text = g_strdup(editor_text(prompt.editor));

    boxes_close(prompt.ui->boxes);
    if (prompt.on_text)
        prompt.on_text(prompt.self, text);
}

static void add_line(gpointer self)
{
    editor_insert(prompt_editor(self), "\n");
}

static void row_up(gpointer self)
{
    editor_move_row(prompt_editor(self), -1);
}

static void row_down(gpointer self)
{
    editor_move_row(prompt_editor(self), 1);
}

static void on_edited(gpointer self, const char *text)
{
    g_autofree char *trimmed = g_strchomp(g_strdup(text));

    editor_set(prompt_editor(self), trimmed);
}

static void edit_externally(gpointer self)
{
    external_edit_text(((PromptBox *)self)->ui, "text.md", editor_text(prompt_editor(self)),
                       on_edited, self);
}

static gboolean is_no_secret(gpointer self)
{
    return !((PromptBox *)self)->is_secret;
}

static const Action actions[] = {
    { "submit", "Enter", "ok", "Go on with this text", submit, NULL },
    { "new-line", "Ctrl+J Alt+Enter Shift+Enter", "new line", "A new line", add_line,
      is_no_secret },
    { "editor", "Ctrl+G", "editor", "Write in $VISUAL or $EDITOR", edit_externally, is_no_secret },
    { "up", "Up", NULL, "Up a row", row_up, NULL },
    { "down", "Down", NULL, "Down a row", row_down, NULL },
    { 0 },
};

const BoxOps prompt_box = {
    .view = { .name = "prompt",
              .title = "A prompt",
              .actions = actions,
              .destroy = prompt_destroy,
              .describe = prompt_describe,
              .draw = prompt_draw },
    .max_width = 84,
    .rows = prompt_rows,
    .editor = prompt_editor,
};

static Editor *open_box(Ui *ui, const char *title, OnText on_text, gpointer self)
{
    PromptBox *prompt = g_new(PromptBox, 1);

    *prompt = (PromptBox){ ui, editor_new(), on_text, self, FALSE };
    boxes_open_take(ui->boxes, &prompt_box, title, prompt);
    return prompt->editor;
}

void prompt_open(Ui *ui, const char *title, const char *initial, OnText on_text, gpointer self)
{
    editor_propose(open_box(ui, title, on_text, self), initial ? initial : "");
}

void prompt_edit(Ui *ui, const char *title, const char *text, OnText on_text, gpointer self)
{
    editor_set(open_box(ui, title, on_text, self), text);
}

gboolean prompt_fill(Ui *ui, OnText on_text, const char *title, const char *text)
{
    Box *box = boxes_top(ui->boxes);
    PromptBox *prompt = box && box->ops == &prompt_box ? box->window.self : NULL;

    if (!prompt || prompt->on_text != on_text)
        return FALSE;
    gboolean is_untouched = editor_is_empty(prompt->editor);
    text_assign(&box->window.title, title);
    if (is_untouched && text)
        editor_propose(prompt->editor, text);
    return is_untouched;
}

void prompt_secret(Ui *ui, const char *title, OnText on_text, gpointer self)
{
    editor_conceal(open_box(ui, title, on_text, self));
    ((PromptBox *)boxes_top(ui->boxes)->window.self)->is_secret = TRUE;
}

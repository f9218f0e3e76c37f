#include "tui/widgets/pager.h"

#include "core/base/text.h"
#include "tui/widgets/markdown.h"

enum {
    WHEEL_ROWS = 3
};

typedef struct {
    Ui *ui;
    Styled *source;
    gboolean is_markdown;
    void (*render)(gpointer self, int width, GPtrArray *rows); /* In place of a source. */
    void (*on_yes)(gpointer self);
    gpointer self;
    GPtrArray *rows;
    int width, height, top;
    char *needle;
    int match; /* The row that was last found. */
} Pager;

static void pager_destroy(gpointer self)
{
    Pager *pager = self;

    styled_free(pager->source);
    g_ptr_array_unref(pager->rows);
    g_free(pager->needle);
    g_free(pager);
}

static int pager_rows(gpointer self, int width)
{
    Pager *pager = self;

    if (width == pager->width)
        return (int)pager->rows->len;
    pager->width = width;
    g_ptr_array_set_size(pager->rows, 0);
    if (pager->render)
        pager->render(pager->self, width, pager->rows);
    else if (pager->is_markdown)
        markdown_render(pager->source->text->str, width, pager->rows);
    else
        styled_wrap(pager->source, width, NULL, NULL, pager->rows);
    return (int)pager->rows->len;
}

static void scroll_to(Pager *pager, int top)
{
    pager->top = MAX(MIN(top, (int)pager->rows->len - pager->height), 0);
}

static void pager_draw(gpointer self, Canvas *canvas, G_GNUC_UNUSED gboolean focused)
{
    Pager *pager = self;
    int rows = pager_rows(pager, canvas->width);

    pager->height = canvas->height;
    scroll_to(pager, pager->top);
    for (int y = 0; y < canvas->height && pager->top + y < rows; y++) {
        canvas_move(canvas, 0, y);
        canvas_put_styled(canvas, pager->rows->pdata[pager->top + y]);
        canvas_mark(canvas, y, pager->needle);
    }
}

static Extent pager_extent(gpointer self)
{
    const Pager *pager = self;

    return (Extent){ pager->top, pager->rows->len };
}

static void pager_describe(gpointer self, G_GNUC_UNUSED Styled *left, Styled *right)
{
    const Pager *pager = self;
    int below = (int)pager->rows->len - pager->top - pager->height;

    if (below > 0)
        styled_addf(right, pager->on_yes ? ROLE_WAITING : ROLE_MUTED, "↓ %d more", below);
}

static void pager_move(gpointer self, Move move)
{
    Pager *pager = self;
    const int page = MAX(pager->height - 1, 1), all = (int)pager->rows->len;
    const int rows[] = {
        [MOVE_UP] = -1,
        [MOVE_DOWN] = 1,
        [MOVE_PAGE_UP] = -page,
        [MOVE_PAGE_DOWN] = page,
        [MOVE_TOP] = -all,
        [MOVE_BOTTOM] = all,
        [MOVE_WHEEL_UP] = -WHEEL_ROWS,
        [MOVE_WHEEL_DOWN] = WHEEL_ROWS,
    };

    scroll_to(pager, pager->top + rows[move]);
    pager->match = pager->top - 1;
}

static gboolean pager_find(gpointer self, const char *text, int direction)
{
    Pager *pager = self;
    int count = (int)pager->rows->len;

    text_assign(&pager->needle, text);
    for (int i = 1; *text && i <= count; i++) {
        int row = (pager->match + i * direction + 2 * count) % count;

        if (strcasestr(((const Styled *)pager->rows->pdata[row])->text->str, text)) {
            pager->match = row;
            scroll_to(pager, row - pager->height / 3);
            return TRUE;
        }
    }
    return !*text;
}

static gboolean asks(gpointer self)
{
    return ((Pager *)self)->on_yes != NULL;
}

static gboolean can_copy(gpointer self)
{
    return ((Pager *)self)->source && !asks(self);
}

static void copy(gpointer self)
{
    const Pager *pager = self;

    ui_copy(pager->ui, pager->source->text->str);
}

static void agree(gpointer self)
{
    Pager pager = *(Pager *)self;

    boxes_close(pager.ui->boxes);
    pager.on_yes(pager.self);
}

static void leave(gpointer self)
{
    boxes_close(((Pager *)self)->ui->boxes);
}

static const Action actions[] = {
    { "yes", "y", "yes", "Say yes to its question", agree, asks },
    { "no", "n", "no", "Say no", leave, asks },
    { "copy", "y c", "copy", "Copy the text", copy, can_copy },
    { "close", "q ? F1", NULL, "Close it", leave, NULL },
    { 0 },
};

const BoxOps pager_box = {
    .view = { .name = "pager",
              .title = "A box of text",
              .actions = actions,
              .destroy = pager_destroy,
              .describe = pager_describe,
              .draw = pager_draw,
              .extent = pager_extent,
              .move = pager_move,
              .find = pager_find },
    .max_width = 124,
    .rows = pager_rows,
};

static Pager *pager_open_take(Ui *ui, const char *title, Styled *source, gboolean is_markdown)
{
    Pager *pager = g_new(Pager, 1);

    *pager = (Pager){ .ui = ui,
                      .source = source,
                      .is_markdown = is_markdown,
                      .rows = styled_rows_new(),
                      .match = -1 };
    boxes_open_take(ui->boxes, &pager_box, title, pager);
    return pager;
}

void pager_open(Ui *ui, const char *title, const char *text)
{
    pager_open_take(ui, title, styled_of(ROLE_TEXT, text), FALSE);
}

void pager_open_markdown(Ui *ui, const char *title, const char *text)
{
    pager_open_take(ui, title, styled_of(ROLE_TEXT, text), TRUE);
}

void pager_confirm(Ui *ui, const char *title, const char *text, void (*on_yes)(gpointer self),
                   gpointer self)
{
    Pager *pager = pager_open_take(ui, title, styled_of(ROLE_TEXT, text), TRUE);

    pager->on_yes = on_yes;
    pager->self = self;
}

void pager_generate(Ui *ui, const char *title,
                    void (*render)(gpointer self, int width, GPtrArray *rows), gpointer self)
{
    Pager *pager = pager_open_take(ui, title, NULL, FALSE);

    pager->render = render;
    pager->self = self;
}

void pager_generate_as(Ui *ui, const BoxOps *ops, const char *title,
                       void (*render)(gpointer self, int width, GPtrArray *rows), gpointer self)
{
    pager_generate(ui, title, render, self);
    boxes_top(ui->boxes)->ops = ops;
    boxes_top(ui->boxes)->window.ops = &ops->view;
}

gpointer pager_subject(gpointer pager)
{
    return ((Pager *)pager)->self;
}

void pager_outdate(gpointer pager)
{
    ((Pager *)pager)->width = -1;
}

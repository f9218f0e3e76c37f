#include "tui/widgets/picker.h"

#include "tui/widgets/list.h"
#include "tui/widgets/markdown.h"

enum {
    FILTER_ROWS = 2,
    MIN_LIST_ROWS = 5,
};

typedef struct {
    Ui *ui;
    Pick pick; /* Its texts are not kept. */
    char *intro;
    Editor *filter;
    List *list;
    int total;
    int list_y, list_height;
} Picker;

static void picker_destroy(gpointer self)
{
    Picker *picker = self;

    editor_free(picker->filter);
    list_free(picker->list);
    g_free(picker->intro);
    g_free(picker);
}

static List *filtered(Picker *picker)
{
    list_filter(picker->list, editor_text(picker->filter));
    return picker->list;
}

gboolean picker_matches(gpointer self, const char *filter)
{
    Picker *picker = self;

    list_filter(picker->list, filter);
    return list_count(picker->list) > 0;
}

static GPtrArray *intro_rows(const Picker *picker, int width)
{
    GPtrArray *rows = styled_rows_new();

    if (picker->intro) {
        markdown_render(picker->intro, width, rows);
        g_ptr_array_add(rows, styled_new());
    }
    return rows;
}

static int picker_rows(gpointer self, int width)
{
    g_autoptr(GPtrArray) intro = intro_rows(self, width);

    return (int)intro->len + FILTER_ROWS + MAX(((Picker *)self)->total, 1);
}

static void picker_draw(gpointer self, Canvas *canvas, gboolean focused)
{
    Picker *picker = self;
    g_autoptr(GPtrArray) intro = intro_rows(picker, canvas->width);
    int room = canvas->height - FILTER_ROWS - MIN(picker->total, MIN_LIST_ROWS), y = 0;

    for (; y < MIN((int)intro->len, room); y++) {
        canvas_move(canvas, 0, y);
        canvas_put_styled(canvas, intro->pdata[y]);
    }
    canvas_move(canvas, 0, y);
    canvas_put(canvas, ROLE_ACCENT, "/ ");
    Canvas line = canvas_part(canvas, (Rect){ 2, y, canvas->width - 2, 1 });
    editor_draw(picker->filter, &line, "type to filter", focused);
    canvas_move(canvas, 0, y + 1);
    canvas_repeat(canvas, ROLE_BORDER, "─", canvas->width);

    picker->list_y = y + FILTER_ROWS;
    Canvas rest = canvas_part(canvas, (Rect){ 0, picker->list_y, canvas->width, canvas->height });
    picker->list_height = rest.height;
    if (list_count(filtered(picker)) == 0)
        canvas_put(&rest, ROLE_MUTED, "  Nothing matches.");
    list_draw(picker->list, &rest);
}

static void picker_describe(gpointer self, G_GNUC_UNUSED Styled *left, Styled *right)
{
    Picker *picker = self;
    int count = (int)list_count(filtered(picker));
    int below = count - (int)list_top(picker->list) - picker->list_height;

    if (below > 0)
        styled_addf(right, ROLE_MUTED, "↓ %d more", below);
    else if (count != picker->total)
        styled_addf(right, ROLE_MUTED, "%d of %d", count, picker->total);
}

static void finish(Picker *picker, OnPick callback)
{
    int index = list_selected(filtered(picker));
    gpointer self = picker->pick.self;

    if (index < 0)
        return;
    boxes_close(picker->ui->boxes);
    if (callback)
        callback(self, index);
}

static void choose(gpointer self)
{
    finish(self, ((Picker *)self)->pick.on_pick);
}

static void choose_other(gpointer self)
{
    finish(self, ((Picker *)self)->pick.on_other);
}

static gboolean has_other(gpointer self)
{
    return ((Picker *)self)->pick.on_other != NULL;
}

static void picker_click(gpointer self, G_GNUC_UNUSED int x, int y)
{
    if (list_click(filtered(self), y - ((Picker *)self)->list_y))
        choose(self);
}

static void picker_move(gpointer self, Move move)
{
    int page = MAX(((Picker *)self)->list_height, 1);

    if (move == MOVE_UP || move == MOVE_WHEEL_UP || move == MOVE_PAGE_UP)
        list_move(filtered(self), move == MOVE_PAGE_UP ? -page : -1);
    else
        list_move(filtered(self), move == MOVE_PAGE_DOWN ? page : 1);
}

static void up(gpointer self)
{
    picker_move(self, MOVE_UP);
}

static void down(gpointer self)
{
    picker_move(self, MOVE_DOWN);
}

static Editor *picker_editor(gpointer self)
{
    return ((Picker *)self)->filter;
}

static const Action actions[] = {
    { "choose", "Enter", "choose", "Choose the row", choose, NULL },
    { "other", "Ctrl+O", NULL, "Do the other thing that the list names", choose_other, has_other },
    { "up", "Up Ctrl+P Shift+Tab", NULL, "The row above", up, NULL },
    { "down", "Down Ctrl+N Tab Ctrl+R", "next", "The row below", down, NULL },
    { 0 },
};

const BoxOps picker_box = {
    .view = { .name = "list",
              .title = "A list",
              .actions = actions,
              .destroy = picker_destroy,
              .describe = picker_describe,
              .draw = picker_draw,
              .move = picker_move,
              .click = picker_click },
    .max_width = 100,
    .rows = picker_rows,
    .editor = picker_editor,
};

void picker_open_full_take(Ui *ui, const Pick *pick, GPtrArray *rows)
{
    Picker *picker = g_new(Picker, 1);

    *picker = (Picker){
        .ui = ui,
        .pick = *pick,
        .intro = g_strdup(pick->intro),
        .filter = editor_new(),
        .total = (int)rows->len,
        .list = list_new_take(rows),
    };
    boxes_open_take(ui->boxes, &picker_box, pick->title, picker);
}

void picker_open_take(Ui *ui, const char *title, GPtrArray *rows, OnPick on_pick, gpointer self)
{
    picker_open_full_take(ui, &(Pick){ .title = title, .on_pick = on_pick, .self = self }, rows);
}

#include "tui/panes/sheet.h"

#include "tui/widgets/markdown.h"

#define WHEEL_ROWS 3

typedef struct {
    guint row;
    int x, width;
    Role ground;
} Tint;

Styled *layout_add_row(Layout *layout)
{
    Styled *row = styled_new();

    g_ptr_array_add(layout->rows, row);
    return row;
}

void layout_add_text(Layout *layout, const Styled *margin, Role role, const char *text)
{
    g_autoptr(Styled) styled = styled_of(role, text);

    styled_wrap(styled, layout->width, margin, margin, layout->rows);
}

void layout_add_line(Layout *layout, const Styled *left, const Styled *right)
{
    Styled *row = layout_add_row(layout);
    int right_width = right ? styled_width(right) : 0;
    int room = layout->width - (right_width ? right_width + 1 : 0);

    styled_add_styled(row, left);
    if (styled_width(row) > room) {
        gsize length = glyphs_fit(row->text->str, row->text->len, room - 1);

        g_string_truncate(row->text, length);
        g_byte_array_set_size(row->roles, length);
        styled_add(row, ROLE_MUTED, "…");
    }
    if (right_width) {
        styled_addf(row, ROLE_TEXT, "%*s", MAX(room - styled_width(row), 0) + 1, "");
        styled_add_styled(row, right);
    }
}

void layout_add_heading(Layout *layout, const char *text)
{
    layout_add_row(layout);
    styled_addf(layout_add_row(layout), ROLE_HEADING, " %s", text);
    layout->lead = layout->rows->len;
}

void layout_tint(Layout *layout, guint row, int x, int width, Role ground)
{
    Tint tint = { row, x, width, ground };

    g_array_append_val(layout->tints, tint);
}

static void layout_free(gpointer data)
{
    Layout *layout = data;

    g_ptr_array_unref(layout->rows);
    g_array_unref(layout->tints);
    g_free(layout);
}

Sheet *sheet_new(const SheetOps *ops, gpointer data)
{
    Sheet *sheet = g_new(Sheet, 1);

    /* Keys can come before the first frame, so it starts with a size. */
    *sheet = (Sheet){
        .ops = ops,
        .data = data,
        .width = 80,
        .height = 20,
        .drawn = g_array_new(FALSE, FALSE, sizeof(Place)),
        .layouts = g_hash_table_new_full(NULL, NULL, NULL, layout_free),
    };
    return sheet;
}

void sheet_free(Sheet *sheet)
{
    g_array_unref(sheet->drawn);
    g_hash_table_unref(sheet->layouts);
    g_free(sheet->needle);
    g_free(sheet);
}

void sheet_forget(Sheet *sheet, guint item)
{
    g_hash_table_remove(sheet->layouts, GUINT_TO_POINTER(item));
}

void sheet_forget_all(Sheet *sheet)
{
    g_hash_table_remove_all(sheet->layouts);
}

static Layout *layout_of(Sheet *sheet, guint item)
{
    Layout *layout = g_hash_table_lookup(sheet->layouts, GUINT_TO_POINTER(item));

    if (!layout) {
        layout = g_new0(Layout, 1);
        layout->width = sheet->width;
        layout->rows = styled_rows_new();
        layout->tints = g_array_new(FALSE, FALSE, sizeof(Tint));
        sheet->ops->lay_out(sheet->data, item, layout);
        if (layout->rows->len == 0)
            layout_add_row(layout);
        g_hash_table_insert(sheet->layouts, GUINT_TO_POINTER(item), layout);
    }
    layout->used = TRUE;
    return layout;
}

static guint last_row(Sheet *sheet, guint item)
{
    return layout_of(sheet, item)->rows->len - 1;
}

static const Styled *row_at(Sheet *sheet, Place place)
{
    return layout_of(sheet, place.item)->rows->pdata[place.row];
}

static gboolean shows(const Sheet *sheet, guint item)
{
    return !sheet->ops->shows || sheet->ops->shows(sheet->data, item);
}

/* The first item that shows, from `item` on in `direction`; or -1. */
static int seek(const Sheet *sheet, int item, int direction)
{
    for (int count = (int)sheet->ops->count(sheet->data); item >= 0 && item < count;
         item += direction)
        if (shows(sheet, item))
            return item;
    return -1;
}

/* Moves a place whose item shrank or went onto a row that exists. FALSE if there is none. */
static gboolean settle(Sheet *sheet, Place *place)
{
    int last = (int)sheet->ops->count(sheet->data) - 1;
    int item = seek(sheet, (int)MIN(place->item, (guint)last), -1);

    if (item < 0)
        item = seek(sheet, 0, 1);
    if (item < 0)
        return FALSE;
    if ((guint)item != place->item)
        place->row = (guint)item < place->item ? G_MAXUINT : 0;
    *place = (Place){ item, MIN(place->row, last_row(sheet, item)) };
    return TRUE;
}

static gboolean step(Sheet *sheet, Place *place, int direction)
{
    if (direction > 0 ? place->row < last_row(sheet, place->item) : place->row > 0) {
        place->row += direction;
        return TRUE;
    }
    int item = seek(sheet, (int)place->item + direction, direction);
    if (item >= 0)
        *place = (Place){ item, direction > 0 ? 0 : last_row(sheet, item) };
    return item >= 0;
}

static Place moved(Sheet *sheet, Place place, int rows)
{
    int left = ABS(rows);

    while (left > 0 && step(sheet, &place, rows > 0 ? 1 : -1))
        left--;
    return place;
}

static gboolean precedes(Place a, Place b)
{
    return a.item != b.item ? a.item < b.item : a.row < b.row;
}

static Place clamped(Place place, Place low, Place high)
{
    if (precedes(high, place))
        return high;
    return precedes(place, low) ? low : place;
}

static gboolean is_last(Sheet *sheet, Place place)
{
    return !step(sheet, &place, 1);
}

static Place bottom(Sheet *sheet)
{
    return moved(sheet, sheet->top, sheet->height - 1);
}

static int top_margin(const Sheet *sheet)
{
    return MIN(sheet->top_margin, sheet->height - 1);
}

/* Brings the cursor into sight, and leaves no rows empty that could be filled. */
static gboolean arrange(Sheet *sheet)
{
    if (sheet->following)
        sheet->cursor = (Place){ G_MAXUINT, G_MAXUINT };
    if (!settle(sheet, &sheet->cursor))
        return FALSE;
    settle(sheet, &sheet->top);
    sheet->top = clamped(sheet->top, moved(sheet, sheet->cursor, 1 - sheet->height),
                         moved(sheet, sheet->cursor, -top_margin(sheet)));
    sheet->top = moved(sheet, bottom(sheet), 1 - sheet->height);
    return TRUE;
}

int sheet_current(Sheet *sheet)
{
    return arrange(sheet) ? (int)sheet->cursor.item : -1;
}

static void skip_empty_rows(Sheet *sheet, int direction)
{
    Place place = sheet->cursor;

    while (row_at(sheet, place)->text->len == 0 || place.row < layout_of(sheet, place.item)->lead)
        if (!step(sheet, &place, direction))
            return;
    sheet->cursor = place;
}

void sheet_reveal(Sheet *sheet, guint first, guint last)
{
    Place end = { last, G_MAXUINT };

    sheet->following = FALSE;
    sheet->cursor = (Place){ first, 0 };
    if (!settle(sheet, &sheet->cursor) || !settle(sheet, &end))
        return;
    skip_empty_rows(sheet, 1);
    Place top = moved(sheet, end, 1 - sheet->height);
    if (precedes(sheet->top, top))
        sheet->top = top;
    arrange(sheet);
}

void sheet_skip(Sheet *sheet, int direction)
{
    int item = arrange(sheet) ? seek(sheet, (int)sheet->cursor.item + direction, direction) : -1;

    if (item >= 0)
        sheet_reveal(sheet, item, item);
}

void sheet_put_cursor(Sheet *sheet, Place place, int y)
{
    sheet->following = FALSE;
    sheet->cursor = place;
    if (settle(sheet, &sheet->cursor))
        sheet->top = moved(sheet, sheet->cursor, -y);
}

int sheet_cursor_y(Sheet *sheet)
{
    int y = 0;

    if (arrange(sheet))
        for (Place at = sheet->top; precedes(at, sheet->cursor) && step(sheet, &at, 1);)
            y++;
    return y;
}

static void draw_row(Sheet *sheet, Canvas *canvas, Place place, int y)
{
    const GArray *tints = layout_of(sheet, place.item)->tints;

    canvas_move(canvas, 0, y);
    canvas_put_fitted(canvas, row_at(sheet, place), canvas->width);
    for (guint i = 0; i < tints->len; i++) {
        const Tint *tint = &g_array_index(tints, Tint, i);

        if (tint->row == place.row)
            canvas_tint(canvas, (Rect){ tint->x, y, tint->width, 1 }, tint->ground);
    }
}

static gboolean expire(gpointer key G_GNUC_UNUSED, gpointer value, gpointer data G_GNUC_UNUSED)
{
    Layout *layout = value;
    gboolean unused = !layout->used;

    layout->used = FALSE;
    return unused;
}

void sheet_resize(Sheet *sheet, int width, int height)
{
    if (width != sheet->width)
        sheet_forget_all(sheet);
    sheet->width = width;
    sheet->height = MAX(height, 1);
}

gboolean sheet_draw(Sheet *sheet, Canvas *canvas, gboolean focused)
{
    sheet_resize(sheet, canvas->width, canvas->height);
    g_array_set_size(sheet->drawn, 0);
    if (!arrange(sheet))
        return FALSE;

    Place place = sheet->top;
    int cursor_width = sheet->cursor_width ? sheet->cursor_width : sheet->width;
    do {
        int y = (int)sheet->drawn->len;

        draw_row(sheet, canvas, place, y);
        if (focused && !precedes(place, sheet->cursor) && !precedes(sheet->cursor, place))
            canvas_tint(canvas, (Rect){ 0, y, cursor_width, 1 }, ROLE_SELECTED);
        canvas_mark(canvas, y, sheet->needle);
        g_array_append_val(sheet->drawn, place);
    } while ((int)sheet->drawn->len < sheet->height && step(sheet, &place, 1));
    g_hash_table_foreach_remove(sheet->layouts, expire, NULL);
    return TRUE;
}

/* The cursor stays on its row for as long as that is in sight. FALSE if nothing moved. */
static gboolean scroll(Sheet *sheet, int rows)
{
    Place before = sheet->top;

    sheet->top = moved(sheet, before, rows);
    sheet->top = moved(sheet, bottom(sheet), 1 - sheet->height);
    if (!precedes(before, sheet->top) && !precedes(sheet->top, before))
        return FALSE;
    sheet->cursor =
        clamped(sheet->cursor, moved(sheet, sheet->top, top_margin(sheet)), bottom(sheet));
    sheet->following = sheet->tails && is_last(sheet, bottom(sheet));
    return TRUE;
}

static void go_to(Sheet *sheet, Place place, int direction)
{
    sheet->cursor = place;
    settle(sheet, &sheet->cursor);
    skip_empty_rows(sheet, direction);
    sheet->following = sheet->tails && is_last(sheet, sheet->cursor);
}

void sheet_move(Sheet *sheet, Move move)
{
    const Place start = { 0, 0 }, end = { G_MAXUINT, G_MAXUINT };
    int page = MAX(sheet->height - 2, 1);

    if (!arrange(sheet))
        return;
    switch (move) {
    case MOVE_UP:
        go_to(sheet, moved(sheet, sheet->cursor, -1), -1);
        break;
    case MOVE_DOWN:
        go_to(sheet, moved(sheet, sheet->cursor, 1), 1);
        break;
    case MOVE_PAGE_UP:
        if (!scroll(sheet, -page) && !sheet->following)
            go_to(sheet, start, 1);
        break;
    case MOVE_PAGE_DOWN:
        if (!scroll(sheet, page))
            go_to(sheet, end, -1);
        break;
    case MOVE_TOP:
        go_to(sheet, start, 1);
        break;
    case MOVE_BOTTOM:
        go_to(sheet, end, -1);
        break;
    case MOVE_WHEEL_UP:
        scroll(sheet, -WHEEL_ROWS);
        break;
    case MOVE_WHEEL_DOWN:
        if (!scroll(sheet, WHEEL_ROWS))
            sheet->following = sheet->tails;
        break;
    case MOVE_LEFT:
    case MOVE_RIGHT:
        break;
    }
}

gboolean sheet_click(Sheet *sheet, int y)
{
    if (y < 0 || (guint)y >= sheet->drawn->len)
        return FALSE;
    Place place = g_array_index(sheet->drawn, Place, y), before = sheet->cursor;

    sheet->cursor = place;
    sheet->following = FALSE;
    return place.item == before.item && place.row == before.row;
}

/* The first row of the item that shows the needle, from `row` on in `direction`; or -1. */
static int find_row(Sheet *sheet, guint item, int row, int direction)
{
    for (; row >= 0 && row <= (int)last_row(sheet, item); row += direction)
        if (strcasestr(row_at(sheet, (Place){ item, row })->text->str, sheet->needle))
            return row;
    return -1;
}

/* Where the needle is in an item, coming from `direction`; or -1. */
static int find_in_item(Sheet *sheet, guint item, int direction)
{
    gboolean has_source = sheet->ops->holds != NULL;

    if (has_source ? !sheet->ops->holds(sheet->data, item, sheet->needle) : !shows(sheet, item))
        return -1;
    int row = find_row(sheet, item, direction > 0 ? 0 : (int)last_row(sheet, item), direction);
    /* A match that wraps is on no single row. */
    return has_source ? MAX(row, 0) : row;
}

gboolean sheet_find(Sheet *sheet, const char *text, int direction)
{
    gboolean is_new = g_strcmp0(text, sheet->needle) != 0;

    g_free(sheet->needle);
    sheet->needle = *text ? g_strdup(text) : NULL;
    if (!sheet->needle || !arrange(sheet))
        return FALSE;

    guint count = sheet->ops->count(sheet->data), item = sheet->cursor.item;
    int row = find_row(sheet, item, (int)sheet->cursor.row + (is_new ? 0 : direction), direction);
    for (guint tried = 0; row < 0 && tried < count; tried++) {
        item = (item + count + direction) % count;
        row = find_in_item(sheet, item, direction);
    }
    if (row < 0)
        return FALSE;
    sheet->following = FALSE;
    sheet->cursor = (Place){ item, row };
    settle(sheet, &sheet->top);
    if (precedes(sheet->cursor, sheet->top) || precedes(bottom(sheet), sheet->cursor))
        sheet->top = moved(sheet, sheet->cursor, -sheet->height / 2);
    return TRUE;
}

Extent sheet_extent(Sheet *sheet)
{
    if (!arrange(sheet))
        return (Extent){ 0 };
    Place end = bottom(sheet);
    gsize above = sheet->top.row, below = last_row(sheet, end.item) - end.row;

    if (seek(sheet, (int)sheet->top.item - 1, -1) >= 0)
        above += sheet->top.item;
    if (seek(sheet, (int)end.item + 1, 1) >= 0)
        below += sheet->ops->count(sheet->data) - 1 - end.item;
    return (Extent){ .top = above, .total = above + sheet->drawn->len + below };
}

void sheet_draw_empty(Canvas *canvas, const char *format, ...)
{
    const int widest = 72;
    g_autoptr(GPtrArray) rows = styled_rows_new();
    va_list args;

    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    markdown_render(text, CLAMP(canvas->width - 2, 1, widest), rows);
    for (guint i = 0; i < rows->len; i++) {
        Styled *row = rows->pdata[i];

        for (guint at = 0; at < row->roles->len; at++)
            if (row->roles->data[at] == ROLE_TEXT)
                row->roles->data[at] = ROLE_MUTED;
        canvas_move(canvas, 1, (int)i + ((int)rows->len + 1 < canvas->height));
        canvas_put_styled(canvas, row);
    }
}

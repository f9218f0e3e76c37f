#include "tui/widgets/scroller.h"

#define WHEEL_ROWS 3

Scroller *scroller_new(const ScrollerOps *ops, gpointer data)
{
    Scroller *scroller = g_new(Scroller, 1);

    /* Keys can come before the first frame, so it starts with a size. */
    *scroller = (Scroller){
        .ops = ops,
        .data = data,
        .width = 80,
        .height = 20,
        .drawn = g_array_new(FALSE, FALSE, sizeof(ScrollPlace)),
        .layouts = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)layout_free),
    };
    return scroller;
}

void scroller_free(Scroller *scroller)
{
    g_array_unref(scroller->drawn);
    g_hash_table_unref(scroller->layouts);
    g_free(scroller->needle);
    g_free(scroller);
}

void scroller_forget(Scroller *scroller, guint item)
{
    g_hash_table_remove(scroller->layouts, GUINT_TO_POINTER(item));
}

void scroller_forget_all(Scroller *scroller)
{
    g_hash_table_remove_all(scroller->layouts);
}

static Layout *layout_of(Scroller *scroller, guint item)
{
    Layout *layout = g_hash_table_lookup(scroller->layouts, GUINT_TO_POINTER(item));

    if (!layout) {
        layout = layout_new(scroller->width);
        scroller->ops->lay_out(scroller->data, item, layout);
        if (layout->rows->len == 0)
            layout_add_row(layout);
        g_hash_table_insert(scroller->layouts, GUINT_TO_POINTER(item), layout);
    }
    layout->used = TRUE;
    return layout;
}

static guint last_row(Scroller *scroller, guint item)
{
    return layout_of(scroller, item)->rows->len - 1;
}

static const Styled *row_at(Scroller *scroller, ScrollPlace place)
{
    return layout_of(scroller, place.item)->rows->pdata[place.row];
}

static gboolean shows(const Scroller *scroller, guint item)
{
    return !scroller->ops->shows || scroller->ops->shows(scroller->data, item);
}

/* The first item that shows, from `item` on in `direction`; or -1. */
static int seek(const Scroller *scroller, int item, int direction)
{
    for (int count = (int)scroller->ops->count(scroller->data); item >= 0 && item < count;
         item += direction) {
        if (shows(scroller, item))
            return item;
        if (scroller->ops->skip)
            item = (int)scroller->ops->skip(scroller->data, item, direction);
    }
    return -1;
}

/* Moves a place whose item shrank or went onto a row that exists. FALSE if there is none. */
static gboolean settle(Scroller *scroller, ScrollPlace *place)
{
    int last = (int)scroller->ops->count(scroller->data) - 1;
    int item = seek(scroller, (int)MIN(place->item, (guint)last), -1);

    if (item < 0)
        item = seek(scroller, 0, 1);
    if (item < 0)
        return FALSE;
    if ((guint)item != place->item)
        place->row = (guint)item < place->item ? G_MAXUINT : 0;
    *place = (ScrollPlace){ item, MIN(place->row, last_row(scroller, item)) };
    return TRUE;
}

static gboolean step(Scroller *scroller, ScrollPlace *place, int direction)
{
    if (direction > 0 ? place->row < last_row(scroller, place->item) : place->row > 0) {
        place->row += direction;
        return TRUE;
    }
    int item = seek(scroller, (int)place->item + direction, direction);
    if (item >= 0)
        *place = (ScrollPlace){ item, direction > 0 ? 0 : last_row(scroller, item) };
    return item >= 0;
}

static ScrollPlace moved(Scroller *scroller, ScrollPlace place, int rows)
{
    int left = ABS(rows);

    while (left > 0 && step(scroller, &place, rows > 0 ? 1 : -1))
        left--;
    return place;
}

static gboolean precedes(ScrollPlace a, ScrollPlace b)
{
    return a.item != b.item ? a.item < b.item : a.row < b.row;
}

static ScrollPlace clamped(ScrollPlace place, ScrollPlace low, ScrollPlace high)
{
    if (precedes(high, place))
        return high;
    return precedes(place, low) ? low : place;
}

static gboolean is_last(Scroller *scroller, ScrollPlace place)
{
    return !step(scroller, &place, 1);
}

static ScrollPlace bottom(Scroller *scroller)
{
    return moved(scroller, scroller->top, scroller->height - 1);
}

static int top_margin(const Scroller *scroller)
{
    return MIN(scroller->top_margin, scroller->height - 1);
}

/* Brings the cursor into sight, and leaves no rows empty that could be filled. */
static gboolean arrange(Scroller *scroller)
{
    if (scroller->following)
        scroller->cursor = (ScrollPlace){ G_MAXUINT, G_MAXUINT };
    if (!settle(scroller, &scroller->cursor))
        return FALSE;
    settle(scroller, &scroller->top);
    scroller->top = clamped(scroller->top, moved(scroller, scroller->cursor, 1 - scroller->height),
                            moved(scroller, scroller->cursor, -top_margin(scroller)));
    scroller->top = moved(scroller, bottom(scroller), 1 - scroller->height);
    return TRUE;
}

int scroller_current(Scroller *scroller)
{
    return arrange(scroller) ? (int)scroller->cursor.item : -1;
}

static void skip_empty_rows(Scroller *scroller, int direction)
{
    ScrollPlace place = scroller->cursor;

    while (row_at(scroller, place)->text->len == 0 ||
           place.row < layout_of(scroller, place.item)->lead)
        if (!step(scroller, &place, direction))
            return;
    scroller->cursor = place;
}

void scroller_reveal(Scroller *scroller, guint first, guint last)
{
    ScrollPlace end = { last, G_MAXUINT };

    scroller->following = FALSE;
    scroller->cursor = (ScrollPlace){ first, 0 };
    if (!settle(scroller, &scroller->cursor) || !settle(scroller, &end))
        return;
    skip_empty_rows(scroller, 1);
    ScrollPlace top = moved(scroller, end, 1 - scroller->height);
    if (precedes(scroller->top, top))
        scroller->top = top;
    arrange(scroller);
}

void scroller_show(Scroller *scroller, ScrollPlace place)
{
    if (!arrange(scroller) || !settle(scroller, &place))
        return;
    /* One row to spare, as a notice below the pane may take one. */
    ScrollPlace top = moved(scroller, place, MIN(2 - scroller->height, 0));
    if (!precedes(scroller->top, top))
        return;
    scroller->top = top;
    scroller->cursor =
        clamped(scroller->cursor, moved(scroller, top, top_margin(scroller)), bottom(scroller));
}

guint scroller_item_rows(Scroller *scroller, guint item)
{
    return last_row(scroller, item) + 1;
}

void scroller_skip(Scroller *scroller, int direction)
{
    int item =
        arrange(scroller) ? seek(scroller, (int)scroller->cursor.item + direction, direction) : -1;

    if (item >= 0)
        scroller_reveal(scroller, item, item);
}

void scroller_put_cursor(Scroller *scroller, ScrollPlace place, int y)
{
    scroller->following = FALSE;
    scroller->cursor = place;
    if (settle(scroller, &scroller->cursor))
        scroller->top = moved(scroller, scroller->cursor, -y);
}

int scroller_cursor_y(Scroller *scroller)
{
    int y = 0;

    if (arrange(scroller))
        for (ScrollPlace at = scroller->top;
             precedes(at, scroller->cursor) && step(scroller, &at, 1);)
            y++;
    return y;
}

static gboolean expire(gpointer key G_GNUC_UNUSED, gpointer value, gpointer data G_GNUC_UNUSED)
{
    Layout *layout = value;
    gboolean unused = !layout->used;

    layout->used = FALSE;
    return unused;
}

void scroller_resize(Scroller *scroller, int width, int height)
{
    if (width != scroller->width)
        scroller_forget_all(scroller);
    scroller->width = width;
    scroller->height = MAX(height, 1);
}

gboolean scroller_draw(Scroller *scroller, Canvas *canvas, gboolean focused)
{
    scroller_resize(scroller, canvas->width, canvas->height);
    g_array_set_size(scroller->drawn, 0);
    if (!arrange(scroller))
        return FALSE;

    ScrollPlace place = scroller->top;
    int cursor_width = scroller->cursor_width ? scroller->cursor_width : scroller->width;
    do {
        int y = (int)scroller->drawn->len;

        layout_draw_row(layout_of(scroller, place.item), place.row, canvas, y);
        if (focused && !precedes(place, scroller->cursor) && !precedes(scroller->cursor, place))
            canvas_tint(canvas, (Rect){ 0, y, cursor_width, 1 }, ROLE_SELECTED);
        canvas_mark(canvas, y, scroller->needle);
        g_array_append_val(scroller->drawn, place);
    } while ((int)scroller->drawn->len < scroller->height && step(scroller, &place, 1));
    g_hash_table_foreach_remove(scroller->layouts, expire, NULL);
    return TRUE;
}

/* The cursor stays on its row for as long as that is in sight. FALSE if nothing moved. */
static gboolean scroll(Scroller *scroller, int rows)
{
    ScrollPlace before = scroller->top;

    scroller->top = moved(scroller, before, rows);
    scroller->top = moved(scroller, bottom(scroller), 1 - scroller->height);
    if (!precedes(before, scroller->top) && !precedes(scroller->top, before))
        return FALSE;
    scroller->cursor = clamped(
        scroller->cursor, moved(scroller, scroller->top, top_margin(scroller)), bottom(scroller));
    scroller->following = scroller->tails && is_last(scroller, bottom(scroller));
    return TRUE;
}

static void go_to(Scroller *scroller, ScrollPlace place, int direction)
{
    scroller->cursor = place;
    settle(scroller, &scroller->cursor);
    skip_empty_rows(scroller, direction);
    scroller->following = scroller->tails && is_last(scroller, scroller->cursor);
}

void scroller_move(Scroller *scroller, Move move)
{
    const ScrollPlace start = { 0, 0 }, end = { G_MAXUINT, G_MAXUINT };
    int page = MAX(scroller->height - 2, 1);

    if (!arrange(scroller))
        return;
    switch (move) {
    case MOVE_UP:
        go_to(scroller, moved(scroller, scroller->cursor, -1), -1);
        break;
    case MOVE_DOWN:
        go_to(scroller, moved(scroller, scroller->cursor, 1), 1);
        break;
    case MOVE_PAGE_UP:
        if (!scroll(scroller, -page) && !scroller->following)
            go_to(scroller, start, 1);
        break;
    case MOVE_PAGE_DOWN:
        if (!scroll(scroller, page))
            go_to(scroller, end, -1);
        break;
    case MOVE_TOP:
        go_to(scroller, start, 1);
        break;
    case MOVE_BOTTOM:
        go_to(scroller, end, -1);
        break;
    case MOVE_WHEEL_UP:
        scroll(scroller, -WHEEL_ROWS);
        break;
    case MOVE_WHEEL_DOWN:
        if (!scroll(scroller, WHEEL_ROWS))
            scroller->following = scroller->tails;
        break;
    case MOVE_LEFT:
    case MOVE_RIGHT:
        break;
    }
}

gboolean scroller_click(Scroller *scroller, int y)
{
    if (y < 0 || (guint)y >= scroller->drawn->len)
        return FALSE;
    ScrollPlace place = g_array_index(scroller->drawn, ScrollPlace, y), before = scroller->cursor;

    scroller->cursor = place;
    scroller->following = FALSE;
    return place.item == before.item && place.row == before.row;
}

/* The first row of the item that shows the needle, from `row` on in `direction`; or -1. */
static int find_row(Scroller *scroller, guint item, int row, int direction)
{
    for (; row >= 0 && row <= (int)last_row(scroller, item); row += direction)
        if (strcasestr(row_at(scroller, (ScrollPlace){ item, row })->text->str, scroller->needle))
            return row;
    return -1;
}

/* Where the needle is in an item, coming from `direction`; or -1. */
static int find_in_item(Scroller *scroller, guint item, int direction)
{
    gboolean has_source = scroller->ops->holds != NULL;

    if (has_source ? !scroller->ops->holds(scroller->data, item, scroller->needle)
                   : !shows(scroller, item))
        return -1;
    int row =
        find_row(scroller, item, direction > 0 ? 0 : (int)last_row(scroller, item), direction);
    /* A match that wraps is on no single row. */
    return has_source ? MAX(row, 0) : row;
}

gboolean scroller_find(Scroller *scroller, const char *text, int direction)
{
    gboolean is_new = g_strcmp0(text, scroller->needle) != 0;

    g_free(scroller->needle);
    scroller->needle = *text ? g_strdup(text) : NULL;
    if (!scroller->needle || !arrange(scroller))
        return FALSE;

    guint count = scroller->ops->count(scroller->data), item = scroller->cursor.item;
    int row =
        find_row(scroller, item, (int)scroller->cursor.row + (is_new ? 0 : direction), direction);
    for (guint tried = 0; row < 0 && tried < count; tried++) {
        item = (item + count + direction) % count;
        row = find_in_item(scroller, item, direction);
    }
    if (row < 0)
        return FALSE;
    scroller->following = FALSE;
    scroller->cursor = (ScrollPlace){ item, row };
    settle(scroller, &scroller->top);
    if (precedes(scroller->cursor, scroller->top) || precedes(bottom(scroller), scroller->cursor))
        scroller->top = moved(scroller, scroller->cursor, -scroller->height / 2);
    return TRUE;
}

Extent scroller_extent(Scroller *scroller)
{
    if (!arrange(scroller))
        return (Extent){ 0 };
    ScrollPlace end = bottom(scroller);
    gsize above = scroller->top.row, below = last_row(scroller, end.item) - end.row;

    if (seek(scroller, (int)scroller->top.item - 1, -1) >= 0)
        above += scroller->top.item;
    if (seek(scroller, (int)end.item + 1, 1) >= 0)
        below += scroller->ops->count(scroller->data) - 1 - end.item;
    return (Extent){ .top = above, .total = above + scroller->drawn->len + below };
}

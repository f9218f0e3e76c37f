#include "tui/screen/commands/compare.h"

#include "core/base/text.h"
#include "core/protocol/change-json.h"
#include "core/session/try-choice.h"
#include "tui/screen/commands/compare-rows.h"

enum {
    GAP = 3, /* Between the columns, with a line in it. */
    MAX_LISTED = 5,
    MAX_WHY_ROWS = 5,
    WHEEL_ROWS = 3,
};

typedef struct {
    AppParts *parts;
    cJSON *ranking;
    GPtrArray *changes;
    int shown[2]; /* Places in the ranking, on the left and on the right. */
    int side;     /* The one that the keys act on. */
    GArray *rows; /* For those two at `width`; NULL when they are to be made again. */
    int width, top, height, first_listed, listed;
} Compare;

static int count(const Compare *compare)
{
    return (int)compare->changes->len;
}

static const cJSON *try_at(const Compare *compare, int place)
{
    return cJSON_GetArrayItem(compare->ranking, place);
}

static const cJSON *chosen(const Compare *compare)
{
    return try_at(compare, compare->shown[compare->side]);
}

static void compare_destroy(gpointer self)
{
    Compare *compare = self;

    cJSON_Delete(compare->ranking);
    g_ptr_array_unref(compare->changes);
    g_clear_pointer(&compare->rows, g_array_unref);
    g_free(compare);
}

/* Drawing */

static int compare_rows(gpointer self G_GNUC_UNUSED, int width G_GNUC_UNUSED)
{
    return G_MAXINT16;
}

static Styled *describe_try(const Compare *compare, int place)
{
    const cJSON *try = try_at(compare, place);
    const Change *change = compare->changes->pdata[place];
    const char *status = json_true(try, "dropped") ? "dropped" : json_string(try, "status", "");
    Styled *line = styled_new();

    styled_addf(line, ROLE_MUTED, "%d. ", place + 1);
    styled_addf(line, ROLE_STRONG, "%s  ", json_string(try, "name", ""));
    styled_addf(line, role_for_status(status), "%s %s  ", glyph_for_status(status),
                label_for_status(status));
    styled_add_counts(line, change->added, change->removed);
    if (json_get(try, "model"))
        styled_addf(line, ROLE_MUTED, "  %s", json_string(try, "model", ""));
    if (json_true(try, "moved_on"))
        styled_add(line, ROLE_WARNING, "  has gone on since");
    return line;
}

static void draw_list(Compare *compare, Canvas *canvas)
{
    int place = compare->shown[compare->side];

    compare->listed =
        count(compare) > 2 ? MIN(MIN(count(compare), MAX_LISTED), canvas->height / 4) : 0;
    compare->first_listed = CLAMP(place - compare->listed / 2, 0, count(compare) - compare->listed);
    for (int y = 0; y < compare->listed; y++) {
        int at = compare->first_listed + y;
        g_autoptr(Styled) line = describe_try(compare, at);

        styled_addf(line, ROLE_MUTED, "  %s", json_string(try_at(compare, at), "why", ""));
        canvas_move(canvas, 0, y);
        canvas_put(canvas, ROLE_ACCENT,
                   at == compare->shown[0]   ? "← "
                   : at == compare->shown[1] ? "→ "
                                             : "  ");
        canvas_put_fitted(canvas, line, canvas->width - 2);
    }
}

static Canvas column_of(const Compare *compare, const Canvas *canvas, int side)
{
    return canvas_part(canvas,
                       (Rect){ side * (compare->width + GAP), 0, compare->width, canvas->height });
}

/* Returns the row below it. */
static int draw_heading(const Compare *compare, const Canvas *canvas, int side, int y)
{
    Canvas column = column_of(compare, canvas, side);
    g_autoptr(Styled) title = describe_try(compare, compare->shown[side]);
    g_autoptr(Styled) why =
        styled_of(ROLE_TEXT, json_string(try_at(compare, compare->shown[side]), "why", ""));
    g_autoptr(GPtrArray) rows = styled_rows_new();
    int most = MIN(MAX_WHY_ROWS, canvas->height / 4);

    canvas_move(&column, 0, y);
    canvas_put(&column, ROLE_ACCENT, side == compare->side ? "▸ " : "  ");
    canvas_put_fitted(&column, title, column.width - 2);
    canvas_tint(&column, (Rect){ 0, y++, column.width, 1 },
                side == compare->side ? ROLE_SELECTED : ROLE_BAR);
    styled_wrap(why, column.width, NULL, NULL, rows);
    for (int i = 0; i < MIN((int)rows->len, most); i++) {
        if (i + 1 == most && most < (int)rows->len)
            styled_add(rows->pdata[i], ROLE_MUTED, " …");
        canvas_move(&column, 0, y++);
        canvas_put_fitted(&column, rows->pdata[i], column.width);
    }
    return y;
}

static void draw_changes(const Compare *compare, const Canvas *canvas, int side, int y)
{
    Canvas column = column_of(compare, canvas, side);

    canvas_move(&column, 0, y);
    if (!compare->rows->len)
        canvas_put(&column, ROLE_MUTED, "Nothing is pending.");
    for (int i = compare->top; i < (int)compare->rows->len && y < canvas->height; i++, y++) {
        const CompareCell *cell = &g_array_index(compare->rows, CompareRow, i).sides[side];

        if (!cell->text)
            continue;
        canvas_move(&column, 0, y);
        canvas_put_styled(&column, cell->text);
        canvas_tint(&column, (Rect){ 0, y, column.width, 1 }, cell->ground);
    }
}

static void scroll_to(Compare *compare, int top)
{
    int rows = compare->rows ? (int)compare->rows->len : 0;

    compare->top = MAX(MIN(top, rows - compare->height), 0);
}

static void compare_draw(gpointer self, Canvas *canvas, gboolean focused G_GNUC_UNUSED)
{
    Compare *compare = self;
    int width = MAX((canvas->width - GAP) / 2, 1);

    if (!compare->rows || width != compare->width) {
        g_clear_pointer(&compare->rows, g_array_unref);
        compare->width = width;
        compare->rows = compare_rows_new(compare->changes->pdata[compare->shown[0]],
                                         compare->changes->pdata[compare->shown[1]], width);
    }
    draw_list(compare, canvas);
    int start = compare->listed + (compare->listed > 0);
    int left = draw_heading(compare, canvas, 0, start);
    int right = draw_heading(compare, canvas, 1, start), below = MAX(left, right);

    compare->height = MAX(canvas->height - below, 1);
    scroll_to(compare, compare->top);
    draw_changes(compare, canvas, 0, below);
    draw_changes(compare, canvas, 1, below);
    for (int y = start; y < canvas->height; y++) {
        canvas_move(canvas, width + GAP / 2, y);
        canvas_put(canvas, ROLE_BORDER, "│");
    }
}

static void compare_describe(gpointer self, Styled *left, Styled *right G_GNUC_UNUSED)
{
    styled_addf(left, ROLE_MUTED, "%d, the best first", count(self));
}

static Extent compare_extent(gpointer self)
{
    const Compare *compare = self;

    return (Extent){ compare->top, compare->rows ? compare->rows->len : 0 };
}

/* Keys */

static void compare_move(gpointer self, Move move)
{
    Compare *compare = self;
    const int page = MAX(compare->height - 1, 1);
    const int rows[] = {
        [MOVE_UP] = -1,
        [MOVE_DOWN] = 1,
        [MOVE_PAGE_UP] = -page,
        [MOVE_PAGE_DOWN] = page,
        [MOVE_TOP] = -G_MAXINT16,
        [MOVE_BOTTOM] = G_MAXINT16,
        [MOVE_WHEEL_UP] = -WHEEL_ROWS,
        [MOVE_WHEEL_DOWN] = WHEEL_ROWS,
    };

    if (move == MOVE_LEFT || move == MOVE_RIGHT)
        compare->side = move == MOVE_RIGHT;
    scroll_to(compare, compare->top + rows[move]);
}

static void show(Compare *compare, int place)
{
    if (place == compare->shown[!compare->side]) {
        compare->side = !compare->side;
        return;
    }
    compare->shown[compare->side] = place;
    g_clear_pointer(&compare->rows, g_array_unref);
}

static void compare_click(gpointer self, int x, int y)
{
    Compare *compare = self;

    if (y < compare->listed)
        show(compare, compare->first_listed + y);
    else
        compare->side = x > compare->width;
}

static void step(Compare *compare, int by)
{
    int place = compare->shown[compare->side];

    do
        place = (place + by + count(compare)) % count(compare);
    while (place == compare->shown[!compare->side]);
    show(compare, place);
}

static void next_try(gpointer self)
{
    step(self, 1);
}

static void previous_try(gpointer self)
{
    step(self, -1);
}

static gboolean has_more(gpointer self)
{
    return count(self) > 2;
}

static void other_side(gpointer self)
{
    ((Compare *)self)->side ^= 1;
}

static void skip_to_file(Compare *compare, int by)
{
    for (int i = compare->top + by; compare->rows && i >= 0 && i < (int)compare->rows->len; i += by)
        if (g_array_index(compare->rows, CompareRow, i).begins_file) {
            scroll_to(compare, i);
            return;
        }
}

static void next_file(gpointer self)
{
    skip_to_file(self, 1);
}

static void previous_file(gpointer self)
{
    skip_to_file(self, -1);
}

static void go_to(AppParts *parts, const char *session)
{
    if (!g_str_equal(session, status_text(parts->status, "ready", "session")))
        departure_set(&parts->departure, NEXT_SESSION, session);
}

static void open_try(gpointer self)
{
    AppParts *parts = ((Compare *)self)->parts;

    go_to(parts, json_string(chosen(self), "session", ""));
    boxes_close(parts->ui->boxes);
}

/* The ranking is read again, since a try may have been given more work meanwhile. */
static gboolean drop_the_rest(const BackgroundTask *task, GError **error)
{
    const char *kept = json_string(task->data, "session", "");
    g_autoptr(cJSON) ranking =
        try_choice_list(task->project, json_string(task->data, "from", ""), error);
    g_autofree char *said =
        ranking ? try_choice_keep(task->project, task->settings, ranking, kept, error) : NULL;

    json_set_string(task->data, "said", said);
    return said != NULL;
}

static void on_dropped(gpointer self, const cJSON *data)
{
    AppParts *parts = self;

    if (json_get(data, "error"))
        return;
    ui_flash(parts->ui, ROLE_TEXT, "%s", json_string(data, "said", ""));
    go_to(parts, json_string(data, "session", ""));
    if (parts->departure.next == NEXT_SESSION)
        text_assign(&parts->departure.news, json_string(data, "said", NULL));
}

static void keep_try(gpointer self)
{
    AppParts *parts = ((Compare *)self)->parts;
    cJSON *data = cJSON_CreateObject();

    json_set_copy(data, "session", json_get(chosen(self), "session"));
    json_set_string(data, "from", status_text(parts->status, "ready", "session"));
    ui_flash(parts->ui, ROLE_MUTED, "Dropping all but %s…", json_string(chosen(self), "name", ""));
    background_start_take(parts->background, drop_the_rest, data, on_dropped, parts);
    boxes_close(parts->ui->boxes);
}

static const Action actions[] = {
    { "open", "Enter", "open", "Open the marked try, to review and accept it", open_try, NULL },
    { "keep", "D", "drop the rest", "Open the marked try, and drop all the others", keep_try,
      NULL },
    { "side", "Tab", "other side", "Mark the other side", other_side, NULL },
    { "next", "n", "next try", "Show the next try on the marked side", next_try, has_more },
    { "previous", "p", NULL, "Show the previous one", previous_try, has_more },
    { "next-file", "]", NULL, "Next file", next_file, NULL },
    { "previous-file", "[", NULL, "Previous file", previous_file, NULL },
    { 0 },
};

const BoxOps compare_box = {
    .view = { .name = "tries",
              .title = "Tries, side by side",
              .actions = actions,
              .destroy = compare_destroy,
              .describe = compare_describe,
              .draw = compare_draw,
              .extent = compare_extent,
              .move = compare_move,
              .click = compare_click },
    .max_width = G_MAXINT16,
    .rows = compare_rows,
};

void compare_open(AppParts *parts, const cJSON *ranking)
{
    Compare *compare = g_new0(Compare, 1);
    const char *own = status_text(parts->status, "ready", "session");
    cJSON *try;

    compare->parts = parts;
    compare->ranking = cJSON_Duplicate(ranking, TRUE);
    compare->changes = g_ptr_array_new_with_free_func((GDestroyNotify)change_unref);
    cJSON_ArrayForEach (try, compare->ranking) {
        g_autoptr(cJSON) change = cJSON_DetachItemFromObjectCaseSensitive(try, "change");

        if (json_is(try, "session", own))
            compare->shown[0] = count(compare);
        g_ptr_array_add(compare->changes, change_from_json(change, NULL));
    }
    compare->shown[1] = compare->shown[0] == 0 && count(compare) > 1;
    boxes_open_take(parts->ui->boxes, &compare_box, "Tries", compare);
}

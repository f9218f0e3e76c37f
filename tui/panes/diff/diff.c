#include "tui/panes/diff/diff.h"

#include "tui/panes/diff/headings.h"
#include "tui/panes/diff/pane.h"

#define SHIFT_COLUMNS 8

const Listing *diff_listing(const DiffPane *pane)
{
    return pane->of_step ? pane->of_step : pane->pending;
}

/* The sheet */

static guint count_items(gpointer self)
{
    return diff_listing(self)->items->len;
}

static gboolean lists_files_above(const DiffPane *pane)
{
    return pane->sidebar_width == 0 && diff_listing(pane)->sections->len > 1;
}

static gboolean shows_item(gpointer self, guint index)
{
    DiffPane *pane = self;
    const Item *item = listing_item(diff_listing(pane), index);

    if (item->kind == ITEM_SUMMARY)
        return lists_files_above(pane);
    return !item->line ||
           code_shows(&pane->style, listing_piece_at(diff_listing(pane), index), item->line);
}

static void lay_out_item(gpointer self, guint index, Layout *layout)
{
    DiffPane *pane = self;
    const Listing *listing = diff_listing(pane);
    const Item *item = listing_item(listing, index);
    const Piece *piece = listing_piece_at(listing, index);

    switch (item->kind) {
    case ITEM_SUMMARY:
        g_ptr_array_add(layout->rows, heading_summary_new(piece->file, layout->width));
        break;
    case ITEM_FILE:
        heading_lay_out_file(piece->file, piece->section > 0 || lists_files_above(pane), layout);
        break;
    case ITEM_HUNK:
        heading_lay_out_piece(listing, piece, pane->style.colours, layout);
        break;
    case ITEM_LINE:
        code_lay_out(&pane->style, piece, item->line, layout);
        break;
    case ITEM_IGNORED:
        heading_lay_out_ignored(listing, item->index, layout);
        break;
    }
}

static gboolean line_holds(const ChangeLine *line, const char *needle)
{
    g_autofree char *text = line ? g_strndup(line->text, line->length) : NULL;

    return text && strcasestr(text, needle);
}

static gboolean item_holds(gpointer self, guint index, const char *needle)
{
    DiffPane *pane = self;
    const Item *item = listing_item(diff_listing(pane), index);
    const Piece *piece = listing_piece_at(diff_listing(pane), index);

    if (!item->line)
        return item->kind == ITEM_FILE && strcasestr(piece->file->path, needle);
    Pair row = code_row(&pane->style, piece, item->line);
    return line_holds(row.old, needle) || line_holds(row.new, needle);
}

static const SheetOps sheet_ops = {
    .count = count_items,
    .shows = shows_item,
    .lay_out = lay_out_item,
    .holds = item_holds,
};

/* The cursor */

void diff_go_to_piece(DiffPane *pane, guint index)
{
    const Piece *piece = listing_piece(diff_listing(pane), index);

    pane->placed = TRUE;
    sheet_reveal(pane->sheet, piece->first_item, piece->last_item);
}

void diff_go_to_file(DiffPane *pane, guint section)
{
    guint heading = listing_section(diff_listing(pane), section)->first_item;

    pane->placed = TRUE;
    sheet_put_cursor(pane->sheet, (Place){ heading + 1, 0 }, 1);
}

int diff_current(DiffPane *pane)
{
    if (!pane->placed && diff_listing(pane)->pieces->len > 0)
        diff_go_to_piece(pane, 0);
    return sheet_current(pane->sheet);
}

static void start_over(DiffPane *pane)
{
    pane->placed = FALSE;
    pane->sheet->top = pane->sheet->cursor = (Place){ 0, 0 };
    sheet_forget_all(pane->sheet);
}

static Mark *mark_cursor(DiffPane *pane)
{
    int item = pane->placed ? sheet_current(pane->sheet) : -1;

    return item < 0 ? NULL : listing_mark(diff_listing(pane), item);
}

static void restore_cursor(DiffPane *pane, const Mark *mark, int y)
{
    sheet_forget_all(pane->sheet);
    pane->placed = mark && pane->pending->items->len > 0;
    if (pane->placed)
        sheet_put_cursor(pane->sheet,
                         (Place){ listing_find_near(pane->pending, mark), pane->sheet->cursor.row },
                         y);
    else
        start_over(pane);
}

/* The piece that a key would now be about; NULL if it is decided, or nobody is looking. */
static const Piece *piece_in_question(DiffPane *pane)
{
    int item = pane->focused && pane->placed ? sheet_current(pane->sheet) : -1;
    const Piece *piece = item < 0 ? NULL : listing_piece_at(pane->pending, item);

    return piece && !decisions_about(pane->decisions, piece) ? piece : NULL;
}

static Listing *swap_pending(DiffPane *pane, Change *change)
{
    Listing *old = pane->pending;

    pane->pending = listing_build(change, pane->cuts);
    decisions_set_listing(pane->decisions, pane->pending);
    return old;
}

void diff_relist(DiffPane *pane, Change *change)
{
    if (pane->of_step) {
        listing_destroy(swap_pending(pane, change));
        return;
    }
    g_autoptr(Mark) cursor = mark_cursor(pane);
    int y = cursor ? sheet_cursor_y(pane->sheet) : 0;
    const Piece *before = piece_in_question(pane);
    g_autoptr(Listing) old = swap_pending(pane, change);

    restore_cursor(pane, cursor, y);
    const Piece *after = piece_in_question(pane);
    if (before && after && before->hash != after->hash && change != old->change)
        pane->surprise_us = g_get_monotonic_time();
}

/* One step's change */

static void on_step_change(gpointer self, const Event *done)
{
    DiffPane *pane = self;
    gint64 step = GPOINTER_TO_SIZE(g_queue_pop_head(&pane->asked_steps));

    if (step != pane->wanted_step)
        return;
    if (!done->change) {
        pane->wanted_step = pane->of_step ? pane->step : 0;
        return;
    }
    if (!pane->of_step)
        pane->pending_cursor = mark_cursor(pane);
    listing_destroy(pane->of_step);
    pane->of_step = listing_build(done->change, NULL);
    pane->step = step;
    start_over(pane);
}

void diff_request_step(DiffPane *pane, gint64 step)
{
    cJSON *request = json_typed("diff");

    pane->wanted_step = step;
    g_queue_push_tail(&pane->asked_steps, GSIZE_TO_POINTER(step));
    json_set_number(request, "step", (double)step);
    app_request_take(pane->app, request, on_step_change, pane);
}

void diff_open_step(App *app, gint64 step)
{
    diff_request_step(app_view(app, &diff_view), step);
    app_focus(app, &diff_view);
}

void diff_show_pending(DiffPane *pane)
{
    g_autoptr(Mark) cursor = g_steal_pointer(&pane->pending_cursor);

    pane->wanted_step = 0;
    if (!pane->of_step)
        return;
    g_clear_pointer(&pane->of_step, listing_destroy);
    restore_cursor(pane, cursor, pane->sheet->height / 3);
}

/* Events */

static void note_step(DiffPane *pane, const cJSON *result)
{
    gint64 step = json_int(result, "step", 0);
    guint count = pane->steps->len;

    if (cJSON_GetArraySize(json_get(result, "changed")) > 0 &&
        (count == 0 || g_array_index(pane->steps, gint64, count - 1) < step))
        g_array_append_val(pane->steps, step);
}

static void forget_steps_after(DiffPane *pane, gint64 step)
{
    while (pane->steps->len > 0 && g_array_index(pane->steps, gint64, pane->steps->len - 1) > step)
        g_array_set_size(pane->steps, pane->steps->len - 1);
    diff_show_pending(pane);
}

static void diff_on_event(gpointer self, const Event *event)
{
    DiffPane *pane = self;
    const cJSON *json = event->json;
    const char *type = json_string(json, "type", "");

    if (g_str_equal(type, "change")) {
        cJSON_Delete(pane->evidence);
        pane->evidence = cJSON_Duplicate(json, TRUE);
        if (event->change)
            diff_relist(pane, event->change);
    } else if (g_str_equal(type, "status") && !json_get(json, "worker")) {
        pane->checking = json_is(json, "status", "checking");
    } else if (g_str_equal(type, "result")) {
        note_step(pane, json);
    } else if (g_str_equal(type, "undo") && json_true(json, "files")) {
        forget_steps_after(pane, json_int(json, "step", 0));
    }
}

/* The pane */

static int diff_wanted_rows(gpointer self)
{
    const Listing *listing = diff_listing(self);

    return (int)(listing->items->len + listing->sections->len);
}

static Extent diff_extent(gpointer self)
{
    return sheet_extent(((DiffPane *)self)->sheet);
}

static void diff_move(gpointer self, Move move)
{
    DiffPane *pane = self;

    if (move == MOVE_LEFT || move == MOVE_RIGHT) {
        int shift = pane->style.shift + (move == MOVE_LEFT ? -SHIFT_COLUMNS : SHIFT_COLUMNS);

        pane->style.shift = pane->style.wraps ? 0 : MAX(shift, 0);
        sheet_forget_all(pane->sheet);
    }
    diff_current(pane);
    sheet_move(pane->sheet, move);
}

static void diff_click(gpointer self, int x, int y)
{
    DiffPane *pane = self;
    const Listing *listing = diff_listing(pane);
    guint file = pane->sidebar_top + y;

    if (x >= pane->sidebar_width) {
        sheet_click(pane->sheet, y);
        pane->placed = listing->items->len > 0;
        file = pane->sheet->cursor.item; /* The list of files comes first. */
    }
    if (file < listing->sections->len && listing->sections->len > 1)
        diff_go_to_file(pane, file);
}

static gboolean diff_find(gpointer self, const char *text, int direction)
{
    diff_current(self);
    return sheet_find(((DiffPane *)self)->sheet, text, direction);
}

static gpointer diff_create(App *app)
{
    DiffPane *pane = g_new0(DiffPane, 1);
    g_autoptr(Change) nothing = change_new();

    pane->app = app;
    pane->sheet = sheet_new(&sheet_ops, pane);
    pane->sheet->top_margin = 1;
    pane->steps = g_array_new(FALSE, FALSE, sizeof(gint64));
    pane->cuts = g_ptr_array_new_with_free_func((GDestroyNotify)mark_free);
    pane->decisions = decisions_new(app);
    pane->style = (CodeStyle){ .colours = colours_new(), .wraps = TRUE };
    swap_pending(pane, nothing);
    return pane;
}

static void diff_destroy(gpointer self)
{
    DiffPane *pane = self;

    sheet_free(pane->sheet);
    listing_destroy(pane->pending);
    listing_destroy(pane->of_step);
    g_array_unref(pane->steps);
    g_queue_clear(&pane->asked_steps);
    g_ptr_array_unref(pane->cuts);
    decisions_free(pane->decisions);
    subject_clear(&pane->subject);
    mark_free(pane->pending_cursor);
    cJSON_Delete(pane->evidence);
    colours_free(pane->style.colours);
    g_free(pane);
}

const ViewOps diff_view = {
    .name = "diff",
    .title = "Diff",
    .actions = diff_actions,
    .create = diff_create,
    .destroy = diff_destroy,
    .on_event = diff_on_event,
    .describe = diff_describe,
    .draw = diff_draw,
    .wanted_rows = diff_wanted_rows,
    .extent = diff_extent,
    .move = diff_move,
    .click = diff_click,
    .find = diff_find,
};

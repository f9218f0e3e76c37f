#include "tui/panes/diff/diff.h"

#include "core/base/string-list.h"
#include "tui/panes/diff/actions.h"
#include "tui/panes/diff/answers.h"
#include "tui/panes/diff/commenting.h"
#include "tui/panes/diff/commit-list.h"
#include "tui/panes/diff/draw.h"
#include "tui/panes/diff/headings.h"
#include "tui/panes/diff/pane.h"
#include "tui/panes/diff/untested.h"

#define SHIFT_COLUMNS 8

/* The scroller */

static guint count_items(gpointer self)
{
    return diff_listing(self)->items->len;
}

static gboolean lists_files_above(const DiffPane *pane)
{
    return pane->sidebar_width == 0 && diff_listing(pane)->listed->len > 1;
}

static gboolean shows_item(gpointer self, guint index)
{
    DiffPane *pane = self;
    const DiffListing *listing = diff_listing(pane);
    const Item *item = listing_item(listing, index);

    if (folds_hide(listing, index))
        return FALSE;
    if (item->kind == ITEM_PREFACE)
        return comment_rows_has(pane->comments, NULL);
    if (item->kind == ITEM_SUMMARY)
        return lists_files_above(pane);
    return !item->line || code_shows(&pane->style, listing_piece_at(listing, index), item->line);
}

static guint skip_folded(gpointer self, guint index, int direction)
{
    return folds_skip(diff_listing(self), index, direction);
}

static void lay_out_line(DiffPane *pane, guint index, Layout *layout)
{
    const Piece *piece = listing_piece_at(diff_listing(pane), index);
    const ChangeLine *line = listing_item(diff_listing(pane), index)->line;
    Pair row = code_row(&pane->style, piece, line);

    code_lay_out(&pane->style, piece, line, layout);
    if (row.old && row.old != row.new)
        comment_rows_lay_out(pane->comments, row.old, index, layout);
    if (row.new)
        comment_rows_lay_out(pane->comments, row.new, index, layout);
}

static void lay_out_item(gpointer self, guint index, Layout *layout)
{
    DiffPane *pane = self;
    const DiffListing *listing = diff_listing(pane);
    const Item *item = listing_item(listing, index);
    const Piece *piece = listing_piece_at(listing, index);
    const char *unfold_key = ui_key(pane->host->ui, "diff.fold");
    gboolean is_first_file =
        piece && listing->listed->len && piece->section == g_array_index(listing->listed, guint, 0);
    gboolean has_top = listing->group_rows->len || comment_rows_has(pane->comments, NULL);

    g_assert(piece || (item->kind != ITEM_SUMMARY && item->kind != ITEM_FILE));
    switch (item->kind) {
    case ITEM_PREFACE:
        comment_rows_lay_out(pane->comments, NULL, index, layout);
        break;
    case ITEM_GROUP:
        if (item->index > 0 && listing_group_row(listing, item->index - 1)->is_folded)
            layout_add_row(layout);
        heading_lay_out_group(listing, listing_group_row(listing, item->index), &pane->style,
                              unfold_key, layout);
        break;
    case ITEM_SUMMARY:
        if (is_first_file && has_top)
            layout_add_row(layout);
        g_ptr_array_add(layout->rows, heading_summary_new(piece->file, diff_tick(pane, piece->file),
                                                          layout->width));
        break;
    case ITEM_FILE:
        if (!is_first_file || has_top || lists_files_above(pane))
            layout_add_row(layout);
        heading_lay_out_file(listing, piece->section, diff_tick(pane, piece->file), unfold_key,
                             layout);
        comment_rows_lay_out(pane->comments, piece->file, index, layout);
        break;
    case ITEM_HUNK:
        heading_lay_out_piece(listing, piece, pane->style.colours, layout);
        break;
    case ITEM_LINE:
        lay_out_line(pane, index, layout);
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

    Pair row = item->line ? code_row(&pane->style, piece, item->line) : (Pair){ 0 };
    gboolean holds = line_holds(row.old, needle) || line_holds(row.new, needle) ||
                     (item->kind == ITEM_FILE && strcasestr(piece->file->path, needle));

    if (holds && folds_hide(diff_listing(pane), index)) {
        folds_open_file(pane->folds, piece->file);
        diff_refold(pane);
    }
    return holds;
}

static const ScrollerOps scroller_ops = {
    .count = count_items,
    .shows = shows_item,
    .lay_out = lay_out_item,
    .holds = item_holds,
    .skip = skip_folded,
};

/* Events */

static void note_step(DiffPane *pane, const cJSON *result)
{
    gint64 step = json_int(result, "step", 0);
    guint count = pane->steps->len;

    if (cJSON_GetArraySize(json_get(result, "changed")) > 0 &&
        (count == 0 || g_array_index(pane->steps, gint64, count - 1) < step))
        g_array_append_val(pane->steps, step);
}

static void note_review(DiffPane *pane, const cJSON *review)
{
    if (json_is(review, "action", "accept"))
        pane->has_accepted = !json_get(review, "commits");
    else if (json_is(review, "action", "commit"))
        pane->has_accepted = FALSE;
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

    pane->last_seq = MAX(pane->last_seq, json_int(json, "seq", 0));
    if (g_str_equal(type, "review_state")) {
        comment_rows_set(pane->comments, json_get(json, "comments"));
        ticks_set(pane->ticks, json);
        diff_refold(pane);
        commenting_show_added(pane);
    } else if (g_str_equal(type, "change")) {
        commit_list_follow(pane, json);
        cJSON_Delete(pane->evidence);
        pane->evidence = cJSON_Duplicate(json, TRUE);
        untested_update(pane);
        if (event->change)
            diff_relist(pane, event->change);
    } else if (g_str_equal(type, "status") && !json_get(json, "worker")) {
        pane->checking = json_is(json, "status", "checking");
        pane->proving = json_is(json, "status", "proving");
        if (comment_rows_set_working(pane->comments, !pane->checking && !pane->proving &&
                                                         !json_is(json, "status", "idle")))
            scroller_forget_all(pane->scroller);
    } else if (g_str_equal(type, "check") && json_get(json, "command")) {
        string_list_add_once(pane->checks, json_string(json, "command", ""));
    } else if (g_str_equal(type, "result")) {
        note_step(pane, json);
    } else if (g_str_equal(type, "review")) {
        note_review(pane, json);
    } else if (g_str_equal(type, "undo") && json_true(json, "files")) {
        forget_steps_after(pane, json_int(json, "step", 0));
    }
}

/* The pane */

static int diff_wanted_rows(gpointer self)
{
    const DiffListing *listing = diff_listing(self);

    return (int)(listing->items->len - 1 + listing->sections->len) + commit_list_wanted_rows(self);
}

static Extent diff_extent(gpointer self)
{
    return scroller_extent(((DiffPane *)self)->scroller);
}

static void diff_move(gpointer self, Move move)
{
    DiffPane *pane = self;

    if (move == MOVE_LEFT || move == MOVE_RIGHT) {
        int shift = pane->style.shift + (move == MOVE_LEFT ? -SHIFT_COLUMNS : SHIFT_COLUMNS);

        pane->style.shift = pane->style.wraps ? 0 : MAX(shift, 0);
        scroller_forget_all(pane->scroller);
    }
    diff_current(pane);
    /* A range grows by a line, however many rows its wrapping and its comments take. */
    if (pane->range_start && (move == MOVE_UP || move == MOVE_DOWN))
        scroller_skip(pane->scroller, move == MOVE_UP ? -1 : 1);
    else
        scroller_move(pane->scroller, move);
}

static void diff_click(gpointer self, int x, int y)
{
    DiffPane *pane = self;
    const DiffListing *listing = diff_listing(pane);

    if (y < pane->list_height) {
        commit_list_click(pane, y);
        return;
    }
    y -= pane->list_height;
    guint row = pane->sidebar_top + y;
    if (x < pane->sidebar_width) {
        if (row < listing->listed->len)
            diff_go_to_file(pane, g_array_index(listing->listed, guint, row));
        return;
    }
    scroller_click(pane->scroller, y);
    pane->placed = listing->items->len > 1;
    const Item *item = diff_current_item(pane);
    if (item && item->kind == ITEM_SUMMARY)
        diff_go_to_file(pane, diff_current_piece(pane)->section);
}

static gboolean diff_find(gpointer self, const char *text, int direction)
{
    diff_current(self);
    return scroller_find(((DiffPane *)self)->scroller, text, direction);
}

static gpointer diff_create(const Host *host)
{
    DiffPane *pane = g_new0(DiffPane, 1);
    g_autoptr(Change) nothing = change_new();

    pane->host = host;
    pane->scroller = scroller_new(&scroller_ops, pane);
    pane->scroller->top_margin = 1;
    pane->steps = g_array_new(FALSE, FALSE, sizeof(gint64));
    pane->cuts = g_ptr_array_new_with_free_func((GDestroyNotify)bookmark_free);
    pane->checks = g_ptr_array_new_with_free_func(g_free);
    pane->folds = folds_new();
    pane->untested = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    pane->decisions = decisions_new(host, answers_show_taken_back, pane);
    pane->comments = comment_rows_new();
    pane->ticks = ticks_new(host->requests);
    pane->style = (CodeStyle){ .colours = colours_new(), .wraps = TRUE };
    pane->pending = listing_build(nothing, pane->cuts, NULL);
    decisions_set_listing(pane->decisions, pane->pending);
    diff_refold(pane);
    return pane;
}

static void diff_destroy(gpointer self)
{
    DiffPane *pane = self;

    scroller_free(pane->scroller);
    listing_destroy(pane->pending);
    listing_destroy(pane->of_step);
    g_array_unref(pane->steps);
    g_queue_clear(&pane->asked_steps);
    g_ptr_array_unref(pane->cuts);
    g_ptr_array_unref(pane->checks);
    folds_free(pane->folds);
    decisions_free(pane->decisions);
    comment_rows_free(pane->comments);
    g_queue_clear_full(&pane->written, g_free);
    ticks_free(pane->ticks);
    bookmark_free(pane->range_start);
    subject_clear(&pane->subject);
    bookmark_free(pane->pending_cursor);
    g_clear_pointer(&pane->own_edit, g_bytes_unref);
    cJSON_Delete(pane->evidence);
    g_hash_table_unref(pane->untested);
    colours_free(pane->style.colours);
    g_free(pane);
}

void diff_open_step(Panes *panes, gint64 step)
{
    diff_request_step(panes_state(panes, PANE_DIFF), step);
    panes_focus(panes, PANE_DIFF);
}

const Change *diff_pending_change(const Panes *panes)
{
    return ((DiffPane *)panes_state(panes, PANE_DIFF))->pending->change;
}

guint diff_unsent_comments(const Panes *panes)
{
    return comment_rows_count(((DiffPane *)panes_state(panes, PANE_DIFF))->comments, FALSE);
}

guint diff_answers_under_way(const Panes *panes)
{
    return decisions_count_released(((DiffPane *)panes_state(panes, PANE_DIFF))->decisions);
}

const PaneOps diff_pane = {
    .view = { .name = "diff",
              .title = "Diff",
              .actions = diff_actions,
              .destroy = diff_destroy,
              .describe = diff_describe,
              .draw = diff_draw,
              .extent = diff_extent,
              .move = diff_move,
              .click = diff_click,
              .find = diff_find },
    .create = diff_create,
    .on_event = diff_on_event,
    .wanted_rows = diff_wanted_rows,
    .risky = diff_risky,
    .holds = answers_are_held,
    .settle = answers_settle,
    .save_look = diff_save_look,
    .restore_look = diff_restore_look,
    .why_not = diff_why_not,
    .escape = diff_escape,
};

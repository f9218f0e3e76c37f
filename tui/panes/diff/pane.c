#include "tui/panes/diff/pane.h"

void subject_clear(Subject *subject)
{
    g_clear_pointer(&subject->decision, decision_free);
    cJSON_Delete(subject->request);
    g_free(subject->copy);
    g_free(subject->doubt);
    *subject = (Subject){ 0 };
}

DiffListing *diff_listing(const DiffPane *pane)
{
    return pane->of_step ? pane->of_step : pane->pending;
}

gboolean diff_shows_unseen(const DiffPane *pane)
{
    return pane->of_step && pane->step == STEP_UNSEEN;
}

Tick diff_tick(const DiffPane *pane, const ChangeFile *file)
{
    return !pane->of_step || diff_shows_unseen(pane) ? ticks_of(pane->ticks, file) : TICK_NONE;
}

void diff_refold(DiffPane *pane)
{
    DiffListing *listing = diff_listing(pane);
    gboolean has_comments = !pane->of_step || diff_shows_unseen(pane);

    folds_apply(pane->folds, listing,
                comment_rows_place(pane->comments, has_comments ? listing : NULL, !pane->of_step));
    pane->style.moves = listing->moves;
    pane->style.untested = has_comments ? pane->untested : NULL; /* A step has other lines. */
    scroller_forget_all(pane->scroller);
}

/* The cursor */

void diff_note_surprise(DiffPane *pane, const char *why)
{
    pane->surprise_us = g_get_monotonic_time();
    pane->surprise = why;
}

void diff_go_to_item(DiffPane *pane, guint item)
{
    const DiffListing *listing = diff_listing(pane);
    gboolean is_hunk = listing_item(listing, item)->kind == ITEM_HUNK;

    pane->placed = TRUE;
    scroller_reveal(pane->scroller, item,
                    is_hunk ? listing_piece_at(listing, item)->last_item : item);
}

void diff_go_to_file(DiffPane *pane, guint index)
{
    const Section *section = listing_section(diff_listing(pane), index);

    if (section->is_hidden) {
        folds_open_file(pane->folds, section->file);
        diff_refold(pane);
    }
    int stop = folds_find_stop(diff_listing(pane), (int)section->first_item, 1);
    guint item = stop < 0 || (guint)stop > section->last_item ? section->first_item : (guint)stop;

    pane->placed = TRUE;
    scroller_put_cursor(pane->scroller, (ScrollPlace){ section->first_item, 0 }, 0);
    scroller_reveal(pane->scroller, item, item);
}

int diff_current(DiffPane *pane)
{
    int first = pane->placed ? -1 : folds_find_stop(diff_listing(pane), 0, 1);

    if (first >= 0)
        diff_go_to_item(pane, first);
    return scroller_current(pane->scroller);
}

const Item *diff_current_item(DiffPane *pane)
{
    int item = diff_current(pane);

    return item < 0 ? NULL : listing_item(diff_listing(pane), item);
}

const Piece *diff_current_piece(DiffPane *pane)
{
    int item = diff_current(pane);

    return item < 0 ? NULL : listing_piece_at(diff_listing(pane), item);
}

const ChangeFile *diff_pending_file(DiffPane *pane)
{
    const Piece *piece = diff_current_piece(pane);

    if (!piece || (pane->of_step && !diff_shows_unseen(pane)))
        return NULL;
    return listing_same_content(pane->pending, piece->file);
}

gboolean diff_range(DiffPane *pane, guint *first, guint *last)
{
    const Piece *piece = pane->range_start ? diff_current_piece(pane) : NULL;

    if (!piece || !g_str_equal(piece->file->path, pane->range_start->path))
        return FALSE;
    int start = listing_find(diff_listing(pane), pane->range_start), here = diff_current(pane);
    *first = MIN(start, here);
    *last = MAX(start, here);
    return start >= 0;
}

static void start_over(DiffPane *pane)
{
    pane->placed = FALSE;
    pane->scroller->top = pane->scroller->cursor = (ScrollPlace){ 0, 0 };
    diff_refold(pane);
}

static Bookmark *mark_cursor(DiffPane *pane)
{
    int item = pane->placed ? scroller_current(pane->scroller) : -1;

    return item < 0 ? NULL : listing_mark(diff_listing(pane), item);
}

static void restore_cursor(DiffPane *pane, const Bookmark *mark, int y)
{
    const DiffListing *listing = diff_listing(pane);

    diff_refold(pane);
    guint item = mark ? listing_find_near(listing, mark) : 0;
    int shown = folds_hide(listing, item) ? folds_find_stop(listing, (int)item, 1) : (int)item;

    pane->placed =
        mark && listing->items->len > 1 && shown >= 0 && (shown > 0 || mark->kind == ITEM_PREFACE);
    if (pane->placed)
        scroller_put_cursor(pane->scroller, (ScrollPlace){ shown, pane->scroller->cursor.row }, y);
    else
        start_over(pane);
}

/* Stands for what a key would now be about; 0 if that is decided, or nobody is looking. */
static guint64 hash_in_question(DiffPane *pane)
{
    gboolean has_keys = pane->focused && pane->host->panes->focus == PANE_DIFF;
    int item = has_keys && pane->placed ? scroller_current(pane->scroller) : -1;

    if (item < 0 || decisions_about_item(pane->decisions, item))
        return 0;
    const Item *found = listing_item(pane->pending, item);
    if (found->kind == ITEM_GROUP) {
        const HunkGroup *group = listing_group_row(pane->pending, found->index)->group;
        return (guint64)g_str_hash(group->signature) << 32 | group->members->len;
    }
    const Piece *piece = listing_piece_at(pane->pending, item);
    return piece ? piece->hash : 0;
}

/* The user knows what they have just written, so its arrival is no surprise. */
static gboolean shows_own_edit(DiffPane *pane)
{
    const ChangeFile *file = diff_pending_file(pane);

    return pane->own_edit && file && file->after && g_bytes_equal(pane->own_edit, file->after);
}

static DiffListing *swap_pending(DiffPane *pane, Change *change)
{
    DiffListing *old = pane->pending;

    pane->pending = listing_build(change, pane->cuts, old);
    decisions_set_listing(pane->decisions, pane->pending);
    return old;
}

void diff_relist(DiffPane *pane, Change *change)
{
    if (pane->of_step) {
        listing_destroy(swap_pending(pane, change));
        if (pane->wanted_step == STEP_UNSEEN)
            diff_request_step(pane, STEP_UNSEEN);
        return;
    }
    g_autoptr(Bookmark) cursor = mark_cursor(pane);
    int y = cursor ? scroller_cursor_y(pane->scroller) : 0;
    guint64 before = hash_in_question(pane);
    g_autoptr(DiffListing) old = swap_pending(pane, change);

    restore_cursor(pane, cursor, y);
    if (before)
        diff_current(pane);
    guint64 after = hash_in_question(pane);
    if (before && after && before != after && change != old->change && !shows_own_edit(pane))
        diff_note_surprise(pane, "This hunk has just changed. Look again.");
}

/* One step's change */

static void on_step_change(gpointer self, const Event *done)
{
    DiffPane *pane = self;
    gint64 step = GPOINTER_TO_INT(g_queue_pop_head(&pane->asked_steps));

    if (step != pane->wanted_step)
        return;
    if (!done->change) {
        pane->wanted_step = pane->of_step ? pane->step : 0;
        return;
    }
    if (!pane->of_step)
        pane->pending_cursor = mark_cursor(pane);
    g_autoptr(Bookmark) cursor = pane->of_step && step == pane->step ? mark_cursor(pane) : NULL;
    int y = cursor ? scroller_cursor_y(pane->scroller) : 0;

    /* What is unseen is often all that is pending, whose hunks are grouped already. */
    DiffListing *listing =
        listing_build(done->change, NULL, pane->of_step ? pane->of_step : pane->pending);

    listing_destroy(pane->of_step);
    pane->of_step = listing;
    pane->step = step;
    restore_cursor(pane, cursor, y);
    if (cursor)
        diff_note_surprise(pane, "The change has just moved on. Look again.");
}

void diff_note_visit(DiffPane *pane)
{
    const Panes *panes = pane->host->panes;
    guint changed = ticks_count(pane->ticks, TICK_CHANGED);

    if (panes->focus != PANE_DIFF || pane->visit == panes->visits)
        return;
    pane->visit = panes->visits;
    pane->round_seq = pane->last_seq;
    if (changed && !pane->wanted_step)
        ui_flash(pane->host->ui, ROLE_TEXT,
                 "%u file%s changed since you looked. %s hides what you have seen.", changed,
                 changed == 1 ? " has" : "s have", ui_key(pane->host->ui, "diff.unseen"));
}

void diff_request_as_step_take(DiffPane *pane, gint64 step, cJSON *request)
{
    pane->wanted_step = step;
    g_queue_push_tail(&pane->asked_steps, GINT_TO_POINTER((int)step));
    requests_send_take(pane->host->requests, request, on_step_change, pane);
}

void diff_request_step(DiffPane *pane, gint64 step)
{
    cJSON *request = json_typed(step == STEP_UNSEEN ? "unseen" : "diff");

    pane->wanted_step = step;
    diff_note_visit(pane);
    if (step == STEP_UNSEEN)
        json_set_number(request, "as_of", (double)pane->round_seq);
    else
        json_set_number(request, "step", (double)step);
    diff_request_as_step_take(pane, step, request);
}

void diff_show_pending(DiffPane *pane)
{
    g_autoptr(Bookmark) cursor = g_steal_pointer(&pane->pending_cursor);

    pane->wanted_step = 0;
    if (!pane->of_step)
        return;
    g_clear_pointer(&pane->of_step, listing_destroy);
    restore_cursor(pane, cursor, pane->scroller->height / 3);
}

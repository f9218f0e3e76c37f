#include "tui/panes/diff/pane.h"

void subject_clear(Subject *subject)
{
    g_clear_pointer(&subject->decision, decision_free);
    g_free(subject->path);
    g_free(subject->file_id);
    g_free(subject->quote);
    g_free(subject->copy);
    g_free(subject->doubt);
    *subject = (Subject){ 0 };
}

const DiffListing *diff_listing(const DiffPane *pane)
{
    return pane->of_step ? pane->of_step : pane->pending;
}

/* The cursor */

void diff_note_surprise(DiffPane *pane, const char *why)
{
    pane->surprise_us = g_get_monotonic_time();
    pane->surprise = why;
}

void diff_go_to_piece(DiffPane *pane, guint index)
{
    const Piece *piece = listing_piece(diff_listing(pane), index);

    pane->placed = TRUE;
    scroller_reveal(pane->scroller, piece->first_item, piece->last_item);
}

void diff_go_to_file(DiffPane *pane, guint section)
{
    guint heading = listing_section(diff_listing(pane), section)->first_item;

    pane->placed = TRUE;
    scroller_put_cursor(pane->scroller, (ScrollPlace){ heading + 1, 0 }, 1);
}

int diff_current(DiffPane *pane)
{
    if (!pane->placed && diff_listing(pane)->pieces->len > 0)
        diff_go_to_piece(pane, 0);
    return scroller_current(pane->scroller);
}

static void start_over(DiffPane *pane)
{
    pane->placed = FALSE;
    pane->scroller->top = pane->scroller->cursor = (ScrollPlace){ 0, 0 };
    scroller_forget_all(pane->scroller);
}

static Bookmark *mark_cursor(DiffPane *pane)
{
    int item = pane->placed ? scroller_current(pane->scroller) : -1;

    return item < 0 ? NULL : listing_mark(diff_listing(pane), item);
}

static void restore_cursor(DiffPane *pane, const Bookmark *mark, int y)
{
    scroller_forget_all(pane->scroller);
    pane->placed = mark && pane->pending->items->len > 0;
    if (pane->placed)
        scroller_put_cursor(
            pane->scroller,
            (ScrollPlace){ listing_find_near(pane->pending, mark), pane->scroller->cursor.row }, y);
    else
        start_over(pane);
}

/* The piece that a key would now be about; NULL if it is decided, or nobody is looking. */
static const Piece *piece_in_question(DiffPane *pane)
{
    int item = pane->focused && pane->placed ? scroller_current(pane->scroller) : -1;
    const Piece *piece = item < 0 ? NULL : listing_piece_at(pane->pending, item);

    return piece && !decisions_about(pane->decisions, piece) ? piece : NULL;
}

static DiffListing *swap_pending(DiffPane *pane, Change *change)
{
    DiffListing *old = pane->pending;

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
    g_autoptr(Bookmark) cursor = mark_cursor(pane);
    int y = cursor ? scroller_cursor_y(pane->scroller) : 0;
    const Piece *before = piece_in_question(pane);
    g_autoptr(DiffListing) old = swap_pending(pane, change);

    restore_cursor(pane, cursor, y);
    const Piece *after = piece_in_question(pane);
    if (before && after && before->hash != after->hash && change != old->change)
        diff_note_surprise(pane, "This hunk has just changed. Look again.");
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
    requests_send_take(pane->host->requests, request, on_step_change, pane);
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

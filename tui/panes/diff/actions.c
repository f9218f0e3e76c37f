#include "tui/panes/diff/actions.h"

#include "tui/panes/diff/answers.h"
#include "tui/panes/diff/commenting.h"
#include "tui/panes/diff/commit-list.h"
#include "tui/panes/diff/pane.h"
#include "tui/panes/diff/untested.h"
#include "tui/widgets/external-editor.h"
#include "tui/widgets/picker.h"

/* When a key applies */

static gboolean has_files(gpointer self)
{
    return diff_listing(self)->sections->len > 0;
}

static gboolean shows_step(gpointer self)
{
    return ((DiffPane *)self)->of_step != NULL;
}

static gboolean shows_one_step(gpointer self)
{
    return shows_step(self) && ((DiffPane *)self)->step > 0;
}

static gboolean shows_pending(gpointer self)
{
    return !shows_step(self);
}

static gboolean has_pending(gpointer self)
{
    return shows_pending(self) && has_files(self);
}

/* The pending change has moved on, and the view of what is new does not show that yet. */
static gboolean unseen_lags(DiffPane *pane)
{
    return diff_shows_unseen(pane) && !g_queue_is_empty(&pane->asked_steps);
}

/* A last round of review ends on what is new. */
static gboolean can_accept_all(gpointer self)
{
    DiffPane *pane = self;

    return has_pending(pane) ||
           (diff_shows_unseen(pane) && !unseen_lags(pane) && pane->pending->sections->len > 0);
}

static gboolean on_summary(gpointer self)
{
    const Item *item = diff_current_item(self);

    return item && item->kind == ITEM_SUMMARY;
}

static gboolean on_file(gpointer self)
{
    return diff_current_piece(self) != NULL;
}

static gboolean on_hunk(gpointer self)
{
    return on_file(self) && !on_summary(self) && diff_current_piece(self)->hunk &&
           !diff_current_piece(self)->is_hidden;
}

static gboolean can_decide_item(gpointer self)
{
    const Item *item = diff_current_item(self);

    return shows_pending(self) && item && item->kind != ITEM_SUMMARY &&
           item->kind != ITEM_PREFACE &&
           (item->kind != ITEM_FILE || !folds_hide(diff_listing(self), diff_current(self) + 1) ||
            folds_find_stop(diff_listing(self), diff_current(self), 1) == diff_current(self));
}

static gboolean can_fold(gpointer self)
{
    return diff_current(self) >= 0 && folds_can_toggle(diff_listing(self), diff_current(self));
}

static gboolean can_begin_range(gpointer self)
{
    return diff_pending_file(self) &&
           (diff_current_item(self)->line || diff_current_item(self)->kind == ITEM_HUNK);
}

static gboolean on_unseen(gpointer self)
{
    return diff_shows_unseen(self) && diff_pending_file(self);
}

static gboolean has_seen(gpointer self)
{
    const DiffPane *pane = self;

    return diff_shows_unseen(pane) ||
           ticks_count(pane->ticks, TICK_SEEN) + ticks_count(pane->ticks, TICK_CHANGED) > 0;
}

/* After a round of comments the key is expected to work, and so says why it cannot. */
static gboolean can_ask_unseen(gpointer self)
{
    return has_seen(self) || comment_rows_count(((DiffPane *)self)->comments, TRUE) > 0;
}

static gboolean can_decide_file(gpointer self)
{
    return diff_pending_file(self) != NULL;
}

static gboolean can_split(gpointer self)
{
    return shows_pending(self) && on_hunk(self);
}

static gboolean can_edit(gpointer self)
{
    return can_decide_file(self) && diff_current_piece(self)->file->after &&
           !diff_current_piece(self)->file->binary;
}

static gboolean needs_review(gpointer self)
{
    return shows_pending(self) && json_is(((DiffPane *)self)->evidence, "evidence", "needs_review");
}

static gboolean has_steps(gpointer self)
{
    return ((DiffPane *)self)->steps->len > 0 && !commit_list_is_open(self);
}

/* Editing and copying */

static void on_edited(gpointer self, const Event *done)
{
    DiffPane *pane = self;

    g_clear_pointer(&pane->own_edit, g_bytes_unref);
    if (json_true(done->json, "ok"))
        ui_flash(pane->host->ui, ROLE_OK, "%s", json_string(done->json, "text", ""));
    else if (pane->subject.copy)
        ui_flash(pane->host->ui, ROLE_FAILED, "Your edit is kept in %s until you quit. %s",
                 pane->subject.copy, json_string(done->json, "error", ""));
}

static void on_saved(gpointer self, const char *path, GBytes *content)
{
    DiffPane *pane = self;

    g_clear_pointer(&pane->own_edit, g_bytes_unref);
    pane->own_edit = g_bytes_ref(content);
    pane->subject.copy = g_strdup(path);
    json_set_string(pane->subject.request, "from", path);
    requests_send_take(pane->host->requests, g_steal_pointer(&pane->subject.request), on_edited,
                       pane);
}

static void edit(gpointer self)
{
    DiffPane *pane = self;
    const ChangeFile *file = diff_pending_file(pane);
    const Piece *piece = diff_current_piece(pane);
    const Item *item = diff_current_item(pane);
    Pair row = item->line ? code_row(&pane->style, piece, item->line) : (Pair){ 0 };

    if (!item->line)
        item = listing_item(diff_listing(pane), piece->first_item);
    subject_clear(&pane->subject);
    pane->subject.request = json_typed("edit");
    json_set_string(pane->subject.request, "path", file->path);
    json_set_string(pane->subject.request, "file_id", file->id);
    external_edit(pane->host->ui, file->path, file->after,
                  row.new ? row.new->new_line : MAX(item->new_line, 1), on_saved, pane);
}

static void copy_hunk(gpointer self)
{
    g_autofree char *text = piece_text(diff_current_piece(self));

    ui_copy(((DiffPane *)self)->host->ui, text);
}

/* The whole change */

static void verify(gpointer self)
{
    host_command(((DiffPane *)self)->host, "/verify");
}

static void commit(gpointer self)
{
    host_command(((DiffPane *)self)->host, "/commit");
}

static void shell(gpointer self)
{
    host_command(((DiffPane *)self)->host, "/shell");
}

static void sign_off(gpointer self)
{
    host_command(((DiffPane *)self)->host, "/sign-off");
}

/* Getting around */

static void next_hunk(gpointer self)
{
    int next = folds_find_stop(diff_listing(self), diff_current(self) + 1, 1);

    if (next >= 0)
        diff_go_to_item(self, next);
    else
        scroller_move(((DiffPane *)self)->scroller, MOVE_BOTTOM);
}

static void previous_hunk(gpointer self)
{
    int previous = folds_find_stop(diff_listing(self), diff_current(self) - 1, -1);

    if (previous >= 0)
        diff_go_to_item(self, previous);
}

static void skip_files(DiffPane *pane, int direction)
{
    const DiffListing *listing = diff_listing(pane);
    const Piece *piece = diff_current_piece(pane);
    int count = (int)listing->sections->len;
    int index = piece                                           ? (int)piece->section
                : diff_current_item(pane)->kind == ITEM_IGNORED ? count
                                                                : -1;

    for (index += direction; index >= 0 && index < count; index += direction) {
        if (!listing_section(listing, index)->is_hidden) {
            diff_go_to_file(pane, index);
            return;
        }
    }
}

static void next_file(gpointer self)
{
    skip_files(self, 1);
}

static void previous_file(gpointer self)
{
    skip_files(self, -1);
}

static void fold(gpointer self)
{
    DiffPane *pane = self;
    guint item = diff_current(pane);

    folds_toggle(pane->folds, diff_listing(pane), item);
    diff_refold(pane);
    diff_go_to_item(pane, item);
}

static void toggle_unseen(gpointer self)
{
    Ui *ui = ((DiffPane *)self)->host->ui;

    if (diff_shows_unseen(self))
        diff_show_pending(self);
    else if (!has_seen(self))
        ui_flash(ui, ROLE_TEXT, "All of it is new: no file was read to its end, or ticked with %s.",
                 ui_key(ui, "diff.seen"));
    else
        diff_request_step(self, STEP_UNSEEN);
}

/* From what is unseen to the same line of the pending change, where its hunk can be answered. */
static void open_in_pending(gpointer self)
{
    DiffPane *pane = self;

    bookmark_free(pane->pending_cursor);
    pane->pending_cursor = listing_mark(pane->of_step, diff_current(pane));
    pane->pending_cursor->old_line = G_MININT / 2; /* Only the new side is the same. */
    diff_show_pending(pane);
}

static void toggle_seen(gpointer self)
{
    ticks_toggle(((DiffPane *)self)->ticks, diff_pending_file(self));
}

static void open_file(gpointer self)
{
    diff_go_to_file(self, diff_current_piece(self)->section);
}

static void on_file_picked(gpointer self, guint index)
{
    if (index < diff_listing(self)->sections->len)
        diff_go_to_file(self, index);
}

static void pick_file(gpointer self)
{
    const DiffListing *listing = diff_listing(self);
    GPtrArray *rows = styled_rows_new();

    for (guint i = 0; i < listing->sections->len; i++) {
        const ChangeFile *file = listing_section(listing, i)->file;
        Styled *row = styled_of(ROLE_TEXT, file->path);

        styled_add(row, ROLE_TEXT, "  ");
        styled_add_counts(row, file->added, file->removed);
        g_ptr_array_add(rows, row);
    }
    picker_open_take(((DiffPane *)self)->host->ui, "Files", rows, on_file_picked, self);
}

static void earlier_step(gpointer self)
{
    DiffPane *pane = self;
    const gint64 *steps = &g_array_index(pane->steps, gint64, 0);
    guint i = pane->steps->len;

    while (i > 0 && pane->wanted_step > 0 && steps[i - 1] >= pane->wanted_step)
        i--;
    if (i > 0)
        diff_request_step(pane, steps[i - 1]);
}

static void later_step(gpointer self)
{
    DiffPane *pane = self;

    for (guint i = 0; i < pane->steps->len; i++) {
        if (g_array_index(pane->steps, gint64, i) > pane->wanted_step) {
            diff_request_step(pane, g_array_index(pane->steps, gint64, i));
            return;
        }
    }
    diff_show_pending(pane);
}

static void show_pending(gpointer self)
{
    diff_show_pending(self);
}

static void toggle_sides(gpointer self)
{
    DiffPane *pane = self;

    pane->sides = pane->style.side_by_side ? SIDES_ONE : SIDES_TWO;
    pane->style.side_by_side = !pane->style.side_by_side;
    scroller_forget_all(pane->scroller);
}

static void toggle_wrap(gpointer self)
{
    DiffPane *pane = self;

    pane->style.wraps = !pane->style.wraps;
    pane->style.shift = 0;
    scroller_forget_all(pane->scroller);
}

void diff_save_look(gpointer self)
{
    DiffPane *pane = self;

    pane->saved_look = (DiffLook){ .step = pane->wanted_step,
                                   .cuts = pane->cuts->len,
                                   .wraps = pane->style.wraps,
                                   .has_range = pane->range_start != NULL };
}

void diff_restore_look(gpointer self)
{
    DiffPane *pane = self;
    const DiffLook *look = &pane->saved_look;

    if (pane->style.wraps != look->wraps)
        toggle_wrap(pane);
    if (!look->has_range)
        g_clear_pointer(&pane->range_start, bookmark_free);
    if (pane->cuts->len > look->cuts) {
        g_ptr_array_set_size(pane->cuts, (int)look->cuts);
        diff_relist(pane, pane->pending->change);
    }
    if (pane->wanted_step == look->step)
        return;
    if (!look->step)
        diff_show_pending(pane);
    else if (look->step <= STEP_FIRST_COMMIT_ROW)
        commit_list_show_step(pane, look->step);
    else
        diff_request_step(pane, look->step);
}

const Action diff_actions[] = {
    { "send-comments", "R", "send comments", "Send all comments to the agent", commenting_send,
      commenting_can_send },
    { "next-commit", ".", "next commit", "The next row of the agent's commits", commit_list_next,
      commit_list_is_open },
    { "previous-commit", ",", "previous", "The row before", commit_list_previous,
      commit_list_is_open },
    { "commits", "H", "commits", "Read the agent's commits one by one", commit_list_open,
      commit_list_is_closed },
    { "take-commits", "T", "take commits", "Take the agent's commits into your repository",
      commit_list_take, commit_list_has_rows },
    { "reject-commits", "X", NULL, "Drop the agent's commits, and keep their files pending",
      commit_list_reject, commit_list_can_reject },
    { "commit-message", "L", NULL, "This commit's whole message", commit_list_show_message,
      commit_list_has_message },
    { "pending", "p Backspace", "pending change", "Back to the pending change", show_pending,
      shows_step },
    { "open-file", "Enter", "open", "Go to this file", open_file, on_summary },
    { "fold", "Enter", "fold", "Unfold or fold this group or file", fold, can_fold },
    { "open-pending", "Enter", "go there", "Go to this place in the pending change",
      open_in_pending, on_unseen },
    { "accept-hunk", "y", "accept", "Accept this hunk, group, folded file or ignored folder",
      answers_accept_hunk, can_decide_item },
    { "reject-hunk", "n", "reject", "Reject this hunk, group or folded file", answers_reject_hunk,
      can_decide_item },
    { "comment", "c", "comment", "Comment on this line, hunk or file, or edit this comment",
      commenting_write, commenting_can_write },
    { "next-comment", ">", "next comment", "Next comment", commenting_next, commenting_can_visit },
    { "delete-comment", "x", "delete", "Delete this comment", commenting_delete,
      commenting_can_delete },
    { "accept-file", "a", "file", "Accept this file", answers_accept_file, can_decide_file },
    { "accept-all", "A", "all", "Accept everything", answers_accept_all, can_accept_all },
    { "sign-off", "S", "sign off", "Sign the card's sentences", sign_off, needs_review },
    { "next-hunk", "Space ]", "next", "Next hunk", next_hunk, has_files },
    { "unseen", "N", "what's new", "Only what changed since you looked, or all again",
      toggle_unseen, can_ask_unseen },
    { "seen", "m", "seen", "Tick this file as seen, or untick it", toggle_seen, can_decide_file },
    { "split", "s", "split", "Split this hunk", answers_split, can_split },
    { "edit", "e", "edit", "Edit the agent's version in your editor", edit, can_edit },
    { "take-back", "u", "take back", "Take back the last accept or reject", answers_take_back,
      shows_pending },
    { "verify", "v", "verify", "Run the checks on what is shown", verify, shows_pending },
    { "next-untested", ")", NULL, "Next changed line that never ran", untested_next,
      untested_can_visit },
    { "previous-untested", "(", NULL, "Previous changed line that never ran", untested_previous,
      untested_can_visit },
    { "ask-for-tests", "+", NULL, "Ask the agent to test what the proof found untested",
      untested_ask, untested_can_ask },
    { "prove", "=", NULL, "Find how much the pass proves", untested_prove, untested_can_prove },
    { "commit", "C", "commit", "Commit what you accepted", commit, shows_pending },
    { "range", "V", "range", "Begin a range of lines to comment on", commenting_mark_range,
      can_begin_range },
    { "comment-all", "M", NULL, "Comment on the whole change", commenting_write_general,
      has_pending },
    { "reject-why", "r", NULL, "Reject this hunk, with a reason", answers_reject_with_reason,
      can_decide_item },
    { "reject-file", "d", NULL, "Reject this file", answers_reject_file, can_decide_file },
    { "reject-all", "D", NULL, "Reject everything", answers_reject_all, has_pending },
    { "previous-hunk", "[", NULL, "Previous hunk", previous_hunk, has_files },
    { "previous-comment", "<", NULL, "Previous comment", commenting_previous,
      commenting_can_visit },
    { "next-file", "J }", NULL, "Next file", next_file, has_files },
    { "previous-file", "K {", NULL, "Previous file", previous_file, has_files },
    { "files", "f", "files", "Pick a file", pick_file, has_files },
    { "earlier-step", ",", "steps", "The change of an earlier step", earlier_step, has_steps },
    { "later-step", ".", "later step", "The change of a later step", later_step, shows_one_step },
    { "sides", "|", "sides", "Unified or side by side", toggle_sides, has_files },
    { "wrap", "w", NULL, "Wrap long lines, or scroll sideways", toggle_wrap, has_files },
    { "copy", "Y", NULL, "Copy this hunk", copy_hunk, on_hunk },
    { "shell", "!", NULL, "Open a shell in the view", shell, NULL },
    { 0 },
};

const KeyCare diff_risky[] = {
    { "accept-hunk", .kind = CARE_ANSWER },
    { "reject-hunk", .kind = CARE_ANSWER },
    { "accept-file", .kind = CARE_WIDE_ANSWER },
    { "reject-file", .kind = CARE_WIDE_ANSWER },
    { "accept-all", .kind = CARE_WIDE_ANSWER },
    { "reject-all", .kind = CARE_WIDE_ANSWER },
    { "reject-why", .kind = CARE_ASKS_REASON },
    { "take-back", .kind = CARE_TAKE_BACK },
    { "take-commits", .request = "take_commits" },
    { "reject-commits", .request = "reject_commits" },
    { .action = "send-comments" },
    { .action = "delete-comment" },
    { .action = "seen" },
    { "sign-off", .request = "sign_off" },
    { .action = "edit" },
    { .action = "copy" },
    { .action = "verify" },
    { .action = "ask-for-tests" },
    { .action = "prove" },
    { "commit", .opens_prompt = TRUE },
    { .action = "shell" },
    { 0 },
};

const char *diff_why_not(gpointer self, const Action *action)
{
    const DiffPane *pane = self;

    if (action->applies == untested_can_visit)
        return pane->proving ? "The proof is still running, so it is not yet known which lines ran."
                             : "No line that shows here is known not to have run.";
    if (action->applies == can_accept_all && unseen_lags(self))
        return "The change has moved on, and this view does not show it yet. Nothing was accepted.";
    if (action->applies != can_decide_item && action->applies != can_decide_file)
        return NULL;
    if (diff_shows_unseen(pane))
        return "This view shows only what is new. Open a line in the pending change to answer it.";
    if (shows_step(self))
        return "This view is only for reading. Go back to the pending change to answer.";
    return has_files(self) ? "This row is no hunk, so nothing was answered. Move to one first."
                           : NULL;
}

/* Esc is pressed out of habit, and the keys after it would land in the composer unnoticed. */
gboolean diff_escape(gpointer self)
{
    DiffPane *pane = self;
    Ui *ui = pane->host->ui;

    if (pane->range_start)
        g_clear_pointer(&pane->range_start, bookmark_free);
    else if (shows_step(pane))
        diff_show_pending(pane);
    else
        ui_flash(ui, ROLE_MUTED, "%s goes back to the composer.", ui_key(ui, "pane.leave"));
    return TRUE;
}

#include "tui/panes/diff/actions.h"

#include "core/base/text.h"
#include "tui/panes/diff/pane.h"
#include "tui/widgets/external-editor.h"
#include "tui/widgets/picker.h"
#include "tui/widgets/prompt.h"

/* Nobody reads a hunk in less; a key this soon after it changed was meant for the old one. */
#define SURPRISE_US (400 * G_TIME_SPAN_MILLISECOND)
#define MAX_QUOTE_BYTES 4000

static const Item *current_item(DiffPane *pane)
{
    int item = diff_current(pane);

    return item < 0 ? NULL : listing_item(diff_listing(pane), item);
}

static const Piece *current_piece(DiffPane *pane)
{
    int item = diff_current(pane);

    return item < 0 ? NULL : listing_piece_at(diff_listing(pane), item);
}

/* When a key applies */

static gboolean has_files(gpointer self)
{
    return diff_listing(self)->sections->len > 0;
}

static gboolean shows_step(gpointer self)
{
    return ((DiffPane *)self)->of_step != NULL;
}

static gboolean shows_pending(gpointer self)
{
    return !shows_step(self);
}

static gboolean has_pending(gpointer self)
{
    return shows_pending(self) && has_files(self);
}

static gboolean on_summary(gpointer self)
{
    const Item *item = current_item(self);

    return item && item->kind == ITEM_SUMMARY;
}

static gboolean on_file(gpointer self)
{
    return current_piece(self) != NULL;
}

static gboolean on_hunk(gpointer self)
{
    return on_file(self) && !on_summary(self) && current_piece(self)->hunk;
}

static gboolean can_decide_item(gpointer self)
{
    return shows_pending(self) && current_item(self) && !on_summary(self);
}

static gboolean can_decide_file(gpointer self)
{
    return shows_pending(self) && on_file(self);
}

static gboolean can_split(gpointer self)
{
    return shows_pending(self) && on_hunk(self);
}

static gboolean can_edit(gpointer self)
{
    return can_decide_file(self) && current_piece(self)->file->after &&
           !current_piece(self)->file->binary;
}

static gboolean needs_review(gpointer self)
{
    return shows_pending(self) && json_is(((DiffPane *)self)->evidence, "evidence", "needs_review");
}

static gboolean has_steps(gpointer self)
{
    return ((DiffPane *)self)->steps->len > 0;
}

/* Deciding */

/* Moves on at once, so that the next key is about the next hunk even if the agent is busy. */
static void go_to_undecided(DiffPane *pane)
{
    const Item *item = current_item(pane);
    guint count = pane->pending->pieces->len, from = item ? item->index : 0;

    for (guint i = 0; item && item->kind != ITEM_IGNORED && i < count; i++) {
        guint index = (from + i) % count;

        if (!decisions_about(pane->decisions, listing_piece(pane->pending, index))) {
            diff_go_to_piece(pane, index);
            if (index < from)
                diff_note_surprise(pane,
                                   "That was the last hunk. This is one that you passed over.");
            return;
        }
    }
}

static void submit(DiffPane *pane, Decision *decision)
{
    decisions_add_take(pane->decisions, decision);
    go_to_undecided(pane);
}

static void submit_subject(DiffPane *pane)
{
    if (pane->subject.decision)
        submit(pane, g_steal_pointer(&pane->subject.decision));
}

/* NULL when the key came too soon, or twice. */
static Decision *decision_here(DiffPane *pane, const char *verb, DecisionScope scope)
{
    const Piece *piece = current_piece(pane);

    if (g_get_monotonic_time() - pane->surprise_us < SURPRISE_US) {
        ui_flash(pane->host->ui, ROLE_WARNING, "%s", pane->surprise);
        return NULL;
    }
    if (piece && decisions_about(pane->decisions, piece))
        return NULL;
    if (pane->host->ui->in_burst && !pane->burst_start)
        pane->burst_start = listing_mark(pane->pending, diff_current(pane));
    return decision_new(verb, scope, pane->pending, diff_current(pane));
}

static void on_confirmed(gpointer self, guint index)
{
    if (index == 1)
        submit_subject(self);
}

/* A marked hunk may be out of sight when a whole file or more is accepted. */
static gboolean hides_revert(DiffPane *pane, DecisionScope scope)
{
    const GPtrArray *files = pane->pending->change->files;

    for (guint i = 0; scope == SCOPE_ALL && i < files->len; i++)
        if (((ChangeFile *)files->pdata[i])->reverts_user)
            return TRUE;
    return scope == SCOPE_FILE && current_piece(pane)->file->reverts_user;
}

/* A box must not open under the next letters of a sentence. */
static void open_after_burst(DiffPane *pane, void (*open_box)(DiffPane *pane))
{
    if (pane->host->ui->in_burst)
        pane->open_box = open_box;
    else
        open_box(pane);
}

static void ask_to_confirm(DiffPane *pane)
{
    GPtrArray *rows = styled_rows_new();

    g_ptr_array_add(rows, styled_of(ROLE_TEXT, "Go back and look"));
    g_ptr_array_add(rows, styled_of(ROLE_TEXT, "Accept all the same"));
    picker_open_take(pane->host->ui, pane->subject.doubt, rows, on_confirmed, pane);
}

/* Why to ask before accepting this; or NULL. */
static char *doubt_about(DiffPane *pane, DecisionScope scope)
{
    const Item *item = current_item(pane);

    if (scope == SCOPE_ITEM && item->kind == ITEM_IGNORED)
        return g_strdup_printf(
            "git ignores %s, and no diff shows what changed there",
            ((IgnoredFolder *)pane->pending->change->ignored->pdata[item->index])->folder);
    if (hides_revert(pane, scope))
        return g_strdup("Some hunks revert your uncommitted work");
    if (scope == SCOPE_ALL && json_is(pane->evidence, "evidence", "failed"))
        return g_strdup("Your checks fail on this change");
    return NULL;
}

static void decide(DiffPane *pane, const char *verb, DecisionScope scope)
{
    if (pane->open_box)
        return;
    subject_clear(&pane->subject);
    pane->subject.decision = decision_here(pane, verb, scope);
    if (pane->subject.decision && g_str_equal(verb, "accept"))
        pane->subject.doubt = doubt_about(pane, scope);
    if (pane->subject.doubt)
        open_after_burst(pane, ask_to_confirm);
    else
        submit_subject(pane);
}

void diff_settle(gpointer self, gboolean meant)
{
    DiffPane *pane = self;
    g_autoptr(Bookmark) start = g_steal_pointer(&pane->burst_start);
    void (*open_box)(DiffPane * pane) = pane->open_box;

    pane->open_box = NULL;
    decisions_settle(pane->decisions, meant);
    if (meant && open_box)
        open_box(pane);
    if (!meant && start && !pane->of_step && pane->pending->items->len) {
        guint item = listing_find_near(pane->pending, start);

        scroller_reveal(pane->scroller, item, item);
    }
}

static void accept_hunk(gpointer self)
{
    decide(self, "accept", SCOPE_ITEM);
}

static void reject_hunk(gpointer self)
{
    decide(self, "reject", SCOPE_ITEM);
}

static void accept_file(gpointer self)
{
    decide(self, "accept", SCOPE_FILE);
}

static void reject_file(gpointer self)
{
    decide(self, "reject", SCOPE_FILE);
}

static void accept_all(gpointer self)
{
    decide(self, "accept", SCOPE_ALL);
}

static void reject_all(gpointer self)
{
    decide(self, "reject", SCOPE_ALL);
}

static void on_reason(gpointer self, const char *text)
{
    DiffPane *pane = self;

    if (pane->subject.decision && !text_is_blank(text))
        decision_set_comment(pane->subject.decision, text);
    submit_subject(pane);
}

static void ask_for_reason(DiffPane *pane)
{
    prompt_open(pane->host->ui, "Reject, and tell the agent why", "", on_reason, pane);
}

static void reject_with_reason(gpointer self)
{
    DiffPane *pane = self;

    subject_clear(&pane->subject);
    pane->subject.decision = decision_here(pane, "reject", SCOPE_ITEM);
    if (pane->subject.decision)
        open_after_burst(pane, ask_for_reason);
}

static void take_back(gpointer self)
{
    decisions_add_take(((DiffPane *)self)->decisions, decision_new_take_back());
}

static void split(gpointer self)
{
    DiffPane *pane = self;

    if (!listing_cut(pane->pending, diff_current(pane), pane->cuts)) {
        ui_flash(pane->host->ui, ROLE_WARNING,
                 "To split these lines, put the cursor where the second part should start.");
        return;
    }
    diff_relist(pane, pane->pending->change);
    diff_go_to_piece(pane, current_item(pane)->index);
}

/* Talking about a place */

static void take_subject(DiffPane *pane)
{
    const Piece *piece = current_piece(pane);
    const Item *item = current_item(pane);
    Pair row = item->line ? code_row(&pane->style, piece, item->line) : (Pair){ 0 };
    g_autofree char *quote = piece_text(piece);

    if (!item->line)
        item = listing_item(diff_listing(pane), piece->first_item);
    subject_clear(&pane->subject);
    pane->subject = (Subject){
        .path = g_strdup(piece->file->path),
        .file_id = g_strdup(piece->file->id),
        .quote = text_clip(quote, MAX_QUOTE_BYTES, "They are in the file."),
        .line = row.new ? row.new->new_line : MAX(item->new_line, 1),
    };
}

static void on_comment(gpointer self, const char *text)
{
    DiffPane *pane = self;

    if (text_is_blank(text))
        return;
    cJSON *request = json_typed("comment");
    json_set_string(request, "path", pane->subject.path);
    json_set_number(request, "line", pane->subject.line);
    json_set_string(request, "quote", pane->subject.quote);
    json_set_string(request, "text", text);
    requests_send_take(pane->host->requests, request, NULL, NULL);
}

static void comment(gpointer self)
{
    DiffPane *pane = self;

    take_subject(pane);
    g_autofree char *title =
        g_strdup_printf("Comment on %s:%d", pane->subject.path, pane->subject.line);
    prompt_open(pane->host->ui, title, "", on_comment, pane);
}

static void on_edited(gpointer self, const Event *done)
{
    DiffPane *pane = self;

    pane->surprise_us = 0;
    if (json_true(done->json, "ok"))
        ui_flash(pane->host->ui, ROLE_OK, "%s", json_string(done->json, "text", ""));
    else if (pane->subject.copy)
        ui_flash(pane->host->ui, ROLE_FAILED, "Your edit is kept in %s until you quit. %s",
                 pane->subject.copy, json_string(done->json, "error", ""));
}

static void on_saved(gpointer self, const char *path)
{
    DiffPane *pane = self;
    cJSON *request = json_typed("edit");

    pane->subject.copy = g_strdup(path);
    json_set_string(request, "path", pane->subject.path);
    json_set_string(request, "file_id", pane->subject.file_id);
    json_set_string(request, "from", path);
    requests_send_take(pane->host->requests, request, on_edited, pane);
}

static void edit(gpointer self)
{
    DiffPane *pane = self;

    take_subject(pane);
    external_edit(pane->host->ui, pane->subject.path, current_piece(pane)->file->after,
                  pane->subject.line, on_saved, pane);
}

static void copy_hunk(gpointer self)
{
    g_autofree char *text = piece_text(current_piece(self));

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
    const Item *item = current_item(self);
    const DiffListing *listing = diff_listing(self);
    guint next = item->index + (item->kind == ITEM_HUNK || item->kind == ITEM_LINE);

    if (item->kind != ITEM_IGNORED && next < listing->pieces->len)
        diff_go_to_piece(self, next);
    else
        scroller_move(((DiffPane *)self)->scroller, MOVE_BOTTOM);
}

static void previous_hunk(gpointer self)
{
    const Item *item = current_item(self);
    guint after = item->kind == ITEM_IGNORED ? diff_listing(self)->pieces->len : item->index;

    diff_go_to_piece(self, item->kind == ITEM_LINE ? after : MAX(after, 1) - 1);
}

static void next_file(gpointer self)
{
    const Piece *piece = current_piece(self);

    if (piece && piece->section + 1 < diff_listing(self)->sections->len)
        diff_go_to_file(self, piece->section + 1);
}

static void previous_file(gpointer self)
{
    const Piece *piece = current_piece(self);

    diff_go_to_file(self, MAX(piece ? piece->section : diff_listing(self)->sections->len, 1) - 1);
}

static void open_file(gpointer self)
{
    diff_go_to_file(self, current_piece(self)->section);
}

static void on_file_picked(gpointer self, guint index)
{
    if (index < diff_listing(self)->sections->len)
        diff_go_to_file(self, index);
}

static void pick_file(gpointer self)
{
    const GPtrArray *files = diff_listing(self)->change->files;
    GPtrArray *rows = styled_rows_new();

    for (guint i = 0; i < files->len; i++) {
        const ChangeFile *file = files->pdata[i];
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

    while (i > 0 && pane->wanted_step && steps[i - 1] >= pane->wanted_step)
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

const Action diff_actions[] = {
    { "pending", "p Backspace", "pending change", "Back to the pending change", show_pending,
      shows_step },
    { "open-file", "Enter", "open", "Go to this file", open_file, on_summary },
    { "accept-hunk", "y", "accept", "Accept this hunk, or ignored folder", accept_hunk,
      can_decide_item },
    { "reject-hunk", "n", "reject", "Reject this hunk", reject_hunk, can_decide_item },
    { "accept-file", "a", "file", "Accept this file", accept_file, can_decide_file },
    { "accept-all", "A", "all", "Accept everything", accept_all, has_pending },
    { "sign-off", "S", "sign off", "Sign the card's sentences", sign_off, needs_review },
    { "next-hunk", "Space ]", "next", "Next hunk", next_hunk, has_files },
    { "split", "s", "split", "Split this hunk", split, can_split },
    { "edit", "e", "edit", "Edit the agent's version in your editor", edit, can_edit },
    { "comment", "c", "comment", "Tell the agent about this place", comment, on_file },
    { "take-back", "u", "take back", "Take back the last accept or reject", take_back,
      shows_pending },
    { "verify", "v", "verify", "Run the checks on what is shown", verify, shows_pending },
    { "commit", "C", "commit", "Commit what you accepted", commit, shows_pending },
    { "reject-why", "r", NULL, "Reject this hunk, with a reason", reject_with_reason,
      can_decide_item },
    { "reject-file", "d", NULL, "Reject this file", reject_file, can_decide_file },
    { "reject-all", "D", NULL, "Reject everything", reject_all, has_pending },
    { "previous-hunk", "[", NULL, "Previous hunk", previous_hunk, has_files },
    { "next-file", "J }", NULL, "Next file", next_file, has_files },
    { "previous-file", "K {", NULL, "Previous file", previous_file, has_files },
    { "files", "f", "files", "Pick a file", pick_file, has_files },
    { "earlier-step", ",", "steps", "The change of an earlier step", earlier_step, has_steps },
    { "later-step", ".", "later step", "The change of a later step", later_step, shows_step },
    { "sides", "|", "sides", "Unified or side by side", toggle_sides, has_files },
    { "wrap", "w", NULL, "Wrap long lines, or scroll sideways", toggle_wrap, has_files },
    { "copy", "Y", NULL, "Copy this hunk", copy_hunk, on_hunk },
    { "shell", "!", NULL, "Open a shell in the view", shell, NULL },
    { 0 },
};

const KeyCare diff_risky[] = {
    { "accept-hunk", TRUE, "hunk" },
    { "reject-hunk", TRUE, "hunk" },
    { "accept-file", .is_tentative = TRUE },
    { "reject-file", .is_tentative = TRUE },
    { "accept-all", .is_tentative = TRUE },
    { "reject-all", .is_tentative = TRUE },
    { "reject-why", .is_tentative = TRUE },
    { "take-back", .is_tentative = TRUE },
    { .action = "sign-off" },
    { .action = "edit" },
    { .action = "verify" },
    { .action = "commit" },
    { .action = "shell" },
    { 0 },
};

/* Esc is pressed out of habit, and the keys after it would land in the composer unnoticed. */
gboolean diff_escape(gpointer self)
{
    DiffPane *pane = self;
    Ui *ui = pane->host->ui;

    if (shows_step(pane))
        diff_show_pending(pane);
    else
        ui_flash(ui, ROLE_MUTED, "%s goes back to the composer.", ui_key(ui, "pane.leave"));
    return TRUE;
}

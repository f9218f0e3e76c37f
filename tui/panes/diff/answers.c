#include "tui/panes/diff/answers.h"

#include "core/base/text.h"
#include "tui/panes/diff/pane.h"
#include "tui/widgets/picker.h"
#include "tui/widgets/prompt.h"

/* Nobody reads a hunk in less; a key this soon after it changed was meant for the old one. */
#define SURPRISE_US (400 * G_TIME_SPAN_MILLISECOND)

static int find_undecided(DiffPane *pane, int item)
{
    while ((item = folds_find_stop(pane->pending, item, 1)) >= 0 &&
           decisions_about_item(pane->decisions, item))
        item++;
    return item;
}

/* Moves on at once, so that the next key is about the next hunk even if the agent is busy. */
static void go_to_undecided(DiffPane *pane)
{
    const Item *item = diff_current_item(pane);

    if (!item || item->kind == ITEM_IGNORED || pane->of_step)
        return;
    int next = find_undecided(pane, diff_current(pane));
    if (next < 0 && (next = find_undecided(pane, 0)) >= 0)
        diff_note_surprise(pane, "That was the last hunk. This is one that you passed over.");
    if (next >= 0)
        diff_go_to_item(pane, next);
}

/* The item of the pending change that a key is about. */
static guint pending_item(DiffPane *pane)
{
    if (!pane->of_step)
        return diff_current(pane);
    if (!diff_pending_file(pane)) /* The key is about all of it. */
        return listing_section(pane->pending, 0)->first_item;
    return listing_section(pane->pending,
                           listing_find_file(pane->pending, diff_pending_file(pane)->path))
        ->first_item;
}

/* What y and n are about: a group's row stands for its hunks, and a folded heading for its file. */
static DecisionScope scope_here(DiffPane *pane)
{
    const Item *item = diff_current_item(pane);

    if (item->kind == ITEM_GROUP)
        return SCOPE_GROUP;
    return item->kind == ITEM_FILE &&
                   listing_section(pane->pending, diff_current_piece(pane)->section)->is_folded
               ? SCOPE_FILE
               : SCOPE_ITEM;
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
    guint item = pending_item(pane);

    if (g_get_monotonic_time() - pane->surprise_us < SURPRISE_US) {
        ui_flash(pane->host->ui, ROLE_WARNING, "%s", pane->surprise);
        return NULL;
    }
    if (decisions_about_item(pane->decisions, item)) {
        ui_flash(pane->host->ui, ROLE_MUTED, "You have answered this already.");
        return NULL;
    }
    return decision_new(verb, scope, pane->pending, item);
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
    if (scope == SCOPE_GROUP)
        return g_array_index(
                   listing_group_row(pane->pending, diff_current_item(pane)->index)->group->members,
                   GroupMember, 0)
            .hunk->reverts_user;
    return scope == SCOPE_FILE && diff_pending_file(pane)->reverts_user;
}

/* A file that the answer is about, and that would get conflict markers; or NULL. */
static const ChangeFile *find_markers(DiffPane *pane, DecisionScope scope)
{
    const GPtrArray *files = pane->pending->change->files;

    for (guint i = 0; i < files->len; i++)
        if ((scope == SCOPE_ALL ||
             (scope == SCOPE_FILE && files->pdata[i] == diff_pending_file(pane))) &&
            change_adds_markers(files->pdata[i]))
            return files->pdata[i];
    return NULL;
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
    const Item *item = diff_current_item(pane);

    if (scope == SCOPE_ITEM && item->kind == ITEM_IGNORED)
        return g_strdup_printf(
            "git ignores %s, and no diff shows what changed there",
            ((IgnoredFolder *)pane->pending->change->ignored->pdata[item->index])->folder);
    if (hides_revert(pane, scope))
        return g_strdup("Some hunks revert your uncommitted work");
    const ChangeFile *marked = find_markers(pane, scope);
    if (marked)
        return g_strdup_printf("%s holds conflict markers", marked->path);
    if (scope == SCOPE_ALL && json_is(pane->evidence, "evidence", "failed"))
        return g_strdup("Your checks fail on this change");
    return NULL;
}

static void decide(DiffPane *pane, const char *verb, DecisionScope scope)
{
    if (pane->subject.is_held)
        return;
    subject_clear(&pane->subject);
    pane->subject.decision = decision_here(pane, verb, scope);
    if (pane->subject.decision && g_str_equal(verb, "accept"))
        pane->subject.doubt = doubt_about(pane, scope);
    if (!pane->subject.doubt)
        submit_subject(pane);
    else if (pane->host->ui->holds_keys)
        pane->subject.is_held = TRUE; /* A box must not open under the letters of a sentence. */
    else
        ask_to_confirm(pane);
}

gboolean answers_are_held(gpointer self)
{
    const DiffPane *pane = self;

    return pane->subject.is_held || decisions_last_held(pane->decisions);
}

/* Puts the cursor back on what it was about. */
static void drop_last_held(DiffPane *pane)
{
    g_autoptr(Bookmark) mark = decisions_drop_last_held(pane->decisions);

    if (mark && !pane->of_step)
        diff_go_to_item(pane, listing_find_near(pane->pending, mark));
    pane->surprise_us = 0;
}

void answers_settle(gpointer self, gboolean meant)
{
    DiffPane *pane = self;
    gboolean asks = pane->subject.is_held;

    pane->subject.is_held = FALSE;
    while (!meant && decisions_last_held(pane->decisions))
        drop_last_held(pane);
    decisions_release(pane->decisions);
    if (meant && asks)
        ask_to_confirm(pane);
}

void answers_accept_hunk(gpointer self)
{
    decide(self, "accept", scope_here(self));
}

void answers_reject_hunk(gpointer self)
{
    decide(self, "reject", scope_here(self));
}

void answers_accept_file(gpointer self)
{
    decide(self, "accept", SCOPE_FILE);
}

void answers_reject_file(gpointer self)
{
    decide(self, "reject", SCOPE_FILE);
}

void answers_accept_all(gpointer self)
{
    decide(self, "accept", SCOPE_ALL);
}

void answers_reject_all(gpointer self)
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

void answers_reject_with_reason(gpointer self)
{
    DiffPane *pane = self;

    subject_clear(&pane->subject);
    pane->subject.decision = decision_here(pane, "reject", scope_here(self));
    if (pane->subject.decision)
        prompt_open(pane->host->ui, "Reject, and tell the agent why", "", on_reason, pane);
}

void answers_take_back(gpointer self)
{
    DiffPane *pane = self;
    const Decision *held = decisions_last_held(pane->decisions);

    if (pane->subject.is_held)
        subject_clear(&pane->subject);
    else if (held && !decision_takes_back(held))
        drop_last_held(pane);
    else
        decisions_add_take(pane->decisions, decision_new_take_back());
}

void answers_show_taken_back(gpointer self, guint item)
{
    DiffPane *pane = self;

    if (pane->of_step || pane->range_start || folds_hide(pane->pending, item))
        return;
    int here = diff_current(pane);
    const Piece *piece = listing_piece_at(pane->pending, item);

    if (here == (int)item || (piece && piece == diff_current_piece(pane)))
        return;
    diff_go_to_item(pane, item);
    diff_note_surprise(pane, "The cursor has just gone to what you took back. Look again.");
}

void answers_split(gpointer self)
{
    DiffPane *pane = self;

    if (!listing_cut(pane->pending, diff_current(pane), pane->cuts)) {
        ui_flash(pane->host->ui, ROLE_WARNING,
                 "To split these lines, put the cursor where the second part should start.");
        return;
    }
    diff_relist(pane, pane->pending->change);
    diff_go_to_item(pane, diff_current_piece(pane)->first_item);
}

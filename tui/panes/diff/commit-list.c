#include "tui/panes/diff/commit-list.h"

#include "core/base/text.h"
#include "core/protocol/commit-rows.h"
#include "tui/widgets/pager.h"
#include "tui/widgets/picker.h"
#include "tui/widgets/placeholder.h"
#include "tui/widgets/prompt.h"

enum {
    MESSAGE_ROWS = 3,
    LEAST_SUBJECT_COLUMNS = 12,
};

static const cJSON *listing_of(const DiffPane *pane)
{
    return json_get(pane->evidence, "commits");
}

static int count_rows(const DiffPane *pane)
{
    return cJSON_GetArraySize(json_get(listing_of(pane), "rows"));
}

static const cJSON *row_at(const DiffPane *pane, int index)
{
    return cJSON_GetArrayItem(json_get(listing_of(pane), "rows"), index);
}

/* Negative for a step that is no row. */
static int row_of(gint64 step)
{
    return (int)(STEP_FIRST_COMMIT_ROW - step);
}

static int shown_index(const DiffPane *pane)
{
    return pane->of_step ? row_of(pane->step) : -1;
}

const cJSON *commit_list_shown_row(const DiffPane *pane)
{
    return row_at(pane, shown_index(pane));
}

static void show_row(DiffPane *pane, int index)
{
    if (index < 0 || index >= count_rows(pane))
        return;
    cJSON *request = json_typed("commits");

    json_set_copy(request, "commits", json_get(listing_of(pane), "id"));
    json_set_number(request, "row", index);
    diff_request_as_step_take(pane, STEP_FIRST_COMMIT_ROW - index, request);
}

void commit_list_show_step(DiffPane *pane, gint64 step)
{
    show_row(pane, row_of(step));
}

void commit_list_follow(DiffPane *pane, const cJSON *change)
{
    const cJSON *before = listing_of(pane), *now = json_get(change, "commits");

    if (cJSON_Compare(json_get(before, "rows"), json_get(now, "rows"), TRUE) &&
        json_is(before, "id", json_string(now, "id", "")))
        return;
    if (row_of(pane->wanted_step) >= 0 || shown_index(pane) >= 0)
        diff_show_pending(pane);
    if (json_get(now, "id"))
        pane->commits_changed_us = g_get_monotonic_time();
}

/* Drawing */

static Role role_of_state(const cJSON *row)
{
    if (json_is(row, "state", "dropped"))
        return ROLE_FAILED;
    return json_is(row, "state", "changed") ? ROLE_WARNING : ROLE_MUTED;
}

/* A long subject gives way to what became of the commit. */
static Styled *lay_out_row(const cJSON *row, int width)
{
    gboolean is_commit = json_is(row, "kind", "commit");
    g_autofree char *remark = commit_row_remark(row);
    Styled *line = styled_of(ROLE_TEXT, is_commit ? "   " : " ");

    if (!is_commit)
        styled_addf(line, ROLE_MUTED, "%s ", json_string(row, "kind", ""));
    styled_add(line, is_commit ? ROLE_ACCENT : ROLE_STRONG, json_string(row, "name", ""));
    int room = width - styled_width(line) - (remark ? glyphs_width(remark, -1) + 2 : 0) - 3;
    g_autofree char *text =
        text_headline(json_string(row, "text", ""), MAX(room, LEAST_SUBJECT_COLUMNS));
    styled_addf(line, ROLE_TEXT, "  %s", text);
    if (remark)
        styled_addf(line, role_of_state(row), "  %s", remark);
    return line;
}

static void add_wrapped(GPtrArray *lines, Role role, const char *text, int width)
{
    g_autoptr(Styled) styled = styled_of(role, text), margin = styled_of(ROLE_TEXT, " ");

    styled_wrap(styled, width, margin, margin, lines);
}

static void add_message(const DiffPane *pane, const cJSON *row, int width, GPtrArray *lines)
{
    const char *body = strchr(json_string(row, "message", ""), '\n');
    g_autofree char *text = g_strstrip(g_strdup(body ? body : ""));
    guint last = lines->len + MESSAGE_ROWS;

    if (*text)
        add_wrapped(lines, ROLE_MUTED, text, width);
    if (lines->len <= last)
        return;
    g_ptr_array_set_size(lines, (int)last - 1);
    Styled *more = styled_of(ROLE_MUTED, " …");
    styled_add_hint(more, ui_key(pane->host->ui, "diff.commit-message"), "shows the whole message");
    g_ptr_array_add(lines, more);
}

/* What stands below the rows: the shown commit's message, or else the listing's notes. */
static GPtrArray *lay_out_notes(const DiffPane *pane, int width)
{
    const cJSON *listing = listing_of(pane), *row = commit_list_shown_row(pane);
    GPtrArray *lines = styled_rows_new();

    if (row)
        add_message(pane, row, width, lines);
    for (const char *const *key = commit_notes; !row && *key; key++)
        if (json_get(listing, *key))
            add_wrapped(lines, g_str_equal(*key, "obstacle") ? ROLE_WARNING : ROLE_MUTED,
                        json_string(listing, *key, ""), width);
    return lines;
}

static void draw_rule(const DiffPane *pane, Canvas *canvas, int y, int unlisted)
{
    const Ui *ui = pane->host->ui;
    const cJSON *row = commit_list_shown_row(pane);
    g_autoptr(Styled) text = styled_of(ROLE_BORDER, "─");

    if (unlisted > 0)
        styled_addf(text, ROLE_MUTED, " and %d more ", unlisted);
    if (json_is(row, "state", "changed")) {
        styled_add(text, ROLE_MUTED, " the old patch against the new, as in git range-diff ");
    } else if (row) {
        styled_addf(text, ROLE_MUTED, " %s ", json_string(row, "author", "from end to end"));
    } else if (count_rows(pane) && pane->focused) {
        styled_add_hint(text, ui_key(ui, "diff.commits"), "reads them");
        styled_add_hint(text, ui_key(ui, "diff.take-commits"), "takes them");
        styled_add_hint(text, ui_key(ui, "diff.reject-commits"), "drops them ");
    } else if (json_get(listing_of(pane), "loose_id") && pane->focused) {
        styled_add_hint(text, ui_key(ui, "diff.reject-commits"), "gives that up ");
    }
    canvas_move(canvas, 0, y);
    canvas_put_fitted(canvas, text, canvas->width);
    canvas_repeat(canvas, ROLE_BORDER, "─", canvas->width - canvas->x);
}

/* Being on another branch is no news by itself: the header says so. */
static gboolean has_list(const DiffPane *pane)
{
    const cJSON *listing = listing_of(pane);

    return (count_rows(pane) || json_get(listing, "obstacle") || json_get(listing, "unnamed")) &&
           (!pane->of_step || shown_index(pane) >= 0);
}

int commit_list_wanted_rows(const DiffPane *pane)
{
    return has_list(pane) ? count_rows(pane) + MESSAGE_ROWS + 1 : 0;
}

void commit_list_draw(DiffPane *pane, Canvas *canvas)
{
    pane->list_height = pane->list_rows = 0;
    if (!has_list(pane))
        return;
    g_autoptr(GPtrArray) notes = lay_out_notes(pane, canvas->width - 1);
    int count = count_rows(pane), chosen = shown_index(pane), y = 0;
    gboolean is_alone = !pane->of_step && !pane->pending->sections->len;
    int room = is_alone ? canvas->height - (int)notes->len - 1 : canvas->height / 3;

    pane->list_rows = MIN(count, MAX(room, 1));
    pane->list_top = CLAMP(chosen - pane->list_rows / 2, 0, count - pane->list_rows);
    for (; y < pane->list_rows; y++) {
        g_autoptr(Styled) line = lay_out_row(row_at(pane, pane->list_top + y), canvas->width);

        canvas_move(canvas, 0, y);
        canvas_put_fitted(canvas, line, canvas->width);
        if (pane->list_top + y == chosen)
            canvas_tint(canvas, (Rect){ 0, y, canvas->width, 1 }, ROLE_SELECTED);
    }
    for (guint i = 0; i < notes->len && y < canvas->height - 1; i++) {
        canvas_move(canvas, 0, y++);
        canvas_put_styled(canvas, notes->pdata[i]);
    }
    draw_rule(pane, canvas, y, count - pane->list_top - pane->list_rows);
    pane->list_height = MIN(y + 1, canvas->height);
}

void commit_list_click(DiffPane *pane, int y)
{
    if (y < pane->list_rows)
        show_row(pane, pane->list_top + y);
}

void commit_list_draw_no_diff(DiffPane *pane, Canvas *canvas)
{
    const cJSON *row = commit_list_shown_row(pane);

    if (!row)
        placeholder_draw(canvas, "No file differs from yours.");
    else if (json_is(row, "state", "same"))
        placeholder_draw(canvas, "Its patch and its message are those of %.7s.",
                         json_string(row, "was", ""));
    else
        placeholder_draw(canvas, json_is(row, "kind", "submodule") ? "There is no diff to show."
                                                                   : "This changes no file.");
}

/* Actions */

gboolean commit_list_has_rows(gpointer self)
{
    return has_list(self) && count_rows(self) > 0;
}

gboolean commit_list_can_reject(gpointer self)
{
    return has_list(self) && (count_rows(self) > 0 || json_get(listing_of(self), "loose_id"));
}

gboolean commit_list_is_open(gpointer self)
{
    return commit_list_shown_row(self) != NULL;
}

gboolean commit_list_is_closed(gpointer self)
{
    return count_rows(self) > 0 && !commit_list_is_open(self);
}

gboolean commit_list_has_message(gpointer self)
{
    return json_get(commit_list_shown_row(self), "message") != NULL;
}

void commit_list_open(gpointer self)
{
    show_row(self, json_is(row_at(self, 1), "kind", "commit") ? 1 : 0);
}

void commit_list_next(gpointer self)
{
    show_row(self, row_of(((DiffPane *)self)->wanted_step) + 1);
}

void commit_list_previous(gpointer self)
{
    show_row(self, row_of(((DiffPane *)self)->wanted_step) - 1);
}

void commit_list_show_message(gpointer self)
{
    const cJSON *row = commit_list_shown_row(self);
    g_autofree char *text = g_strdup_printf("Author: %s\n\n%s", json_string(row, "author", ""),
                                            json_string(row, "message", ""));

    pager_open(((DiffPane *)self)->host->ui, json_string(row, "name", ""), text);
}

static void on_answered(gpointer self, const Event *done)
{
    Ui *ui = ((DiffPane *)self)->host->ui;

    if (json_true(done->json, "ok"))
        ui_flash(ui, ROLE_OK, "%s  %s takes it back.", json_string(done->json, "text", ""),
                 ui_key(ui, "diff.take-back"));
}

static void send_subject(DiffPane *pane)
{
    if (pane->subject.request)
        requests_send_take(pane->host->requests, g_steal_pointer(&pane->subject.request),
                           on_answered, pane);
}

/* FALSE when the key came too soon to be meant for these commits. */
static gboolean begin_answer(DiffPane *pane, const char *type)
{
    if (g_get_monotonic_time() - pane->commits_changed_us < G_TIME_SPAN_SECOND) {
        ui_flash(pane->host->ui, ROLE_WARNING, "The commits have just changed. Look again.");
        return FALSE;
    }
    subject_clear(&pane->subject);
    pane->subject.request = requests_about_shown(pane->host->requests, type);
    return TRUE;
}

static void on_confirmed(gpointer self, guint index)
{
    if (index == 1)
        send_subject(self);
}

void commit_list_take(gpointer self)
{
    DiffPane *pane = self;

    if (!begin_answer(pane, "take_commits"))
        return;
    if (!json_is(pane->evidence, "evidence", "failed")) {
        send_subject(pane);
        return;
    }
    GPtrArray *rows = styled_rows_new();
    g_ptr_array_add(rows, styled_of(ROLE_TEXT, "Go back and look"));
    g_ptr_array_add(rows, styled_of(ROLE_TEXT, "Take the commits all the same"));
    picker_open_take(pane->host->ui, "Your checks fail on this change", rows, on_confirmed, pane);
}

static void on_reason(gpointer self, const char *text)
{
    DiffPane *pane = self;

    if (pane->subject.request && !text_is_blank(text))
        json_set_string(pane->subject.request, "comment", text);
    send_subject(pane);
}

void commit_list_reject(gpointer self)
{
    if (begin_answer(self, "reject_commits"))
        prompt_open(((DiffPane *)self)->host->ui, "Drop the commits, and tell the agent why", "",
                    on_reason, self);
}

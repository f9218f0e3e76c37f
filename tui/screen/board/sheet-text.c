#include "tui/screen/board/sheet-text.h"

#include "core/base/text.h"
#include "core/protocol/commit-rows.h"
#include "core/protocol/figures.h"
#include "tui/panes/proof-summary.h"
#include "tui/screen/ask/ask-text.h"
#include "tui/screen/board/listing.h"

enum {
    LABEL_WIDTH = 10,
    SHORT_TASK_CHARACTERS = 140, /* Above a question, which must stay in sight. */
    NAMED_SESSIONS = 6,
    NAME_CHARACTERS = 60,
    COMMIT_ROWS = 50,
    MAX_ROWS = 5000,
};

static void add_sharers(Styled *out, BoardRoster *roster, const BoardRow *row, Overlap overlap)
{
    const GPtrArray *others = board_roster_sharing(roster, row, overlap);

    for (guint i = 0; i < MIN(others->len, NAMED_SESSIONS); i++) {
        const BoardRow *other = others->pdata[i];
        g_autoptr(GPtrArray) places = g_ptr_array_new_with_free_func(g_free);

        footprint_overlap(row->footprint, other->footprint, places);
        g_autofree char *all = text_join(places, ", "), *list = text_headline(all, NAME_CHARACTERS);
        g_autofree char *task = text_headline(other->task, NAME_CHARACTERS);
        styled_addf(out, overlap == SHARES_LINES ? ROLE_WARNING : ROLE_TEXT, "%s ",
                    overlap == SHARES_LINES ? "the same lines at" : "other lines of");
        styled_add(out, ROLE_PATH, list);
        styled_addf(out, ROLE_MUTED, " with %s: %s\n", other->id, task);
    }
    if (others->len > NAMED_SESSIONS)
        styled_addf(out, ROLE_MUTED, "and likewise with %u more\n", others->len - NAMED_SESSIONS);
}

Styled *sheet_describe_sharing(BoardRoster *roster, const BoardRow *row)
{
    Styled *text = styled_new();

    add_sharers(text, roster, row, SHARES_LINES);
    add_sharers(text, roster, row, SHARES_FILES);
    return text;
}

typedef struct {
    int width;
    GPtrArray *rows;
} SheetText;

static void add_field(const SheetText *page, const char *label, const Styled *value)
{
    g_autoptr(Styled) first = styled_new(), rest = styled_new();

    styled_addf(first, ROLE_MUTED, "%-*s", LABEL_WIDTH, label);
    styled_addf(rest, ROLE_MUTED, "%-*s", LABEL_WIDTH, "");
    if (value->text->len)
        styled_wrap(value, page->width, first, rest, page->rows);
}

static void add_text(const SheetText *page, const char *label, Role role, const char *text)
{
    g_autoptr(Styled) value = styled_of(role, text);

    add_field(page, label, value);
}

static void add_gap(const SheetText *page)
{
    g_ptr_array_add(page->rows, styled_new());
}

/* In the words of the workstation's own box, which reads them from a session's events. */
static void add_gate(const SheetText *page, Ui *ui, const BoardRow *row)
{
    AppParts parts = { .ui = ui, .status = status_new() };
    g_autoptr(cJSON) change = json_typed("change");

    json_set_number(change, "files", row->change->files->len);
    json_set_string(change, "evidence", evidence_verdict_name(row->verdict));
    json_set_copy(change, "commits", row->commits);
    status_fold(parts.status, change, 0);
    if (row->review)
        status_fold(parts.status, row->review, 0);
    g_ptr_array_extend_and_steal(page->rows, ask_body(&parts, row->gate, -1, page->width));
    status_free(parts.status);
}

static void add_facts(const SheetText *page, const BoardRow *row, const Styled *sharing)
{
    g_autoptr(Styled) state = styled_new(), proof = styled_new(), where = styled_new();
    g_autoptr(Styled) size = styled_new();
    g_autofree char *commits =
        board_row_has_commits(row) ? commit_rows_text(row->commits, COMMIT_ROWS) : NULL;

    board_add_state(state, row);
    styled_addf(state, ROLE_TEXT, "%s%s", *row->detail ? ": " : "", row->detail);
    if (!row->gate)
        add_field(page, "State", state);
    add_text(page, "Server", ROLE_FAILED,
             row->is_silent ? "does not answer: it is suspended or hangs" : NULL);
    add_text(page, "Serves", ROLE_PATH, row->address);
    if (row->proof)
        proof_summary_add(proof, row->proof, FALSE);
    add_field(page, "Proof", proof);
    board_add_size(size, row);
    add_field(page, "Pending", size);
    add_field(page, "Shares", sharing);
    add_text(page, "Commits", ROLE_TEXT, commits);
    styled_addf(where, ROLE_TEXT, "%s in %s%s%s, %" G_GINT64_FORMAT " step%s, %s", row->id,
                row->project, row->branch ? " on " : "", row->branch ? row->branch : "", row->step,
                row->step == 1 ? "" : "s",
                row->cost < 0 ? "cost unknown" : figure_cost(row->cost).text);
    add_field(page, "Session", where);
    if (row->answer)
        add_text(page, "It said", ROLE_TEXT, row->answer);
    else
        add_text(page, "Lately", ROLE_TEXT, row->recent);
}

static void add_hunk(const SheetText *page, const ChangeHunk *hunk)
{
    g_autoptr(Styled) place = styled_new(), rest = styled_of(ROLE_TEXT, "  ");

    styled_addf(place, ROLE_HUNK, "@@ line %d", MAX(hunk->new_start, 1));
    g_ptr_array_add(page->rows, g_steal_pointer(&place));
    for (guint i = 0; i < hunk->lines->len && page->rows->len < MAX_ROWS; i++) {
        const ChangeLine *line = &g_array_index(hunk->lines, ChangeLine, i);
        Role role = line->origin == '+'   ? ROLE_ADDED
                    : line->origin == '-' ? ROLE_REMOVED
                                          : ROLE_MUTED;
        g_autoptr(Styled) sign = styled_new(), text = styled_new();

        styled_addf(sign, role, "%c ", line->origin);
        styled_add_bytes(text, role, line->text, line->length);
        styled_wrap(text, page->width, sign, rest, page->rows);
    }
}

static void add_file(const SheetText *page, const ChangeFile *file)
{
    static const char *const statuses[] = { [FILE_ADDED] = "  new",
                                            [FILE_MODIFIED] = "",
                                            [FILE_DELETED] = "  deleted",
                                            [FILE_RENAMED] = "  renamed from " };
    g_autoptr(Styled) title = styled_of(ROLE_PATH, file->path);

    styled_addf(title, ROLE_MUTED, "%s%s", statuses[file->status],
                file->status == FILE_RENAMED ? file->old_path : "");
    if (file->old_mode && file->new_mode && file->old_mode != file->new_mode)
        styled_addf(title, ROLE_MUTED, "  mode %o to %o", file->old_mode, file->new_mode);
    styled_add(title, ROLE_MUTED, file->binary ? "  binary" : NULL);
    styled_add(title, ROLE_MUTED, change_is_too_large(file) ? "  too large to show" : NULL);
    styled_add(title, ROLE_FAILED, file->conflict ? "  conflict" : NULL);
    styled_add(title, ROLE_WARNING, file->reverts_user ? "  reverts your work" : NULL);
    styled_add(title, ROLE_WARNING, file->touches_tests ? "  tests" : NULL);
    add_gap(page);
    styled_wrap(title, page->width, NULL, NULL, page->rows);
    for (guint i = 0; i < file->hunks->len && page->rows->len < MAX_ROWS; i++)
        add_hunk(page, file->hunks->pdata[i]);
}

static gboolean reverts_user(const ChangeFile *file)
{
    return file->reverts_user;
}

/* Names the files for which `applies` holds. It stands above the patch, which a person may not
 * scroll through. */
static void add_warning(const SheetText *page, const Change *change, const char *label,
                        const char *opening, gboolean (*applies)(const ChangeFile *))
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();

    for (guint i = 0; i < change->files->len; i++)
        if (applies(change->files->pdata[i]))
            g_ptr_array_add(paths, ((const ChangeFile *)change->files->pdata[i])->path);
    g_autofree char *all = text_join(paths, ", "), *list = text_headline(all, NAME_CHARACTERS);
    g_autofree char *text = g_strconcat(opening, list, NULL);
    add_text(page, label, ROLE_WARNING, paths->len ? text : NULL);
}

void sheet_render(Ui *ui, const BoardRow *row, const char *opening, const Styled *sharing,
                  int width, GPtrArray *rows)
{
    SheetText page = { width, rows };
    g_autofree char *task = opening || row->gate ? text_headline(row->task, SHORT_TASK_CHARACTERS)
                                                 : g_strdup(row->task);
    g_autoptr(Styled) question = styled_of(ROLE_WAITING, opening);

    g_autofree char *named =
        row->name && !row->is_task ? g_strconcat(row->name, ": ", task, NULL) : NULL;
    g_autofree char *first =
        row->first_task ? text_headline(row->first_task, SHORT_TASK_CHARACTERS) : NULL;
    add_text(&page, "At first", ROLE_TEXT, first);
    add_text(&page, "Task", ROLE_STRONG, named ? named : task);
    if (opening || row->gate) {
        add_gap(&page);
        if (opening)
            styled_wrap(question, width, NULL, NULL, rows);
        else
            add_gate(&page, ui, row);
        add_gap(&page);
    }
    add_warning(&page, row->change, "Reverts", "your own uncommitted work in ", reverts_user);
    add_warning(&page, row->change, "Adds", "conflict markers to ", change_adds_markers);
    add_facts(&page, row, sharing);
    for (guint i = 0; i < row->change->files->len && rows->len < MAX_ROWS; i++)
        add_file(&page, row->change->files->pdata[i]);
    if (rows->len >= MAX_ROWS)
        g_ptr_array_add(rows,
                        styled_of(ROLE_WARNING, "There is more. Open the session to read it."));
}

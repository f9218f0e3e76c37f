#include "tui/screen/board/listing.h"

#include "core/base/text.h"
#include "core/protocol/figures.h"
#include "tui/panes/proof-summary.h"

enum {
    ENTRY_LINES = 2,
    TEXT_COLUMN = 17, /* After the mark of the selection, and the longest state. */
    COST_WIDTH = 8,
    GAP = 2,
    TASK_CHARACTERS = 300,
    FIRST_TASK_CHARACTERS = 26, /* Which leaves room for the latest at 80 columns. */
    BRANCH_CHARACTERS = 24,
};

static const char *const headings[] = {
    [URGENCY_GATE] = "Needs you",  [URGENCY_DECISION] = "Needs you",
    [URGENCY_WORKING] = "Working", [URGENCY_LEFT] = "Left pending days ago",
    [URGENCY_DONE] = "Done",
};

static const BoardEntry *entry_at(const GArray *entries, guint index)
{
    return &g_array_index(entries, BoardEntry, index);
}

static gboolean opens_section(const GArray *entries, guint index)
{
    return !index || !g_str_equal(headings[entry_at(entries, index)->section],
                                  headings[entry_at(entries, index - 1)->section]);
}

/* The first line of an entry, below any heading. One past the last entry gives the total. */
static int line_of(const GArray *entries, guint index)
{
    int line = (int)index * ENTRY_LINES;

    for (guint i = 0; i <= index && i < entries->len; i++)
        line += opens_section(entries, i);
    return line;
}

int board_listing_entry_at(const BoardRoster *roster, const BoardScroll *scroll, int y)
{
    const GArray *entries = board_roster_entries(roster);
    int line = -scroll->top;

    for (guint i = 0; i < entries->len; i++, line += ENTRY_LINES) {
        line += opens_section(entries, i);
        if (y >= line && y < line + ENTRY_LINES)
            return (int)i;
    }
    return -1;
}

void board_add_state(Styled *out, const BoardRow *row)
{
    styled_addf(out, role_for_status(row->state), "%s %s", glyph_for_status(row->state),
                label_for_status(row->state));
}

void board_add_size(Styled *out, const BoardRow *row)
{
    guint files = row->change->files->len;

    if (!files)
        return;
    styled_addf(out, ROLE_MUTED, "%u file%s%s", files, files == 1 ? "" : "s",
                row->change->added || row->change->removed ? " " : "");
    styled_add_counts(out, row->change->added, row->change->removed);
}

static void add_time(Styled *out, gint64 ms)
{
    g_autoptr(GDateTime) then = g_date_time_new_from_unix_local(ms / 1000);
    g_autofree char *text = then ? g_date_time_format(then, "%F %R") : NULL;

    styled_add(out, ROLE_MUTED, text);
}

/* `right` is cut only where `left` would have less than a third. */
static void draw_line(Canvas *canvas, int y, const Styled *left, const Styled *right)
{
    int room = canvas->width - TEXT_COLUMN;
    int right_width = MIN(styled_width(right), MAX(room * 2 / 3, 0));

    canvas_move(canvas, TEXT_COLUMN, y);
    canvas_put_fitted(canvas, left, MAX(room - (right_width ? right_width + GAP : 0), 0));
    canvas_move(canvas, canvas->width - right_width, y);
    canvas_put_fitted(canvas, right, right_width);
}

static void draw_first_line(Canvas *canvas, int y, const BoardEntry *entry, gboolean has_costs)
{
    const BoardRow *row = entry->row;
    g_autoptr(Styled) state = styled_new(), left = styled_new(), right = styled_new();
    g_autofree char *task = text_headline(row->task, TASK_CHARACTERS);
    g_autofree char *first =
        row->first_task ? text_headline(row->first_task, FIRST_TASK_CHARACTERS) : NULL;

    board_add_state(state, row);
    canvas_move(canvas, GAP, y);
    canvas_put_styled(canvas, state);
    if (entry->depth)
        styled_addf(left, ROLE_WORKER, "%*s└ ", (int)(entry->depth - 1) * GAP, "");
    if (row->name)
        styled_addf(left, ROLE_WORKER, "%s%s: ", row->name, entry->is_best ? ", the best" : "");
    if (first)
        styled_addf(left, ROLE_TEXT, "%s → ", first);
    styled_add(left, entry->depth || row->urgency == URGENCY_DONE ? ROLE_TEXT : ROLE_STRONG, task);
    board_add_size(right, row);
    if (has_costs)
        styled_addf(right, ROLE_TEXT, "%*s", COST_WIDTH,
                    row->cost < 0 ? "" : figure_cost(row->cost).text);
    draw_line(canvas, y, left, right);
}

static void add_clash(Styled *out, BoardRoster *roster, const BoardRow *row)
{
    const GPtrArray *others = board_roster_sharing(roster, row, SHARES_LINES);

    if (others->len == 1)
        styled_addf(out, ROLE_WARNING, "⚠ same lines: %s",
                    ((const BoardRow *)others->pdata[0])->id);
    else if (others->len)
        styled_addf(out, ROLE_WARNING, "⚠ same lines: %u others", others->len);
}

static void draw_second_line(Canvas *canvas, int y, BoardRoster *roster, const BoardRow *row,
                             const BoardLook *look)
{
    g_autoptr(Styled) left = styled_new(), right = styled_new();
    g_autofree char *branch = text_headline(row->branch ? row->branch : "", BRANCH_CHARACTERS);
    gboolean is_own = g_str_equal(row->id, look->own_session);

    canvas_move(canvas, 2 * GAP, y);
    canvas_put(canvas, is_own ? ROLE_ACCENT : ROLE_MUTED, is_own ? "this one" : row->id);
    if (look->names_project)
        styled_addf(left, ROLE_PATH, "%s%s", row->project, *branch ? " " : "");
    styled_add(left, ROLE_MUTED, branch);
    if (row->address) {
        styled_add(left, ROLE_MUTED, left->text->len ? " · " : NULL);
        styled_add(left, ROLE_PATH, row->address);
    }
    /* In any other state the line is for what holds the change up. The sheet has the proof. */
    if (row->proof && g_str_equal(row->state, "verified")) {
        styled_add(left, ROLE_MUTED, left->text->len ? " · " : NULL);
        proof_summary_add(left, row->proof, canvas->width < 120);
    }
    styled_add(left, ROLE_MUTED, left->text->len && *row->detail ? " · " : NULL);
    styled_add(left,
               row->gate                      ? ROLE_WAITING
               : row->urgency == URGENCY_DONE ? ROLE_MUTED
                                              : ROLE_TEXT,
               row->detail);
    if (row->is_silent || errands_meet_silence(look->errands, row->root, row->id))
        styled_add(right, ROLE_FAILED, "✗ its server does not answer");
    else
        add_clash(right, roster, row);
    if (!right->text->len && row->urgency >= URGENCY_LEFT)
        add_time(right, row->worked_ms);
    draw_line(canvas, y, left, right);
}

static gboolean has_costs(const GArray *entries)
{
    for (guint i = 0; i < entries->len; i++)
        if (entry_at(entries, i)->row->cost >= 0)
            return TRUE;
    return FALSE;
}

static void scroll_to_selection(const GArray *entries, guint selected, BoardScroll *scroll)
{
    int line = line_of(entries, selected);

    scroll->total = line_of(entries, entries->len);
    scroll->top = MAX(scroll->top, line + ENTRY_LINES - scroll->height);
    scroll->top =
        MIN(scroll->top, line - (scroll->height > ENTRY_LINES && opens_section(entries, selected)));
    scroll->top = MAX(MIN(scroll->top, scroll->total - scroll->height), 0);
}

void board_listing_draw(BoardRoster *roster, const BoardLook *look, BoardScroll *scroll,
                        Canvas *canvas)
{
    const GArray *entries = board_roster_entries(roster);
    guint selected = (guint)board_roster_selected_index(roster);
    gboolean costs = has_costs(entries);

    scroll->height = canvas->height;
    scroll_to_selection(entries, selected, scroll);
    for (int i = 0, y = -scroll->top; i < (int)entries->len && y < canvas->height;
         i++, y += ENTRY_LINES) {
        const BoardEntry *entry = entry_at(entries, i);

        if (opens_section(entries, i)) {
            canvas_move(canvas, 0, y++);
            canvas_put(canvas, entry->section < URGENCY_WORKING ? ROLE_WAITING : ROLE_HEADING,
                       headings[entry->section]);
        }
        if (y + ENTRY_LINES <= 0)
            continue;
        draw_first_line(canvas, y, entry, costs);
        draw_second_line(canvas, y + 1, roster, entry->row, look);
        if (i == (int)selected) {
            canvas_move(canvas, 0, y);
            canvas_put(canvas, ROLE_ACCENT, "›");
            canvas_tint(canvas, (Rect){ 0, y, canvas->width, ENTRY_LINES }, ROLE_SELECTED);
        }
    }
    for (int y = 0; y < canvas->height; y++)
        canvas_mark(canvas, y, look->needle);
}

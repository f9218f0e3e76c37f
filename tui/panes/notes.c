#include "tui/panes/notes.h"

#include "core/base/text.h"
#include "tui/panes/printout.h"
#include "tui/widgets/markdown.h"
#include "tui/widgets/picker.h"
#include "tui/widgets/placeholder.h"
#include "tui/widgets/prompt.h"
#include "tui/widgets/scroller.h"

/* A fact's line is "- #NUMBER [STATUS, pinned] TEXT (SOURCE)". */
#define FACT_START "- #"
#define PROSE_WIDTH 110

static const struct {
    const char *what, *name;
} tabs[] = { { "plan", "PLAN" }, { "state", "STATE" }, { "handoff", "HANDOFF" } };

#define TAB_COUNT ((int)G_N_ELEMENTS(tabs))

typedef struct {
    const Host *host;
    Printout *printouts[TAB_COUNT];
    Scroller *scrollers[TAB_COUNT];
    int tab;
    int fact; /* The one that an open prompt is about. */
} NotesPane;

typedef struct {
    int number; /* 0 for a part that is no fact. */
    char status[16];
    gboolean pinned;
    const char *text, *source; /* The text runs up to the source. */
} Fact;

/* The bracket that the last one closes. */
static const char *find_source(const char *text)
{
    const char *end = text + strlen(text);
    int depth = 0;

    for (const char *at = end; at-- > text;) {
        depth += (*at == ')') - (*at == '(');
        if (*at == '(' && depth == 0)
            return at;
    }
    return end;
}

static Fact read_fact(const char *part)
{
    Fact fact = { 0 };
    char *rest = NULL;

    if (!g_str_has_prefix(part, FACT_START))
        return fact;
    gint64 number = g_ascii_strtoll(part + strlen(FACT_START), &rest, 10);
    const char *close = strstr(rest, "] ");
    if (!g_str_has_prefix(rest, " [") || !close)
        return fact;
    fact.number = (int)number;
    g_strlcpy(fact.status, rest + 2, MIN(strcspn(rest + 2, ",]") + 1, sizeof fact.status));
    fact.pinned = g_strstr_len(rest, close - rest, "pinned") != NULL;
    fact.text = close + 2;
    fact.source = find_source(fact.text);
    return fact;
}

static gboolean starts_part(const char *line, const char *previous_line)
{
    return g_str_has_prefix(line, FACT_START) || g_str_has_prefix(previous_line, FACT_START);
}

static guint count_parts(gpointer printout)
{
    return ((Printout *)printout)->parts->len;
}

static void lay_out_fact(const Fact *fact, int width, Layout *layout)
{
    Role role = role_for_status(fact->status);
    g_autoptr(Styled) first = styled_new();
    g_autoptr(Styled) rest = styled_of(ROLE_TEXT, "   ");
    g_autoptr(Styled) text = styled_new();

    styled_addf(first, role, " %s ", glyph_for_status(fact->status));
    styled_add_bytes(text, g_str_equal(fact->status, "stale") ? ROLE_MUTED : ROLE_TEXT, fact->text,
                     fact->source - fact->text);
    styled_addf(text, role, "\n%s", fact->status);
    styled_add(text, ROLE_ACCENT, fact->pinned ? ", pinned" : NULL);
    styled_addf(text, ROLE_MUTED, " #%d %s", fact->number, fact->source);
    styled_wrap(text, width, first, rest, layout->rows);
}

static void lay_out_part(gpointer printout, guint item, Layout *layout)
{
    const GPtrArray *parts = ((Printout *)printout)->parts;
    Fact fact = read_fact(parts->pdata[item]);
    int width = MIN(layout->width - 1, PROSE_WIDTH);
    g_autoptr(GPtrArray) rows = styled_rows_new();

    if (item > 0 && !(fact.number && read_fact(parts->pdata[item - 1]).number))
        layout_add_row(layout);
    if (fact.number) {
        lay_out_fact(&fact, width, layout);
        return;
    }
    markdown_render(parts->pdata[item], MAX(width - 1, 1), rows);
    for (guint i = 0; i < rows->len; i++) {
        const Styled *text = rows->pdata[i];
        Styled *row = layout_add_row(layout);

        styled_add(row, ROLE_TEXT, text->text->len ? " " : NULL);
        styled_add_styled(row, text);
    }
}

static const ScrollerOps scroller_ops = { .count = count_parts, .lay_out = lay_out_part };

static Printout *printout_of(const NotesPane *pane)
{
    return pane->printouts[pane->tab];
}

static Scroller *scroller_of(const NotesPane *pane)
{
    return pane->scrollers[pane->tab];
}

/* Actions */

static Fact current_fact(NotesPane *pane)
{
    int item = scroller_current(scroller_of(pane));

    return read_fact(item < 0 ? "" : printout_of(pane)->parts->pdata[item]);
}

static gboolean on_fact(gpointer self)
{
    return current_fact(self).number > 0;
}

static gboolean has_text(gpointer self)
{
    return printout_of(self)->text != NULL;
}

static gboolean on_plan(gpointer self)
{
    return ((NotesPane *)self)->tab == 0;
}

static void on_fact_edited(gpointer self, const Event *done)
{
    NotesPane *pane = self;

    for (int i = 0; i < TAB_COUNT; i++)
        pane->printouts[i]->outdated = TRUE;
    if (json_true(done->json, "ok"))
        ui_flash(pane->host->ui, ROLE_OK, "%s", json_string(done->json, "text", ""));
}

static void edit_fact(NotesPane *pane, int number, const char *action, const char *text)
{
    cJSON *request = json_typed("fact");

    json_set_number(request, "number", number);
    json_set_string(request, "action", action);
    json_set_string(request, "text", text);
    requests_send_take(pane->host->requests, request, on_fact_edited, pane);
}

static void pin(gpointer self)
{
    Fact fact = current_fact(self);

    edit_fact(self, fact.number, fact.pinned ? "unpin" : "pin", NULL);
}

static void on_drop_chosen(gpointer self, guint index)
{
    if (index == 0)
        edit_fact(self, ((NotesPane *)self)->fact, "drop", NULL);
}

/* Nothing brings a dropped fact back, so it asks. */
static void drop(gpointer self)
{
    NotesPane *pane = self;
    GPtrArray *rows = styled_rows_new();

    pane->fact = current_fact(pane).number;
    g_autofree char *title = g_strdup_printf("Drop fact #%d for good?", pane->fact);
    g_ptr_array_add(rows, styled_of(ROLE_TEXT, "Drop it"));
    g_ptr_array_add(rows, styled_of(ROLE_TEXT, "Keep it"));
    picker_open_take(pane->host->ui, title, rows, on_drop_chosen, pane);
}

static void on_corrected(gpointer self, const char *text)
{
    if (!text_is_blank(text))
        edit_fact(self, ((NotesPane *)self)->fact, "correct", text);
}

static void correct(gpointer self)
{
    NotesPane *pane = self;
    Fact fact = current_fact(pane);
    g_autofree char *text = g_strndup(fact.text, fact.source - fact.text);

    pane->fact = fact.number;
    prompt_open(pane->host->ui, "Correct the fact", text ? g_strchomp(text) : "", on_corrected,
                pane);
}

static void next_tab(gpointer self)
{
    ((NotesPane *)self)->tab = (((NotesPane *)self)->tab + 1) % TAB_COUNT;
}

static void previous_tab(gpointer self)
{
    ((NotesPane *)self)->tab = (((NotesPane *)self)->tab + TAB_COUNT - 1) % TAB_COUNT;
}

static void edit_plan(gpointer self)
{
    host_command(((NotesPane *)self)->host, "/plan edit");
}

static void copy(gpointer self)
{
    ui_copy(((NotesPane *)self)->host->ui, printout_of(self)->text);
}

static const Action actions[] = {
    { "next", "Right l ]", "next note", "The next of the three notes", next_tab, NULL },
    { "previous", "Left h [", NULL, "The previous note", previous_tab, NULL },
    { "correct", "c", "correct", "Correct this fact", correct, on_fact },
    { "pin", "p", "pin", "Pin this fact, or unpin it", pin, on_fact },
    { "drop", "d", "drop", "Drop this fact", drop, on_fact },
    { "edit-plan", "e", "edit plan", "Edit the plan in your editor", edit_plan, on_plan },
    { "copy", "y", "copy", "Copy this note as Markdown", copy, has_text },
    { 0 },
};

void notes_open(Panes *panes, const char *what)
{
    NotesPane *pane = panes_state(panes, PANE_NOTES);

    for (int i = 0; i < TAB_COUNT; i++)
        if (g_str_equal(what, tabs[i].what))
            pane->tab = i;
    panes_focus(panes, PANE_NOTES);
}

/* The pane */

static void notes_on_event(gpointer self, const Event *event)
{
    for (int i = 0; i < TAB_COUNT; i++)
        printout_on_event(((NotesPane *)self)->printouts[i], event);
}

static int tab_width(int tab)
{
    return (int)strlen(tabs[tab].name) + 4;
}

static void notes_draw(gpointer self, Canvas *canvas, gboolean focused)
{
    NotesPane *pane = self;
    Canvas page = canvas_part(canvas, (Rect){ 0, 1, canvas->width, canvas->height - 1 });

    canvas_tint(canvas, (Rect){ 0, 0, canvas->width, 1 }, ROLE_BAR);
    for (int i = 0; i < TAB_COUNT; i++) {
        if (i == pane->tab)
            canvas_printf(canvas, ROLE_TITLE_FOCUS, " [%s] ", tabs[i].name);
        else
            canvas_printf(canvas, ROLE_MUTED, "  %s  ", tabs[i].name);
    }
    if (printout_update(printout_of(pane)))
        scroller_forget_all(scroller_of(pane));
    if (!scroller_draw(scroller_of(pane), &page, focused))
        placeholder_draw(&page, "belay writes these notes from its journal, so that anyone can "
                                "take the work over. This one shows once the agent has a moment.");
}

static Extent notes_extent(gpointer self)
{
    return scroller_extent(scroller_of(self));
}

static void notes_move(gpointer self, Move move)
{
    scroller_move(scroller_of(self), move);
}

static void notes_click(gpointer self, int x, int y)
{
    NotesPane *pane = self;

    for (int i = 0; y == 0 && i < TAB_COUNT && x >= 0; x -= tab_width(i++))
        pane->tab = i;
    scroller_click(scroller_of(pane), y - 1);
}

static gboolean notes_find(gpointer self, const char *text, int direction)
{
    return scroller_find(scroller_of(self), text, direction);
}

static gpointer notes_create(const Host *host)
{
    NotesPane *pane = g_new0(NotesPane, 1);

    pane->host = host;
    for (int i = 0; i < TAB_COUNT; i++) {
        pane->printouts[i] = printout_new(host, tabs[i].what, starts_part);
        pane->scrollers[i] = scroller_new(&scroller_ops, pane->printouts[i]);
    }
    return pane;
}

static void notes_destroy(gpointer self)
{
    NotesPane *pane = self;

    for (int i = 0; i < TAB_COUNT; i++) {
        scroller_free(pane->scrollers[i]);
        printout_free(pane->printouts[i]);
    }
    g_free(pane);
}

const PaneOps notes_pane = {
    .view = { .name = "notes",
              .title = "Notes",
              .actions = actions,
              .destroy = notes_destroy,
              .draw = notes_draw,
              .extent = notes_extent,
              .move = notes_move,
              .click = notes_click,
              .find = notes_find },
    .create = notes_create,
    .on_event = notes_on_event,
    .risky =
        (const KeyCare[]){
            { .action = "drop" }, { .action = "pin" }, { .action = "edit-plan" }, { 0 } },
};

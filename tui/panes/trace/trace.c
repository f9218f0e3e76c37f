#include "tui/panes/trace/trace.h"

#include "core/plan/card.h"
#include "tui/panes/diff/diff.h"
#include "tui/panes/output.h"
#include "tui/panes/rewind.h"
#include "tui/panes/trace/rows.h"
#include "tui/widgets/pager.h"
#include "tui/widgets/picker.h"
#include "tui/widgets/placeholder.h"
#include "tui/widgets/prompt.h"

typedef struct {
    const char *name;
    gboolean (*keeps)(const TraceEntry *entry);
} Filter;

typedef struct TracePane TracePane;
typedef void (*UseOutput)(TracePane *pane, guint index, const char *text);

/* A whole output that the agent has been asked for. */
typedef struct {
    guint index;
    UseOutput use;
} Fetch;

struct TracePane {
    const Host *host;
    Scroller *scroller;
    Entries *entries;
    const Filter *filter; /* NULL for none. */
    const char *worker;   /* Only this one's entries; NULL for all. */
    GPtrArray *workers;
    GQueue fetches;
    gboolean expanded, focused;
    int found;          /* The entry that the search opened; or -1. */
    gint64 rewind_step; /* While the person chooses what to rewind, or how many tries. */
};

/* Filters */

static gboolean is_trouble(const TraceEntry *entry)
{
    return entry_has_status(entry, "failed") || entry_has_status(entry, "error") ||
           entry_has_status(entry, "warning");
}

static gboolean is_change(const TraceEntry *entry)
{
    return entry->changed != NULL;
}

static gboolean is_command(const TraceEntry *entry)
{
    return entry->kind == ENTRY_CHECK || g_strcmp0(entry->label, "run_command") == 0;
}

static gboolean is_verdict(const TraceEntry *entry)
{
    return entry->kind == ENTRY_GATE || entry->kind == ENTRY_CHECK || entry->kind == ENTRY_END;
}

static gboolean is_talk(const TraceEntry *entry)
{
    return entry->kind == ENTRY_USER || entry->kind == ENTRY_REPLY;
}

static const Filter filters[] = {
    { "failures and retries", is_trouble },
    { "changes to files", is_change },
    { "commands", is_command },
    { "gates and checks", is_verdict },
    { "conversation", is_talk },
};

/* The scroller */

static guint count_entries(gpointer self)
{
    return entries_count(((TracePane *)self)->entries);
}

static gboolean shows_entry(gpointer self, guint index)
{
    const TracePane *pane = self;
    const TraceEntry *entry = entries_at(pane->entries, index);

    if (entry->kind == ENTRY_NOTE && !pane->expanded)
        return FALSE;
    return entry->kind != ENTRY_VOID && (!pane->filter || pane->filter->keeps(entry)) &&
           (!pane->worker || entry->worker == pane->worker);
}

static gboolean is_open(const TracePane *pane, guint index)
{
    return entries_at(pane->entries, index)->open != (pane->expanded != FALSE) ||
           pane->found == (int)index;
}

static void lay_out_entry(gpointer self, guint index, Layout *layout)
{
    TracePane *pane = self;

    entry_lay_out(pane->entries, index, is_open(pane, index), layout);
}

static void forget_entry(gpointer self, guint index)
{
    scroller_forget(((TracePane *)self)->scroller, index);
}

static void set_found(TracePane *pane, int index)
{
    forget_entry(pane, pane->found);
    forget_entry(pane, index);
    pane->found = index;
}

static gboolean holds(const char *text, const char *needle)
{
    return text && strcasestr(text, needle);
}

static gboolean entry_holds(gpointer self, guint index, const char *needle)
{
    TracePane *pane = self;
    const TraceEntry *entry = entries_at(pane->entries, index);

    if (!shows_entry(pane, index))
        return FALSE;
    gboolean outside = holds(entry->subject, needle) || holds(entry->summary, needle) ||
                       holds(entry->label, needle);
    gboolean inside = holds(entry->body, needle) || (!outside && holds(entry->input, needle));
    if (inside || outside)
        set_found(pane, inside ? (int)index : -1);
    return inside || outside;
}

static const ScrollerOps scroller_ops = {
    .count = count_entries,
    .shows = shows_entry,
    .lay_out = lay_out_entry,
    .holds = entry_holds,
};

static TraceEntry *current_entry(TracePane *pane)
{
    int index = scroller_current(pane->scroller);

    return index < 0 ? NULL : entries_at(pane->entries, index);
}

/* Whole outputs */

static void on_fetched(gpointer self, const Event *done)
{
    TracePane *pane = self;
    g_autofree Fetch *fetch = g_queue_pop_head(&pane->fetches);

    if (json_true(done->json, "ok"))
        fetch->use(pane, fetch->index, json_string(done->json, "text", ""));
}

static void use_whole_output(TracePane *pane, guint index, UseOutput use)
{
    const TraceEntry *entry = entries_at(pane->entries, index);
    const char *text = entry->body ? entry->body : entry->subject;

    if (!entry->ref) {
        use(pane, index, text ? text : "");
        return;
    }
    cJSON *request = json_typed("output");
    json_set_string(request, "ref", entry->ref);
    g_queue_push_tail(&pane->fetches, g_memdup2(&(Fetch){ index, use }, sizeof(Fetch)));
    requests_send_take(pane->host->requests, request, on_fetched, pane);
}

static void show_inline(TracePane *pane, guint index, const char *text)
{
    entries_set_output(pane->entries, index, text);
}

static void show_in_pager(TracePane *pane, guint index, const char *text)
{
    const TraceEntry *entry = entries_at(pane->entries, index);
    g_autofree char *plain = output_plain(text);

    pager_open(pane->host->ui, entry->subject ? entry->subject : entry->label, plain);
}

static void copy_text(TracePane *pane, guint index G_GNUC_UNUSED, const char *text)
{
    ui_copy(pane->host->ui, text);
}

/* Actions */

static gboolean on_entry(gpointer self)
{
    return current_entry(self) != NULL;
}

static gboolean can_open(gpointer self)
{
    return on_entry(self) && entry_can_open(current_entry(self));
}

static gboolean has_entries(gpointer self)
{
    return count_entries(self) > 0;
}

static gboolean in_step(gpointer self)
{
    return on_entry(self) && current_entry(self)->in_step;
}

static gboolean on_call(gpointer self)
{
    return on_entry(self) && current_entry(self)->kind == ENTRY_CALL;
}

static void toggle(gpointer self)
{
    TracePane *pane = self;
    int index = scroller_current(pane->scroller);
    TraceEntry *entry = entries_at(pane->entries, index);
    gboolean opens = !is_open(pane, index);

    set_found(pane, -1);
    entry->open = opens != (pane->expanded != FALSE);
    forget_entry(pane, index);
    scroller_reveal(pane->scroller, index, index);
    /* Closing the newest entry, or watching it run, is no reason to stop following. */
    pane->scroller->following =
        (guint)index + 1 == count_entries(pane) && (!opens || entry_has_status(entry, "running"));
    if (opens && entry->ref)
        use_whole_output(pane, index, show_inline);
}

static void page(gpointer self)
{
    use_whole_output(self, scroller_current(((TracePane *)self)->scroller), show_in_pager);
}

static void copy(gpointer self)
{
    use_whole_output(self, scroller_current(((TracePane *)self)->scroller), copy_text);
}

static void copy_input(gpointer self)
{
    const TraceEntry *entry = current_entry(self);
    g_autoptr(cJSON) input = entry->input ? json_parse(entry->input, -1, NULL) : NULL;

    ui_copy(((TracePane *)self)->host->ui,
            json_string(input, "command", entry->input ? entry->input : entry->subject));
}

static void show_diff(gpointer self)
{
    diff_open_step(((TracePane *)self)->host->panes, current_entry(self)->step);
}

static void on_rewind_chosen(gpointer self, guint index)
{
    TracePane *pane = self;
    cJSON *request = rewind_request(pane->host->requests, pane->rewind_step, index);

    requests_send_take(pane->host->requests, request, NULL, NULL);
}

static void rewind_here(gpointer self)
{
    TracePane *pane = self;

    pane->rewind_step = current_entry(pane)->step;
    rewind_ask(pane->host->ui, pane->rewind_step, on_rewind_chosen, pane);
}

static char *title_for_tries(const TracePane *pane)
{
    return pane->rewind_step > 0
               ? g_strdup_printf("Tries from after step %" G_GINT64_FORMAT ": COUNT [MESSAGE]",
                                 pane->rewind_step)
               : g_strdup("Tries from the start: COUNT [MESSAGE]");
}

/* Where options come first, /tries finds the count itself. */
static gboolean check_count(const char *text, GError **error)
{
    const char *start = text + strspn(text, " \t\n");
    g_autofree char *word = g_strndup(start, strcspn(start, " \t\n"));
    int count;

    return g_str_has_prefix(word, "--") || card_read_tries(word, &count, error);
}

static void on_tries_typed(gpointer self, const char *text)
{
    TracePane *pane = self;
    g_autoptr(GError) error = NULL;

    if (!check_count(text, &error)) {
        g_autofree char *title = title_for_tries(pane);

        prompt_edit(pane->host->ui, title, text, on_tries_typed, pane);
        ui_flash(pane->host->ui, ROLE_FAILED, "%s", error->message);
        return;
    }
    g_autofree char *line =
        g_strdup_printf("/tries --step %" G_GINT64_FORMAT " %s", pane->rewind_step, text);

    pane->scroller->following = TRUE;
    host_command(pane->host, line);
}

static void try_from_here(gpointer self)
{
    TracePane *pane = self;

    pane->rewind_step = current_entry(pane)->step;
    g_autofree char *title = title_for_tries(pane);
    prompt_open(pane->host->ui, title, "3", on_tries_typed, pane);
}

static void on_filter_chosen(gpointer self, guint index)
{
    TracePane *pane = self;
    guint count = G_N_ELEMENTS(filters);

    pane->filter = index > 0 && index <= count ? &filters[index - 1] : NULL;
    pane->worker = index > count ? pane->workers->pdata[index - count - 1] : NULL;
}

static void choose_filter(gpointer self)
{
    TracePane *pane = self;
    GPtrArray *rows = styled_rows_new();

    g_ptr_array_add(rows, styled_of(ROLE_TEXT, "everything"));
    for (gsize i = 0; i < G_N_ELEMENTS(filters); i++)
        g_ptr_array_add(rows, styled_of(ROLE_TEXT, filters[i].name));
    for (guint i = 0; i < pane->workers->len; i++)
        g_ptr_array_add(rows, styled_of(ROLE_WORKER, pane->workers->pdata[i]));
    picker_open_take(pane->host->ui, "Show only", rows, on_filter_chosen, pane);
}

static void next_entry(gpointer self)
{
    scroller_skip(((TracePane *)self)->scroller, 1);
}

static void previous_entry(gpointer self)
{
    scroller_skip(((TracePane *)self)->scroller, -1);
}

static const Action actions[] = {
    { "open", "Enter Space", "open", "Open or close this entry", toggle, can_open },
    { "diff", "d", "its diff", "Show what this step changed", show_diff, in_step },
    { "rewind", "r", "rewind", "Take back all that came after this", rewind_here, on_entry },
    { "filter", "f", "filter", "Show only some entries", choose_filter, has_entries },
    { "tries", "t", "tries", "Fork several attempts from just after this", try_from_here,
      on_entry },
    { "copy", "y", "copy", "Copy this entry's source text or output", copy, on_entry },
    { "copy-input", "Y", NULL, "Copy this call's command or arguments", copy_input, on_call },
    { "page", "o", "pager", "Read the whole output in a pager", page, can_open },
    { "next", "J ]", NULL, "Next entry", next_entry, on_entry },
    { "previous", "K [", NULL, "Previous entry", previous_entry, on_entry },
    { 0 },
};

void trace_open_step(Panes *panes, gint64 step)
{
    TracePane *pane = panes_state(panes, PANE_TRACE);

    pane->filter = NULL;
    pane->worker = NULL;
    for (guint i = 0; i < count_entries(pane); i++) {
        if (entries_at(pane->entries, i)->in_step && entries_at(pane->entries, i)->step >= step) {
            scroller_put_cursor(pane->scroller, (ScrollPlace){ i, 0 }, 0);
            scroller_reveal(pane->scroller, i, i);
            break;
        }
    }
    panes_focus(panes, PANE_TRACE);
}

/* The pane */

static void trace_on_event(gpointer self, const Event *event)
{
    TracePane *pane = self;
    const cJSON *json = event->json;

    entries_fold(pane->entries, json);
    if (json_is(json, "type", "user") && !json_true(json, "steering") && !json_get(json, "worker"))
        pane->scroller->following = TRUE;
    if (json_is(json, "type", "worker_start")) {
        gpointer name = (gpointer)g_intern_string(json_string(json, "name", ""));

        if (!g_ptr_array_find(pane->workers, name, NULL))
            g_ptr_array_add(pane->workers, name);
    }
}

static void describe(gpointer self, Styled *left, Styled *right)
{
    TracePane *pane = self;
    int index = pane->focused ? scroller_current(pane->scroller) : -1;
    const StepUsage *usage = index < 0 ? NULL : entries_usage(pane->entries, index);

    if (pane->filter || pane->worker)
        styled_addf(left, ROLE_ACCENT, "only %s", pane->filter ? pane->filter->name : pane->worker);
    if (usage) {
        styled_addf(right, ROLE_MUTED, "step %" G_GINT64_FORMAT ": ",
                    entries_at(pane->entries, index)->step);
        usage_describe(usage, right);
    }
}

static void draw_empty(TracePane *pane, Canvas *canvas)
{
    if (pane->filter || pane->worker)
        placeholder_draw(canvas, "Nothing of that kind. `%s` changes the filter.",
                         ui_key(pane->host->ui, "trace.filter"));
    else
        placeholder_draw(canvas,
                         "**Type a task below, and press Enter.**\n\n"
                         "Each step of the work shows here. belay runs your checks itself, and "
                         "asks before anything is deleted or deployed.\n\n"
                         "`@` attaches a file, `!` runs a command, and `/` lists commands.");
}

static void trace_draw(gpointer self, Canvas *canvas, gboolean focused)
{
    TracePane *pane = self;

    pane->focused = focused;
    if (pane->expanded != pane->host->panes->expanded)
        scroller_forget_all(pane->scroller);
    pane->expanded = pane->host->panes->expanded;
    if (!scroller_draw(pane->scroller, canvas, focused)) {
        draw_empty(pane, canvas);
        return;
    }
    Extent extent = scroller_extent(pane->scroller);
    if (extent.top + canvas->height < extent.total) {
        const char *more = " ↓ more below ";
        Rect corner = { canvas->width - glyphs_width(more, -1), canvas->height - 1, canvas->width,
                        1 };

        canvas_move(canvas, corner.x, corner.y);
        canvas_put(canvas, ROLE_ACCENT, more);
        canvas_tint(canvas, corner, ROLE_BAR);
    }
}

static Extent trace_extent(gpointer self)
{
    return scroller_extent(((TracePane *)self)->scroller);
}

static void trace_move(gpointer self, Move move)
{
    scroller_move(((TracePane *)self)->scroller, move);
}

static void trace_click(gpointer self, int x G_GNUC_UNUSED, int y)
{
    if (scroller_click(((TracePane *)self)->scroller, y) && can_open(self))
        toggle(self);
}

static gboolean trace_find(gpointer self, const char *text, int direction)
{
    return scroller_find(((TracePane *)self)->scroller, text, direction);
}

static gpointer trace_create(const Host *host)
{
    TracePane *pane = g_new0(TracePane, 1);

    pane->host = host;
    pane->scroller = scroller_new(&scroller_ops, pane);
    pane->scroller->tails = pane->scroller->following = TRUE;
    pane->entries = entries_new(forget_entry, pane);
    pane->workers = g_ptr_array_new();
    pane->found = -1;
    return pane;
}

static void trace_destroy(gpointer self)
{
    TracePane *pane = self;

    scroller_free(pane->scroller);
    entries_free(pane->entries);
    g_ptr_array_unref(pane->workers);
    g_queue_clear_full(&pane->fetches, g_free);
    g_free(pane);
}

const PaneOps trace_pane = {
    .view = { .name = "trace",
              .title = "Trace",
              .actions = actions,
              .destroy = trace_destroy,
              .describe = describe,
              .draw = trace_draw,
              .extent = trace_extent,
              .move = trace_move,
              .click = trace_click,
              .find = trace_find },
    .create = trace_create,
    .on_event = trace_on_event,
};

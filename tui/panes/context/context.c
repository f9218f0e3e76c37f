/* The Context pane: the meter, what the last compaction kept, and exactly what the model is sent.
 */
#include "tui/panes/context/context.h"

#include "core/base/text.h"
#include "core/protocol/figures.h"
#include "tui/panes/context/meter.h"
#include "tui/panes/printout.h"
#include "tui/widgets/pager.h"
#include "tui/widgets/placeholder.h"

/* The line that starts each message in the agent's text. */
#define HEADING "── "

enum {
    ITEM_METER,
    ITEM_COMPACTION,
    ITEM_FIRST_MESSAGE,
};

typedef struct {
    const Host *host;
    Scroller *scroller;
    Printout *request;
    cJSON *context, *compaction; /* The last event of each type. */
    guint compactions;
    GHashTable *open; /* Items. */
} ContextPane;

static gboolean starts_message(const char *line, const char *previous_line G_GNUC_UNUSED)
{
    return g_str_has_prefix(line, HEADING);
}

static guint count_items(gpointer self)
{
    return ITEM_FIRST_MESSAGE + ((ContextPane *)self)->request->parts->len;
}

static gboolean shows_item(gpointer self, guint item)
{
    const ContextPane *pane = self;

    return item >= ITEM_FIRST_MESSAGE || (item == ITEM_METER ? pane->context : pane->compaction);
}

/* What the item opens to; NULL for the meter. */
static const char *text_of(const ContextPane *pane, guint item)
{
    if (item >= ITEM_FIRST_MESSAGE)
        return pane->request->parts->pdata[item - ITEM_FIRST_MESSAGE];
    return item == ITEM_COMPACTION ? json_string(pane->compaction, "summary", "") : NULL;
}

static void lay_out_fold(const char *title, const char *body, gboolean open, Layout *layout)
{
    g_autoptr(Styled) left = styled_of(ROLE_MUTED, open ? " ▾ " : " ▸ ");
    g_autoptr(Styled) right = styled_new();
    g_autoptr(Styled) margin = styled_of(ROLE_BORDER, " │  ");
    g_autofree char *start = text_headline(open ? "" : body, MAX(layout->width, 1));
    g_autofree char *size = g_format_size(strlen(body));

    styled_add(left, ROLE_TOOL, title);
    styled_addf(left, ROLE_MUTED, "  %s", start);
    styled_addf(right, ROLE_MUTED, "%s ", *body ? size : "");
    layout_add_line(layout, left, right);
    if (open && *body)
        layout_add_text(layout, margin, ROLE_TEXT, body);
}

static void lay_out_compaction(const ContextPane *pane, gboolean open, Layout *layout)
{
    const char *summary = text_of(pane, ITEM_COMPACTION);
    g_autofree char *heading = g_strdup_printf("What compaction %u kept", pane->compactions);
    g_autofree char *title = g_strdup_printf(
        "%s → %s tokens", figure_tokens(json_int(pane->compaction, "tokens_before", 0)).text,
        figure_tokens(json_int(pane->compaction, "tokens_after", 0)).text);

    layout_add_heading(layout, heading);
    lay_out_fold(title, *summary ? summary : "Every step. Only old output was hidden.", open,
                 layout);
}

static void lay_out_item(gpointer self, guint item, Layout *layout)
{
    ContextPane *pane = self;
    gboolean open = g_hash_table_contains(pane->open, GUINT_TO_POINTER(item));

    if (item == ITEM_METER) {
        meter_lay_out(pane->context, layout);
        return;
    }
    if (item == ITEM_COMPACTION) {
        lay_out_compaction(pane, open, layout);
        return;
    }
    const char *text = text_of(pane, item);
    const char *name = text + (g_str_has_prefix(text, HEADING) ? strlen(HEADING) : 0);
    const char *end = name + strcspn(name, "\n");
    g_autofree char *title = g_strndup(name, end - name);
    if (item == ITEM_FIRST_MESSAGE)
        layout_add_heading(layout, "What the model is sent");
    lay_out_fold(title, *end ? end + 1 : end, open, layout);
}

static gboolean item_holds(gpointer self, guint item, const char *needle)
{
    ContextPane *pane = self;
    const char *text = text_of(pane, item);

    if (!text || !strcasestr(text, needle))
        return FALSE;
    g_hash_table_add(pane->open, GUINT_TO_POINTER(item));
    scroller_forget(pane->scroller, item);
    return TRUE;
}

static const ScrollerOps scroller_ops = {
    .count = count_items,
    .shows = shows_item,
    .lay_out = lay_out_item,
    .holds = item_holds,
};

/* Actions */

static gboolean on_fold(gpointer self)
{
    return scroller_current(((ContextPane *)self)->scroller) > ITEM_METER;
}

static gboolean has_request(gpointer self)
{
    return ((ContextPane *)self)->request->text != NULL;
}

static void toggle(gpointer self)
{
    ContextPane *pane = self;
    guint item = scroller_current(pane->scroller);

    if (!g_hash_table_remove(pane->open, GUINT_TO_POINTER(item)))
        g_hash_table_add(pane->open, GUINT_TO_POINTER(item));
    scroller_forget(pane->scroller, item);
    scroller_reveal(pane->scroller, item, item);
}

static void next_item(gpointer self)
{
    scroller_skip(((ContextPane *)self)->scroller, 1);
}

static void previous_item(gpointer self)
{
    scroller_skip(((ContextPane *)self)->scroller, -1);
}

static void page(gpointer self)
{
    ContextPane *pane = self;

    pager_open(pane->host->ui, "What the model is sent", pane->request->text);
}

static void copy(gpointer self)
{
    ContextPane *pane = self;

    ui_copy(pane->host->ui, text_of(pane, scroller_current(pane->scroller)));
}

static void compact(gpointer self)
{
    host_command(((ContextPane *)self)->host, "/compact");
}

static const Action actions[] = {
    { "open", "Enter Space", "open", "Open or close this message", toggle, on_fold },
    { "next", "J ]", "next", "Next message", next_item, NULL },
    { "previous", "K [", NULL, "Previous message", previous_item, NULL },
    { "page", "o", "read all", "Read the whole request in a pager", page, has_request },
    { "copy", "y", "copy", "Copy this message", copy, on_fold },
    { "compact", "C", "compact", "Compact the context now", compact, has_request },
    { 0 },
};

/* The pane */

static void context_on_event(gpointer self, const Event *event)
{
    ContextPane *pane = self;
    gboolean is_compaction = json_is(event->json, "type", "compaction");
    cJSON **last = is_compaction ? &pane->compaction : &pane->context;

    printout_on_event(pane->request, event);
    if ((!is_compaction && !json_is(event->json, "type", "context")) ||
        json_get(event->json, "worker"))
        return;
    cJSON_Delete(*last);
    *last = cJSON_Duplicate(event->json, TRUE);
    scroller_forget(pane->scroller, is_compaction ? ITEM_COMPACTION : ITEM_METER);
    pane->compactions += is_compaction;
}

static void context_draw(gpointer self, Canvas *canvas, gboolean focused)
{
    ContextPane *pane = self;

    if (printout_update(pane->request))
        scroller_forget_all(pane->scroller);
    if (!scroller_draw(pane->scroller, canvas, focused))
        placeholder_draw(canvas, "Nothing has been sent yet.\n\nThis pane will show what fills the "
                                 "model's window, message by message, and what it costs.");
}

static void context_draw_strip(gpointer self, Canvas *canvas)
{
    meter_draw(((ContextPane *)self)->context, canvas);
}

static Extent context_extent(gpointer self)
{
    return scroller_extent(((ContextPane *)self)->scroller);
}

static void context_move(gpointer self, Move move)
{
    ContextPane *pane = self;

    if (move == MOVE_DOWN && scroller_current(pane->scroller) == ITEM_METER)
        next_item(pane);
    else
        scroller_move(pane->scroller, move);
}

static void context_click(gpointer self, int x G_GNUC_UNUSED, int y)
{
    if (scroller_click(((ContextPane *)self)->scroller, y) && on_fold(self))
        toggle(self);
}

static gboolean context_find(gpointer self, const char *text, int direction)
{
    return scroller_find(((ContextPane *)self)->scroller, text, direction);
}

static gpointer context_create(const Host *host)
{
    ContextPane *pane = g_new0(ContextPane, 1);

    pane->host = host;
    pane->scroller = scroller_new(&scroller_ops, pane);
    pane->request = printout_new(host, "context", starts_message);
    pane->open = g_hash_table_new(NULL, NULL);
    return pane;
}

static void context_destroy(gpointer self)
{
    ContextPane *pane = self;

    scroller_free(pane->scroller);
    printout_free(pane->request);
    cJSON_Delete(pane->context);
    cJSON_Delete(pane->compaction);
    g_hash_table_unref(pane->open);
    g_free(pane);
}

const PaneOps context_pane = {
    .view = { .name = "context",
              .title = "Context",
              .actions = actions,
              .destroy = context_destroy,
              .draw = context_draw,
              .extent = context_extent,
              .move = context_move,
              .click = context_click,
              .find = context_find },
    .create = context_create,
    .on_event = context_on_event,
    .draw_strip = context_draw_strip,
    .risky = (const KeyCare[]){ { .action = "compact" }, { 0 } },
};

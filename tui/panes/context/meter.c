#include "tui/panes/context/meter.h"

#include "core/protocol/figures.h"

/* Each part has a glyph of its own, so that the bar reads without colour. */
static const struct {
    const char *field, *glyph, *meaning;
    Role role;
} parts[] = {
    { "pinned", "▓", "instructions, goal, plan and facts", ROLE_METER_PINNED },
    { "summary", "▒", "what compactions made of earlier steps", ROLE_METER_SUMMARY },
    { "recent", "█", "the newest steps, word for word", ROLE_METER_RECENT },
};

static const char free_glyph[] = "░", compaction_glyph[] = "╎";

static Figure tokens(const cJSON *context, const char *field)
{
    return figure_tokens(json_int(context, field, 0));
}

static int cells_for(const cJSON *context, double count, int width)
{
    double window = json_number(context, "window", 0);

    return window > 0 ? (int)CLAMP(count / window * width + 0.5, 0, width) : 0;
}

static void add_bar(Styled *styled, const cJSON *context, int width)
{
    int cell = 0, compaction = cells_for(context, json_number(context, "compact_at", 0), width);
    double sum = 0;

    for (gsize i = 0; i < G_N_ELEMENTS(parts); i++) {
        double size = json_number(context, parts[i].field, 0);

        sum += size;
        /* However small, a part that exists shows. */
        int end = MAX(cells_for(context, sum, width), cell + (size > 0));
        for (; cell < MIN(end, width); cell++)
            styled_add(styled, parts[i].role, parts[i].glyph);
    }
    for (; cell < width; cell++) {
        if (cell == MIN(compaction, width - 1) && compaction > 0)
            styled_add(styled, ROLE_WARNING, compaction_glyph);
        else
            styled_add(styled, ROLE_METER_FREE, free_glyph);
    }
}

static char *cost_text(const cJSON *context)
{
    double limit = json_number(context, "max_cost", 0), cost = json_number(context, "cost", -1);

    if (cost < 0)
        return g_strdup("cost unknown");
    return g_strconcat(figure_cost(cost).text, limit > 0 ? " of " : NULL, figure_cost(limit).text,
                       NULL);
}

/* 0 also stands for a share that is not known: before a request, or from a server that does not
 * count it. So it is not shown. */
static int cached_percent(const cJSON *context)
{
    return (int)(100 * CLAMP(json_number(context, "cached", 0), 0, 1) + 0.5);
}

/* `detail` runs from 0, the total alone, to 3. */
static Styled *figures_new(const cJSON *context, int detail)
{
    g_autofree char *cost = cost_text(context);
    Styled *figures = styled_new();

    styled_addf(figures, ROLE_TEXT, " %s", tokens(context, "used").text);
    if (json_true(context, "window_guessed"))
        styled_add(figures, ROLE_MUTED, detail ? " · window unknown" : " used");
    else
        styled_addf(figures, ROLE_TEXT, " of %s", tokens(context, "window").text);
    for (gsize i = 0; detail >= 3 && i < G_N_ELEMENTS(parts); i++) {
        styled_addf(figures, parts[i].role, "  %s", parts[i].glyph);
        styled_addf(figures, ROLE_MUTED, " %s %s", parts[i].field,
                    tokens(context, parts[i].field).text);
    }
    if (detail >= 2 && cached_percent(context))
        styled_addf(figures, ROLE_MUTED, " · %d%% cached", cached_percent(context));
    if (detail >= 1)
        styled_addf(figures, ROLE_MUTED, " · %s", cost);
    return figures;
}

void meter_draw(const cJSON *context, Canvas *canvas)
{
    int bar_width = CLAMP(canvas->width / 4, 4, 40);
    g_autoptr(Styled) row = styled_new();

    add_bar(row, context, bar_width);
    styled_add(row, ROLE_MUTED, context ? NULL : " nothing sent yet");
    for (int detail = 3; context && detail >= 0; detail--) {
        g_autoptr(Styled) figures = figures_new(context, detail);

        if (detail == 0 || bar_width + styled_width(figures) < canvas->width) {
            styled_add_styled(row, figures);
            break;
        }
    }
    styled_add(row, ROLE_TEXT, " ");
    canvas_put_styled(canvas, row);
}

static void add_legend(Layout *layout, Role role, const char *glyph, const char *name, Figure size,
                       const char *meaning)
{
    g_autoptr(Styled) row = styled_new();

    styled_addf(row, role, " %s", glyph);
    styled_addf(row, ROLE_TEXT, " %-11s%5s", name, size.text);
    styled_addf(row, ROLE_MUTED, "  %s", meaning);
    layout_add_line(layout, row, NULL);
}

void meter_lay_out(const cJSON *context, Layout *layout)
{
    g_autoptr(Styled) margin = styled_of(ROLE_TEXT, " ");
    g_autofree char *cost = cost_text(context);
    g_autoptr(GString) totals = g_string_new(NULL);
    Styled *bar = layout_add_row(layout);
    gint64 room = json_int(context, "window", 0) - json_int(context, "used", 0);

    styled_add(bar, ROLE_TEXT, " ");
    add_bar(bar, context, CLAMP(layout->width - 2, 1, 100));
    for (gsize i = 0; i < G_N_ELEMENTS(parts); i++)
        add_legend(layout, parts[i].role, parts[i].glyph, parts[i].field,
                   tokens(context, parts[i].field), parts[i].meaning);
    if (json_true(context, "window_guessed"))
        add_legend(layout, ROLE_METER_FREE, free_glyph, "free", (Figure){ "?" },
                   "the window is unknown; --context-window sets it");
    else
        add_legend(layout, ROLE_METER_FREE, free_glyph, "free", figure_tokens(MAX(room, 0)), "");
    add_legend(layout, ROLE_WARNING, compaction_glyph, "compacts at", tokens(context, "compact_at"),
               "old output is hidden, then summarised");

    g_string_append_printf(totals, "step %.0f", json_number(context, "step", 0));
    if (cached_percent(context))
        g_string_append_printf(totals, " · %d%% cached", cached_percent(context));
    g_string_append_printf(totals, " · %s", cost);
    if (!json_get(context, "cost"))
        g_string_append(totals, ": the model has no known price");
    layout_add_row(layout);
    layout_add_text(layout, margin, ROLE_TEXT, totals->str);
}

/* The header: what the agent does and what it costs. The footer: the keys, and what waits. */
#include "tui/app/private.h"
#include "tui/frame/ask.h"
#include "tui/panes/figures.h"

enum {
    GAP = 2,
    SPIN_MS = 250,
    MAX_FLASH_ROWS = 6,
};

typedef void (*Part)(App *app, Styled *out);

static void add_project(App *app, Styled *out)
{
    const char *branch = status_text(app->status, "ready", "branch");

    styled_add(out, ROLE_TITLE, app->project->name);
    if (*branch)
        styled_addf(out, ROLE_MUTED, " · %s", branch);
}

static void add_model(App *app, Styled *out)
{
    if (app->guide)
        styled_add(out, ROLE_WAITING, "demo: scripted model");
    else
        styled_add(out, ROLE_TEXT, status_text(app->status, "ready", "model"));
}

static void add_workspace(App *app, Styled *out)
{
    styled_add(out, ROLE_MUTED, status_text(app->status, "ready", "workspace"));
}

static void add_jobs(App *app, Styled *out)
{
    const cJSON *job, *url = NULL;
    int running = 0;

    cJSON_ArrayForEach (job, json_get(status_latest(app->status, "jobs"), "jobs")) {
        running += json_true(job, "running");
        if (json_true(job, "running") && !url)
            url = cJSON_GetArrayItem(json_get(job, "urls"), 0);
    }
    if (running)
        styled_addf(out, ROLE_ACCENT, "%d job%s%s", running, running == 1 ? "" : "s",
                    url ? " " : "");
    styled_add(out, ROLE_LINK, cJSON_GetStringValue(url));
}

static gboolean is_working(App *app)
{
    return status_is_busy(app->status) && !ask_is_open(app->ask);
}

static const char *word(App *app)
{
    return app->in_setup ? "no model" : status_word(app->status);
}

static void add_status(App *app, Styled *out)
{
    static const char *const spinner[] = { "◐", "◓", "◑", "◒" };
    const char *glyph = is_working(app) ? spinner[app->now_ms / SPIN_MS % G_N_ELEMENTS(spinner)]
                                        : glyph_for_status(word(app));

    styled_addf(out, role_for_status(word(app)), "%s %s", glyph, word(app));
}

static void add_step(App *app, Styled *out)
{
    if (app->status->step)
        styled_addf(out, ROLE_TEXT, "step %" G_GINT64_FORMAT, app->status->step);
}

static void add_time(App *app, Styled *out)
{
    const Status *status = app->status;
    gint64 ms = is_working(app) ? app->now_ms - status->turn_began_ms : status->turn_ms;

    if (ms >= G_TIME_SPAN_MINUTE / 1000)
        styled_add(out, ROLE_MUTED, figure_duration(ms).text);
    else if (ms >= 1000)
        styled_addf(out, ROLE_MUTED, "%ds", (int)(ms / 1000));
}

static void add_cost(App *app, Styled *out)
{
    const cJSON *context = status_latest(app->status, "context");
    double cost = json_number(context, "cost", -1), limit = json_number(context, "max_cost", 0);

    if (cost >= 0)
        styled_add(out, limit > 0 && cost > 0.8 * limit ? ROLE_WARNING : ROLE_TEXT,
                   figure_cost(cost).text);
    else if (app->status->step)
        styled_add(out, ROLE_MUTED, "cost unknown");
    if (limit > 0 && out->text->len)
        styled_addf(out, ROLE_MUTED, " of %s", figure_cost(limit).text);
}

/* In the order shown. A narrow screen drops those of the highest rank first. */
static const struct {
    Part add;
    gboolean at_right;
    int rank;
} parts[] = {
    { add_project, FALSE, 4 }, { add_model, FALSE, 2 }, { add_workspace, FALSE, 7 },
    { add_jobs, FALSE, 3 },    { add_status, TRUE, 0 }, { add_step, TRUE, 5 },
    { add_time, TRUE, 6 },     { add_cost, TRUE, 1 },
};

static void add_spaced(Styled *row, const Styled *part)
{
    if (row->text->len && part->text->len)
        styled_add(row, ROLE_TEXT, "  ");
    styled_add_styled(row, part);
}

static void draw_right(Canvas *row, const Styled *right)
{
    canvas_move(row, MAX(row->width - styled_width(right) - 1, 0), 0);
    canvas_put_styled(row, right);
}

void bars_draw_header(App *app, Canvas *screen)
{
    Canvas row = canvas_part(screen, (Rect){ 0, 0, screen->width, 1 });

    for (int rank = G_N_ELEMENTS(parts) - 1; rank >= 0; rank--) {
        g_autoptr(Styled) left = styled_of(ROLE_BRAND, " belay "), right = styled_new();

        for (gsize i = 0; i < G_N_ELEMENTS(parts); i++) {
            g_autoptr(Styled) part = styled_new();

            if (parts[i].rank <= rank)
                parts[i].add(app, part);
            add_spaced(parts[i].at_right ? right : left, part);
        }
        if (rank == 0 || styled_width(left) + GAP + styled_width(right) < row.width) {
            canvas_put_styled(&row, left);
            draw_right(&row, right);
            break;
        }
    }
    canvas_tint(&row, (Rect){ 0, 0, row.width, 1 }, ROLE_BAR);
}

char *bars_window_title(App *app)
{
    return g_strdup_printf("%s · %s · belay", ask_is_open(app->ask) ? "(!) needs you" : word(app),
                           app->project->name);
}

void bars_add_hint(Styled *styled, const char *key, const char *text)
{
    const GString *before = styled->text;

    if (!*key)
        return;
    if (before->len && !g_ascii_isspace(before->str[before->len - 1]))
        styled_add(styled, ROLE_TEXT, "  ");
    styled_add(styled, ROLE_KEY, key);
    styled_addf(styled, ROLE_TEXT, " %s", text);
}

/* Whether the key, pressed now, would run this action and no other. */
static gboolean is_live(App *app, const Scope *scopes, guint count, const Action *action,
                        const char *key)
{
    for (guint i = 0; i < count; i++) {
        const Action *found = keymap_find(app->keymap, &scopes[i], key);

        if (found)
            return found == action;
    }
    return FALSE;
}

static void add_hints(App *app, Styled *row, gboolean essential, int width)
{
    static const char *const essentials[] = { "interrupt", "help", "leave", "close", NULL };
    Scope scopes[MAX_SCOPES];
    guint count = input_active_scopes(app, scopes);

    for (const Scope *scope = scopes; scope < scopes + count; scope++) {
        for (const Action *action = scope->actions; action && action->name; action++) {
            const char *key = keymap_keys(app->keymap, action)[0];
            g_autoptr(Styled) hint = styled_new();

            if (!key || !action->hint || scope->actions == ask_actions ||
                g_strv_contains(essentials, action->name) != essential ||
                !is_live(app, scopes, count, action, key))
                continue;
            bars_add_hint(hint, key, action->hint);
            if (styled_width(row) + GAP + styled_width(hint) > width)
                return;
            add_spaced(row, hint);
        }
    }
}

static void add_waiting(App *app, Styled *out)
{
    g_autofree char *pending = status_pending(app->status);

    if (ask_is_open(app->ask) && (app->boxes->len || app->focus != FOCUS_COMPOSER)) {
        styled_add(out, ROLE_WAITING, "the agent waits for you");
    } else if (pending && app->focus != PANE_DIFF && !app->boxes->len) {
        styled_addf(out, ROLE_WAITING, "%s: ", pending);
        styled_add(out, ROLE_KEY, app_key(app, "global.diff"));
    }
}

/* A long message grows upwards over the composer, so that nothing else moves. */
static void draw_flash(const Styled *flash, Canvas *screen)
{
    g_autoptr(GPtrArray) rows = styled_rows_new();
    g_autoptr(Styled) margin = styled_of(ROLE_TEXT, " ");

    styled_wrap(flash, screen->width - 1, margin, margin, rows);
    int height = MIN((int)rows->len, MAX_FLASH_ROWS);
    Canvas canvas =
        canvas_part(screen, (Rect){ 0, screen->height - height, screen->width, height });

    canvas_clear(&canvas);
    canvas_tint(&canvas, (Rect){ 0, 0, canvas.width, height }, ROLE_BAR);
    for (int y = 0; y < height; y++) {
        canvas_move(&canvas, 0, y);
        canvas_put_styled(&canvas, rows->pdata[y]);
    }
}

void bars_draw_footer(App *app, Canvas *screen)
{
    Canvas row = canvas_part(screen, (Rect){ 0, screen->height - 1, screen->width, 1 });
    g_autoptr(Styled) hints = styled_new(), always = styled_new(), waiting = styled_new();

    add_waiting(app, waiting);
    int room = row.width - 2 - (waiting->text->len ? styled_width(waiting) + GAP : 0);
    if (app->flash && styled_width(app->flash) > room) {
        draw_flash(app->flash, screen);
        return;
    }
    if (app->flash) {
        styled_add_styled(hints, app->flash);
    } else {
        add_hints(app, always, TRUE, room);
        add_hints(app, hints, FALSE, room - styled_width(always) - GAP);
    }
    /* F1 leads the function keys in the composer; elsewhere the pane's own keys lead. */
    gboolean own_first = app->focus != FOCUS_COMPOSER || app->boxes->len;
    add_spaced(own_first ? hints : always, own_first ? always : hints);
    canvas_move(&row, 1, 0);
    canvas_put_styled(&row, own_first ? hints : always);
    draw_right(&row, waiting);
    canvas_tint(&row, (Rect){ 0, 0, row.width, 1 }, ROLE_BAR);
}

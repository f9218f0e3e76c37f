#include "tui/screen/frame/frame.h"

#include "tui/draw/border.h"
#include "tui/screen/ask/ask.h"
#include "tui/screen/composer/composer.h"
#include "tui/screen/frame/bars.h"
#include "tui/screen/frame/layout.h"

enum {
    MIN_ROWS_FOR_BARS = 6,
    MAX_FLASH_ROWS = 6,
    MIN_BOX_ROWS = 10, /* With less room, a flash lies over a box instead. */
    ROWS_PER_BANNER_ROW = 8,
};

static void draw_scroll_bar(Canvas *screen, Rect rect, Extent extent, Role role)
{
    gsize rows = border_inside(rect).height;

    if (rows == 0 || extent.total <= rows)
        return;
    gsize length = MAX(rows * rows / extent.total, 1), hidden = extent.total - rows;
    gsize start = MIN(extent.top, hidden) * (rows - length) / hidden;

    for (gsize y = start; y < start + length; y++) {
        canvas_move(screen, rect.x + rect.width - 1, rect.y + 1 + (int)y);
        canvas_put(screen, role, "┃");
    }
}

static void draw_window(Canvas *screen, Window *window, gboolean focused)
{
    Canvas inside = canvas_part(screen, border_inside(window->rect));
    g_autoptr(Styled) title = styled_new(), left = styled_new(), right = styled_new();

    if (inside.width > 0 && inside.height > 0)
        window->ops->draw(window->self, &inside, focused);
    if (window->ops->describe)
        window->ops->describe(window->self, left, right);
    styled_addf(title, focused ? ROLE_TITLE_FOCUS : ROLE_TITLE, " %s ", window->title);
    if (left->text->len) {
        styled_add(title, ROLE_TEXT, " ");
        styled_add_styled(title, left);
        styled_add(title, ROLE_TEXT, " ");
    }
    border_draw(screen, window->rect, focused ? ROLE_BORDER_FOCUS : ROLE_BORDER, title, right);
    if (window->ops->extent)
        draw_scroll_bar(screen, window->rect, window->ops->extent(window->self),
                        focused ? ROLE_ACCENT : ROLE_MUTED);
}

/* With one pane on show, its lower edge names them all. */
static void draw_tabs(Frame *frame, Canvas *screen, Rect pane)
{
    AppParts *parts = frame->parts;
    Canvas edge =
        canvas_part(screen, (Rect){ pane.x + 1, pane.y + pane.height - 1, pane.width - 2, 1 });

    for (PaneId id = 0; id < PANE_COUNT; id++) {
        int start = edge.x;

        canvas_printf(&edge, id == parts->panes->front ? ROLE_KEY : ROLE_MUTED,
                      id == parts->panes->front ? "[%s]" : " %s ", parts->panes->windows[id].title);
        frame->tabs[id] = (Rect){ edge.left + start, edge.top, edge.x - start, 1 };
    }
}

static void draw_panes(Frame *frame, Canvas *screen, Rect area)
{
    AppParts *parts = frame->parts;
    gboolean single = layout_panes(parts->panes, area);

    memset(frame->tabs, 0, sizeof frame->tabs);
    for (PaneId id = 0; id < PANE_COUNT; id++)
        if (parts->panes->windows[id].rect.height > 1) /* One row would be half a border. */
            draw_window(screen, &parts->panes->windows[id],
                        id == parts->panes->focus && !parts->ui->boxes->len);
    if (single && area.height > 2)
        draw_tabs(frame, screen, area);
}

static void draw_strip(Frame *frame, Canvas *screen)
{
    AppParts *parts = frame->parts;
    const Window *context = &parts->panes->windows[PANE_CONTEXT];
    Canvas row = canvas_part(screen, frame->strip_rect);

    canvas_printf(&row, ROLE_TITLE, "  %s ", context->title);
    Canvas meter = canvas_part(&row, (Rect){ row.x, 0, row.width - row.x - BORDER_MARGIN, 1 });
    if (meter.width > 0 && meter.height > 0 && parts->panes->ops[PANE_CONTEXT]->draw_strip)
        parts->panes->ops[PANE_CONTEXT]->draw_strip(context->self, &meter);
}

/* A box that would reach into the `flash_rows` above the footer is made to end before them. */
static void draw_box(Canvas *screen, Box *box, gboolean topmost, int flash_rows)
{
    int width = MIN(box->ops->max_width, screen->width);

    /* A narrow margin would show only the edges of the frames behind. */
    if (screen->width - width < 4 * BORDER_MARGIN)
        width = screen->width;
    int rows =
        box->ops->rows(box->window.self, MAX(border_inside((Rect){ .width = width }).width, 1));
    int room = MAX(screen->height - 2, MIN(screen->height, 3)),
        height = MIN(MAX(rows, 1) + 2, room);

    box->window.rect = (Rect){ (screen->width - width) / 2,
                               (screen->height - room) / 2 + (room - height) / 3, width, height };
    Rect *rect = &box->window.rect;
    int end = screen->height - 1 - flash_rows;
    if (flash_rows && rect->y + height > end && end - 1 >= MIN_BOX_ROWS) {
        rect->y = MAX(end - height, 1);
        rect->height = end - rect->y;
    }
    Canvas ground = canvas_part(screen, box->window.rect);
    canvas_clear(&ground);
    draw_window(screen, &box->window, topmost);
}

/* Cuts up to `rows` off the bottom of `area`. */
static Rect take_bottom(Rect *area, int rows)
{
    rows = MAX(MIN(rows, area->height), 0);
    area->height -= rows;
    return (Rect){ area->x, area->y + area->height, area->width, rows };
}

static void draw_banners(Frame *frame, Canvas *screen, Rect *area)
{
    g_autoptr(GPtrArray) banners = banners_make(frame->banners, area->width - 3);
    g_autoptr(GPtrArray) rows = styled_rows_new();
    g_autoptr(Styled) first = styled_of(ROLE_TEXT, "  "), rest = styled_of(ROLE_TEXT, "    ");

    /* The first always shows. One that finds no room shows when those before it have gone. */
    for (guint i = 0; i < banners->len; i++) {
        int used = (int)rows->len;

        styled_wrap(banners->pdata[i], area->width - 1, first, rest, rows);
        if (i > 0 && (int)rows->len > screen->height / ROWS_PER_BANNER_ROW)
            g_ptr_array_set_size(rows, used);
    }
    Canvas canvas = canvas_part(screen, take_bottom(area, MIN((int)rows->len, area->height / 3)));
    for (int y = 0; y < canvas.height; y++) {
        canvas_move(&canvas, 0, y);
        canvas_put_styled(&canvas, rows->pdata[y]);
    }
}

static GPtrArray *wrap_flash(Ui *ui, int width)
{
    const Styled *flash = flash_text(ui->flash, ui->now_ms);
    g_autoptr(Styled) first = styled_of(ROLE_ACCENT, "▌ ");
    GPtrArray *rows = styled_rows_new();

    if (flash)
        styled_wrap(flash, width - 3, first, first, rows);
    return rows;
}

/* It ends on the row before `end` and grows upwards, so that nothing else moves. */
static void draw_flash(const GPtrArray *rows, Canvas *screen, int end)
{
    if (!rows->len)
        return;
    g_autoptr(Styled) more = styled_of(ROLE_MUTED, " …");
    int height = MIN(MIN((int)rows->len, MAX_FLASH_ROWS), end), cut = (int)rows->len - height;
    Canvas canvas = canvas_part(screen, (Rect){ 0, end - height, screen->width, height });

    canvas_clear(&canvas);
    canvas_tint(&canvas, (Rect){ 0, 0, canvas.width, height }, ROLE_BAR);
    for (int y = 0; y < height; y++) {
        canvas_move(&canvas, 0, y);
        /* A long one loses its middle, since its end says what to do next. */
        canvas_put_styled(&canvas, rows->pdata[y < height / 2 ? y : y + cut]);
        if (cut && y == height / 2 - 1)
            canvas_put_styled(&canvas, more);
    }
}

/* Content under a box fades, so that the box is plainly what has the keys. */
static void fade(Grid *grid)
{
    for (int i = grid->width; i < grid->width * (grid->height - 1); i++) {
        grid->cells[i].role = ROLE_BORDER;
        grid->cells[i].ground = ROLE_TEXT;
    }
}

void frame_draw(Frame *frame, const GArray *scopes, Grid *grid)
{
    AppParts *parts = frame->parts;
    Canvas screen = canvas_of(grid);
    int bars = grid->height >= MIN_ROWS_FOR_BARS;
    Rect area = { 0, bars, grid->width, grid->height - 2 * bars };
    gboolean typing = parts_composer_has_keys(parts);
    int ask_rows = ask_height(frame->ask, area.width);
    Rect composer = take_bottom(&area, MIN(composer_height(frame->composer, area.width),
                                           MAX(area.height / (ask_rows ? 6 : 3), 3)));

    frame->composer_rect = composer;
    frame->ask_rect =
        take_bottom(&area, parts->panes->focus == FOCUS_COMPOSER ? ask_rows : MIN(ask_rows, 4));
    draw_banners(frame, &screen, &area);
    frame->strip_rect = take_bottom(&area, 1);
    draw_panes(frame, &screen, area);
    draw_strip(frame, &screen);
    if (ask_rows)
        ask_draw(frame->ask, &screen, frame->ask_rect, parts->panes->focus == FOCUS_COMPOSER);
    g_autoptr(GPtrArray) flash = wrap_flash(parts->ui, screen.width);
    /* Under a box, a flash takes the composer's place. */
    if (!parts->ui->boxes->len || !flash->len)
        composer_draw(frame->composer, &screen, composer, typing);
    if (parts->ui->boxes->len)
        fade(grid);
    if (bars)
        bars_draw_header(parts, frame->ask, &screen);
    for (guint i = 0; i < parts->ui->boxes->len; i++) {
        if (i > 0)
            fade(grid);
        draw_box(&screen, parts->ui->boxes->pdata[i], i + 1 == parts->ui->boxes->len,
                 MIN((int)flash->len, MAX_FLASH_ROWS));
    }
    /* It lies over the meter, and so hides neither a gate, nor the composer, nor the keys. */
    draw_flash(flash, &screen,
               parts->ui->boxes->len ? grid->height - bars
                                     : frame->strip_rect.y + frame->strip_rect.height);
    if (bars)
        bars_draw_footer(parts, frame->ask, scopes, &screen);
    if (parts->ui->terminal) {
        g_autofree char *title = bars_window_title(parts, frame->ask);

        terminal_set_title(parts->ui->terminal, title);
    }
}

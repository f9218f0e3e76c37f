#include "tui/screen/frame/layout.h"

enum {
    SINGLE_BELOW_COLUMNS = 100,
    SINGLE_BELOW_ROWS = 12,
    COLUMNS_FROM = 160,
    FRAME_ROWS = 2,
    MIN_PANE_ROWS = 5,
};

static int wanted_height(const Panes *panes, const Window *window)
{
    const PaneOps *ops = panes->ops[window - panes->windows];

    return ops->wanted_rows ? ops->wanted_rows(window->self) + FRAME_ROWS : G_MAXINT;
}

static int fit(int wanted, int room, int percent)
{
    return MAX(MIN(wanted, room * percent / 100), MIN_PANE_ROWS);
}

/* Notes and Context borrow the Diff pane's place while they have the focus. */
static Window *aside(Panes *panes)
{
    return &panes->windows[panes->focus == PANE_NOTES || panes->focus == PANE_CONTEXT ? panes->focus
                                                                                      : PANE_DIFF];
}

/* Tasks over Trace at the left, and Diff at the right. */
static void lay_in_columns(Panes *panes, Rect area)
{
    Window *tasks = &panes->windows[PANE_TASKS];
    gboolean reading = aside(panes) == panes->windows + panes->focus;
    int left = area.width * (reading ? 36 : 50) / 100;
    int top = fit(wanted_height(panes, tasks), area.height, panes->focus == PANE_TASKS ? 70 : 35);

    tasks->rect = (Rect){ area.x, area.y, left, top };
    panes->windows[PANE_TRACE].rect = (Rect){ area.x, area.y + top, left, area.height - top };
    aside(panes)->rect = (Rect){ area.x + left, area.y, area.width - left, area.height };
}

/* Tasks beside Diff, over Trace. */
static void lay_in_rows(Panes *panes, Rect area)
{
    Window *tasks = &panes->windows[PANE_TASKS];
    gboolean reading = aside(panes) == panes->windows + panes->focus;
    int left = area.width * (panes->focus == PANE_TASKS ? 55 : reading ? 26 : 34) / 100;
    int wanted = MAX(wanted_height(panes, tasks), wanted_height(panes, aside(panes)));
    int top = reading ? fit(G_MAXINT, area.height, 74)
                      : fit(wanted, area.height,
                            panes->focus == PANE_TASKS   ? 70
                            : panes->focus == PANE_TRACE ? 28
                                                         : 44);

    tasks->rect = (Rect){ area.x, area.y, left, top };
    aside(panes)->rect = (Rect){ area.x + left, area.y, area.width - left, top };
    panes->windows[PANE_TRACE].rect = (Rect){ area.x, area.y + top, area.width, area.height - top };
}

gboolean layout_panes(Panes *panes, Rect area)
{
    for (PaneId id = 0; id < PANE_COUNT; id++)
        panes->windows[id].rect = (Rect){ 0 };
    if (panes->zoomed || area.width < SINGLE_BELOW_COLUMNS || area.height < SINGLE_BELOW_ROWS) {
        panes->windows[panes->front].rect = area;
        return TRUE;
    }
    if (area.width >= COLUMNS_FROM)
        lay_in_columns(panes, area);
    else
        lay_in_rows(panes, area);
    if (panes->focus == FOCUS_COMPOSER)
        panes->front = PANE_TRACE;
    return FALSE;
}

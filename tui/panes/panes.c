#include "tui/panes/panes.h"

void host_command(const Host *host, const char *line)
{
    host->run_command(host->data, line);
}

Panes *panes_new(const PaneOps *const *ops, Host *host)
{
    Panes *panes = host->panes = g_new(Panes, 1);

    *panes = (Panes){ .ops = ops, .focus = FOCUS_COMPOSER, .front = PANE_TRACE };
    for (PaneId id = 0; id < PANE_COUNT; id++)
        panes->windows[id] = (Window){ .ops = &ops[id]->view,
                                       .self = ops[id]->create(host),
                                       .title = g_strdup(ops[id]->view.title) };
    return panes;
}

void panes_free(Panes *panes)
{
    for (PaneId id = 0; id < PANE_COUNT; id++)
        window_clear(&panes->windows[id]);
    g_free(panes);
}

void panes_on_event(Panes *panes, const Event *event)
{
    for (PaneId id = 0; id < PANE_COUNT; id++)
        if (panes->ops[id]->on_event)
            panes->ops[id]->on_event(panes->windows[id].self, event);
}

void panes_focus(Panes *panes, PaneId focus)
{
    panes->visits += panes->focus != focus;
    panes->focus = focus;
    if (focus == FOCUS_COMPOSER)
        panes->zoomed = FALSE;
    else
        panes->front = focus;
}

gpointer panes_state(const Panes *panes, PaneId id)
{
    return panes->windows[id].self;
}

Window *panes_active(Panes *panes)
{
    if (panes->focus != FOCUS_COMPOSER)
        return &panes->windows[panes->focus];
    return &panes->windows[panes->windows[PANE_TRACE].rect.width ? PANE_TRACE : panes->front];
}

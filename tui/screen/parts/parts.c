#include "tui/screen/parts/parts.h"

Window *parts_active_window(const AppParts *parts)
{
    Box *box = boxes_top(parts->ui->boxes);

    return box ? &box->window : panes_active(parts->panes);
}

gboolean parts_composer_has_keys(const AppParts *parts)
{
    return parts->panes->focus == FOCUS_COMPOSER && !parts->ui->boxes->len;
}

void parts_send_message(AppParts *parts, const char *text)
{
    g_clear_pointer(&parts->dialog.commit_failure, g_free);
    parts->panes->front = parts->panes->focus == FOCUS_COMPOSER ? PANE_TRACE : parts->panes->front;
    requests_send(parts->requests, "message", "text", text);
}

#include "tui/screen/app/actions.h"

#include "core/base/text.h"
#include "tui/screen/commands/commands.h"
#include "tui/screen/commands/commit.h"
#include "tui/screen/commands/session.h"
#include "tui/screen/parts/parts.h"
#include "tui/widgets/prompt.h"

static gboolean no_box(gpointer self)
{
    AppParts *parts = self;

    return parts->ui->boxes->len == 0;
}

static gboolean is_busy(gpointer self)
{
    AppParts *parts = self;

    return no_box(self) && status_is_busy(parts->status);
}

static gboolean is_idle(gpointer self)
{
    return no_box(self) && !is_busy(self);
}

static void help(gpointer self)
{
    commands_run(self, "/help");
}

static void show_tasks(gpointer self)
{
    AppParts *parts = self;

    panes_focus(parts->panes, PANE_TASKS);
}

static void show_trace(gpointer self)
{
    AppParts *parts = self;

    panes_focus(parts->panes, PANE_TRACE);
}

static void show_diff(gpointer self)
{
    AppParts *parts = self;

    panes_focus(parts->panes, PANE_DIFF);
}

static void show_notes(gpointer self)
{
    AppParts *parts = self;

    panes_focus(parts->panes, PANE_NOTES);
}

static void show_context(gpointer self)
{
    AppParts *parts = self;

    panes_focus(parts->panes, PANE_CONTEXT);
}

static void show_board(gpointer self)
{
    commands_run(self, "/board");
}

static void focus_next(gpointer self)
{
    AppParts *parts = self;

    panes_focus(parts->panes, (parts->panes->focus + 1) % (PANE_COUNT + 1));
}

static void focus_previous(gpointer self)
{
    AppParts *parts = self;

    panes_focus(parts->panes, (parts->panes->focus + PANE_COUNT) % (PANE_COUNT + 1));
}

static void focus_composer(gpointer self)
{
    AppParts *parts = self;

    panes_focus(parts->panes, FOCUS_COMPOSER);
}

static void interrupt(gpointer self)
{
    AppParts *parts = self;

    requests_interrupt(parts->requests);
}

static void go_back(gpointer self)
{
    AppParts *parts = self;

    /* The agent may have begun a turn whose first event is still on its way. */
    if (requests_are_unanswered(parts->requests))
        requests_interrupt(parts->requests);
    if (ui_is_repeat(parts->ui, "back"))
        commands_run(parts, "/rewind");
    else if (parts->status->points->len)
        ui_flash(parts->ui, ROLE_MUTED, "%s again goes back to an earlier step.",
                 ui_key(parts->ui, "global.back"));
}

static void cancel(gpointer self)
{
    command_cancel(self);
}

static void toggle_expanded(gpointer self)
{
    AppParts *parts = self;

    parts->panes->expanded = !parts->panes->expanded;
}

static void check(gpointer self)
{
    AppParts *parts = self;
    const cJSON *ready = status_latest(parts->status, "ready");

    commands_run(self, cJSON_GetArraySize(json_get(ready, "checks")) ? "/verify" : "/check");
}

static gboolean has_terminal(gpointer self)
{
    AppParts *parts = self;

    return parts->ui->terminal != NULL;
}

static void repaint(gpointer self)
{
    AppParts *parts = self;

    terminal_repaint(parts->ui->terminal);
}

static void suspend(gpointer self)
{
    AppParts *parts = self;

    terminal_suspend(parts->ui->terminal);
}

static void move(AppParts *parts, Move how)
{
    Window *window = parts_active_window(parts);

    if (window->ops->move)
        window->ops->move(window->self, how);
}

static void page_up(gpointer self)
{
    move(self, MOVE_PAGE_UP);
}

static void page_down(gpointer self)
{
    move(self, MOVE_PAGE_DOWN);
}

static gboolean commit_failed(gpointer self)
{
    return no_box(self) && ((AppParts *)self)->dialog.commit_failure;
}

static void send_failure(gpointer self)
{
    commit_send_failure(self);
}

const Action global_actions[] = {
    { "interrupt", "Esc", "interrupt", "Stop the agent at once", interrupt, is_busy },
    { "help", "F1", "help", "This help", help, no_box },
    { "tasks", "F2 Alt+1", "tasks", "The Tasks pane", show_tasks, no_box },
    { "trace", "F3 Alt+2", "trace", "The Trace pane", show_trace, no_box },
    { "diff", "F4 Alt+3", "diff", "The Diff pane", show_diff, no_box },
    { "notes", "F5 Alt+4", "notes", "The Notes pane", show_notes, no_box },
    { "context", "F6 Alt+5", "context", "The Context pane", show_context, no_box },
    { "next-pane", "Tab", "next pane", "The next pane, then the composer", focus_next, no_box },
    { "board", "F7 Alt+6", "board", "The board of all sessions", show_board, no_box },
    { "page-up", "PgUp", NULL, "Up a page; from the composer, in the trace", page_up, NULL },
    { "page-down", "PgDn", NULL, "Down a page", page_down, NULL },
    { "expand", "Ctrl+O", NULL, "Unfold or fold all output and reasoning", toggle_expanded,
      no_box },
    { "check", "Ctrl+T", NULL, "Run the checks, or set one", check, no_box },
    { "send-failure", "Ctrl+X", NULL, "Tell the agent why git refused the commit", send_failure,
      commit_failed },
    { "back", "Esc", NULL, "Twice, when idle: go back to an earlier step", go_back, is_idle },
    { "cancel", "Ctrl+C", NULL, "Stop the agent; twice: quit", cancel, NULL },
    { "repaint", "Ctrl+L", NULL, "Draw the screen again", repaint, has_terminal },
    { "suspend", "Ctrl+Z", NULL, "Suspend belay; fg brings it back", suspend, has_terminal },
    { 0 },
};

static void zoom(gpointer self)
{
    AppParts *parts = self;

    parts->panes->zoomed = !parts->panes->zoomed;
}

static void start_command(gpointer self)
{
    AppParts *parts = self;

    focus_composer(self);
    if (editor_is_empty(parts->draft))
        editor_insert(parts->draft, "/");
}

/* While the agent works, Esc is its brake wherever the focus is. */
static gboolean nothing_runs(gpointer self)
{
    AppParts *parts = self;

    return !is_busy(self) || g_str_equal(status_word(parts->status), "waiting");
}

static void escape(gpointer self)
{
    Panes *panes = ((AppParts *)self)->panes;
    const PaneOps *ops = panes->ops[panes->focus];

    if (!ops->escape || !ops->escape(panes_state(panes, panes->focus)))
        focus_composer(self);
}

const Action pane_actions[] = {
    { "leave", "q i", "back", "Back to the composer", focus_composer, NULL },
    { "escape", "Esc", NULL, "The same when nothing runs, except in Diff", escape, nothing_runs },
    { "zoom", "z", "zoom", "Fill the screen with this pane, or stop", zoom, NULL },
    { "previous-pane", "Shift+Tab", NULL, "The pane before", focus_previous, NULL },
    { "command", ":", NULL, "Type a slash command", start_command, NULL },
    { "help", "?", NULL, "This help", help, NULL },
    { 0 },
};

static void up(gpointer self)
{
    move(self, MOVE_UP);
}

static void down(gpointer self)
{
    move(self, MOVE_DOWN);
}

static void left(gpointer self)
{
    move(self, MOVE_LEFT);
}

static void right(gpointer self)
{
    move(self, MOVE_RIGHT);
}

static void top(gpointer self)
{
    move(self, MOVE_TOP);
}

static void bottom(gpointer self)
{
    move(self, MOVE_BOTTOM);
}

static gboolean can_search(gpointer self)
{
    return parts_active_window(self)->ops->find != NULL;
}

static gboolean has_search(gpointer self)
{
    const char *text = parts_active_window(self)->search;

    return text && *text;
}

static void find(AppParts *parts, int direction)
{
    Window *window = parts_active_window(parts);

    if (!window->ops->find(window->self, window->search, direction) && *window->search)
        ui_flash(parts->ui, ROLE_WARNING, "No match for \"%s\".", window->search);
}

static void on_search(gpointer self, const char *text)
{
    Window *window = parts_active_window(self);

    /* A gate may have taken the focus while the prompt was open. */
    if (!can_search(self))
        return;
    text_assign(&window->search, text);
    find(self, 1);
}

static void search(gpointer self)
{
    AppParts *parts = self;

    prompt_open(parts->ui, "Search", NULL, on_search, self);
}

static void find_next(gpointer self)
{
    find(self, 1);
}

static void find_previous(gpointer self)
{
    find(self, -1);
}

const Action move_actions[] = {
    { "next-match", "Ctrl+N", "next match", "The next match", find_next, has_search },
    { "previous-match", "Ctrl+P", NULL, "The match before", find_previous, has_search },
    { "search", "/", "search", "Search; with no text, stop marking matches", search, can_search },
    { "up", "Up k", NULL, "Up", up, NULL },
    { "down", "Down j", NULL, "Down", down, NULL },
    { "left", "Left h", NULL, "Left", left, NULL },
    { "right", "Right l", NULL, "Right", right, NULL },
    { "page-up", "Ctrl+B Ctrl+U", NULL, "Up a page", page_up, NULL },
    { "page-down", "Space Ctrl+F Ctrl+D", NULL, "Down a page", page_down, NULL },
    { "top", "g Home", NULL, "To the top", top, NULL },
    { "bottom", "G End", NULL, "To the end", bottom, NULL },
    { 0 },
};

static void close_box(gpointer self)
{
    AppParts *parts = self;

    boxes_close(parts->ui->boxes);
}

const Action box_actions[] = {
    { "close", "Esc Ctrl+C", "close", "Close it, and do nothing", close_box, NULL },
    { 0 },
};

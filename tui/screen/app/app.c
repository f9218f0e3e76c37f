#include "tui/screen/app/app.h"

#include "tui/panes/context/context.h"
#include "tui/panes/diff/diff.h"
#include "tui/panes/notes.h"
#include "tui/panes/tasks/tasks.h"
#include "tui/panes/trace/trace.h"
#include "tui/screen/app/input.h"
#include "tui/screen/board/board.h"
#include "tui/screen/commands/branch.h"
#include "tui/screen/commands/commands.h"
#include "tui/screen/commands/commit.h"
#include "tui/screen/commands/install.h"
#include "tui/screen/commands/session.h"
#include "tui/screen/commands/setup.h"

enum {
    TICK_MS = 250
};

const SettingSpec screen_settings[] = {
    { .group = "screen", .key = "theme", .type = SETTING_TEXT },
    { .group = "screen", .key = "mouse", .type = SETTING_SWITCH },
    { .group = "screen", .key = "bell", .type = SETTING_SWITCH },
    { .group = "screen", .key = "keep_running", .type = SETTING_SWITCH },
    { .group = "screen", .key = "hold_seconds", .type = SETTING_NUMBER },
    { .group = "keys", .key = "*", .type = SETTING_TEXT },
    { 0 },
};

static const PaneOps *const pane_table[PANE_COUNT] = {
    [PANE_TASKS] = &tasks_pane, [PANE_TRACE] = &trace_pane,     [PANE_DIFF] = &diff_pane,
    [PANE_NOTES] = &notes_pane, [PANE_CONTEXT] = &context_pane,
};

struct App {
    AppParts parts;
    Host host;
    Frame frame;
    Typing *typing;
    gboolean watched; /* The terminal has reported that it has the focus. */
};

static void say_for_task(gpointer self, const char *text, gboolean failed)
{
    ui_flash(self, failed ? ROLE_FAILED : ROLE_TEXT, "%s", text);
}

static void run_command(gpointer parts, const char *line)
{
    commands_run(parts, line);
}

App *app_new(const Project *project, const Settings *settings, GError **error)
{
    g_autoptr(App) app = g_new0(App, 1);
    AppParts *parts = &app->parts;
    Ui *ui = ui_new();

    app->host = (Host){
        .ui = ui, .requests = requests_new(ui->flash), .run_command = run_command, .data = parts
    };
    *parts = (AppParts){
        .project = project,
        .settings = settings,
        .ui = ui,
        .requests = app->host.requests,
        .panes = panes_new(pane_table, &app->host),
        .status = status_new(),
        .background = background_new(project, settings, say_for_task, ui),
        .draft = editor_new(),
    };
    app->frame = (Frame){ .parts = parts, .ask = ask_new(parts) };
    app->frame.composer = composer_new(parts, app->frame.ask);
    app->frame.banners = banners_new(parts, app->frame.ask);
    app->typing = typing_new(parts);
    input_bind(&app->frame);
    parts->board = board_new(parts);
    return keymap_rebind(ui->keymap, settings, error) ? g_steal_pointer(&app) : NULL;
}

void app_free(App *app)
{
    if (!app)
        return;
    background_free(app->parts.background);
    typing_free(app->typing);
    banners_free(app->frame.banners);
    composer_free(app->frame.composer);
    ask_free(app->frame.ask);
    panes_free(app->parts.panes);
    requests_free(app->parts.requests);
    ui_free(app->parts.ui);
    board_free(app->parts.board);
    status_free(app->parts.status);
    editor_free(app->parts.draft);
    dialog_clear(&app->parts.dialog);
    departure_set(&app->parts.departure, NEXT_STAY, NULL);
    g_free(app);
}

void app_attach(App *app, Terminal *terminal)
{
    app->parts.ui->terminal = terminal;
}

void app_look_around(App *app)
{
    composer_load_history(app->frame.composer);
    banners_look_around(app->frame.banners);
}

void app_begin_setup(App *app)
{
    setup_begin(&app->parts);
}

void app_offer_board(App *app, BoardHost *host)
{
    board_set_host(app->parts.board, host);
}

void app_begin_board(App *app)
{
    app->parts.board_only = TRUE;
    board_open(app->parts.board);
}

void app_begin_tour(App *app, const char *(*guide)(const Status *status))
{
    app->parts.guide = guide;
}

const Host *app_host(const App *app)
{
    return &app->host;
}

const Status *app_status(const App *app)
{
    return app->parts.status;
}

void app_set_time(App *app, gint64 now_ms)
{
    app->parts.ui->now_ms = now_ms;
    ask_settle(app->frame.ask, NULL);
    typing_on_time(app->typing);
}

/* Of two timeouts, where -1 is never. */
static int sooner(int a_ms, int b_ms)
{
    return a_ms < 0 || b_ms < 0 ? MAX(a_ms, b_ms) : MIN(a_ms, b_ms);
}

int app_timeout_ms(const App *app)
{
    const Ui *ui = app->parts.ui;
    int ms = sooner(flash_timeout_ms(ui->flash, ui->now_ms), typing_timeout_ms(app->typing));

    if (ask_is_open(app->frame.ask))
        return sooner(ms, ask_timeout_ms(app->frame.ask));
    return status_is_busy(app->parts.status) ? sooner(ms, TICK_MS - (int)(ui->now_ms % TICK_MS))
                                             : ms;
}

int app_fd(const App *app)
{
    return background_fd(app->parts.background);
}

void app_on_wake(App *app)
{
    background_collect(app->parts.background);
}

int app_board_fd(const App *app)
{
    return board_fd(app->parts.board);
}

gboolean app_on_board_wake(App *app)
{
    return board_on_wake(app->parts.board);
}

void app_send_message(App *app, const char *text)
{
    parts_send_message(&app->parts, text);
}

static gboolean needs_person(const cJSON *event)
{
    return json_is(event, "type", "approval") || json_is(event, "type", "question") ||
           (json_is(event, "type", "end") && !json_is(event, "status", "interrupted"));
}

void app_on_event(App *app, const Event *event)
{
    AppParts *parts = &app->parts;
    Terminal *terminal = parts->ui->terminal;
    const cJSON *json = event->json;

    status_fold(parts->status, json, parts->ui->now_ms);
    panes_on_event(parts->panes, event);
    requests_on_event(parts->requests, event);
    if (json_is(json, "type", "commit_draft"))
        commit_on_draft(parts, json);
    install_on_event(parts, json);
    branch_on_event(parts, json);
    command_quit_on_event(parts);
    ask_on_event(app->frame.ask, json);
    if (!terminal || !status_is_ready(parts->status))
        return;

    if (needs_person(json) && !app->watched &&
        settings_switch(parts->settings, "screen", "bell", TRUE))
        terminal_ring(terminal);
}

void app_on_input(App *app, const Input *input)
{
    switch (input->kind) {
    case INPUT_KEY:
        input_key(&app->frame, app->typing, input->text);
        break;
    case INPUT_PASTE:
        typing_before_paste(app->typing);
        input_paste(&app->frame, input->text);
        break;
    case INPUT_CLICK:
        typing_before_click(app->typing);
        input_click(&app->frame, input->x, input->y);
        break;
    case INPUT_WHEEL_UP:
    case INPUT_WHEEL_DOWN:
        typing_before_wheel(app->typing);
        input_wheel(&app->frame, input->x, input->y, input->kind == INPUT_WHEEL_UP);
        break;
    case INPUT_FOCUS_IN:
    case INPUT_FOCUS_OUT:
        app->watched = input->kind == INPUT_FOCUS_IN;
        break;
    case INPUT_BACKDROP_DARK:
    case INPUT_BACKDROP_LIGHT:
        if (app->parts.ui->terminal)
            terminal_set_backdrop(app->parts.ui->terminal, input->kind == INPUT_BACKDROP_DARK
                                                               ? BACKDROP_DARK
                                                               : BACKDROP_LIGHT);
        break;
    }
}

void app_press(App *app, const char *key)
{
    input_press(&app->frame, key);
}

void app_draw(App *app, Grid *grid)
{
    g_autoptr(GArray) scopes = input_scopes(&app->frame);
    Canvas screen = canvas_of(grid);

    frame_draw(&app->frame, scopes, grid);
    typing_draw(app->typing, &screen, app->frame.composer_rect);
    requests_on_drawn(app->parts.requests);
}

Next app_next(const App *app, const char **session)
{
    if (session)
        *session = app->parts.departure.session;
    return app->parts.departure.next;
}

const char *app_parting_news(const App *app)
{
    return app->parts.departure.news;
}

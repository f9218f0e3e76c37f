#include "tui/cli/workstation.h"

#include "core/base/clock.h"
#include "core/base/text.h"
#include "tui/cli/options.h"
#include "tui/cli/registry.h"
#include "tui/cli/startup.h"
#include "tui/screen/app/loop.h"
#include "tui/screen/commands/setup.h"
#include "tui/terminal/signals.h"

enum {
    EXIT_BY_SIGNAL = 128
};

/* One run of the program, which may open one session after another. */
typedef struct {
    Cli *cli;
    Opening opening;
    Terminal *terminal;
    char *session, *handoff; /* What the agent's options point to, after the first session. */
    char *previous;          /* To go back to, should the next one not open. */
    char *last_worked;       /* The latest session shown that had begun; or NULL. */
    char *left_check;        /* The first check of the session that was shown last; or NULL. */
    char *news;              /* To say when the next one opens. */
    char *farewell;
    gboolean can_go_back, wants_demo;
    gboolean left_running; /* The session that was last shown. */
    int exit_code;
    BoardHost board;
    SessionOptions as_given;        /* For the tasks that are started on the board. */
    char *first_start, *first_root; /* Of the project that those options are for. */
    char *folder;                   /* Where the next session is opened. */
} Visit;

static void replace_take(char **field, char *text)
{
    g_free(*field);
    *field = text;
}

static gboolean fail(Visit *visit, const char *message, int exit_code)
{
    replace_take(&visit->farewell, g_strconcat("belay: ", message, NULL));
    visit->exit_code = exit_code;
    return FALSE;
}

static void set_next_session(Visit *visit, const char *session, const char *handoff)
{
    SessionOptions *options = &visit->cli->agent;

    text_assign(&visit->session, session);
    text_assign(&visit->handoff, handoff);
    options->session = visit->session;
    options->handoff = visit->handoff;
}

/* The board */

static const char *folder_in(const Visit *visit, const char *root)
{
    return g_strcmp0(root, visit->first_root) == 0 ? visit->first_start : root;
}

/* A session that is chosen on the board keeps its own checks, folders and limits. */
static void set_visiting(const Visit *visit, Cli *cli, gboolean is_visiting)
{
    cli->is_visiting = is_visiting;
    cli->agent.checks = is_visiting ? NULL : visit->as_given.checks;
    cli->agent.folders = is_visiting ? NULL : visit->as_given.folders;
    cli->agent.tries = is_visiting ? 0 : visit->as_given.tries;
    cli->agent.accept = !is_visiting && visit->as_given.accept;
}

static Connection *connect_for_board(gpointer data, const char *root, const char *session,
                                     ConnectionSpec how, GError **error)
{
    const Visit *visit = data;
    Cli cli = *visit->cli;

    set_visiting(visit, &cli, session || !g_str_equal(root, visit->first_root));
    return cli_connect(&cli, folder_in(visit, root), session, how, error);
}

static gboolean go_to_chosen(Visit *visit, const char *session)
{
    visit->opening.on_board = visit->can_go_back = FALSE;
    visit->cli->kept_model_use = KEPT_MODEL_OVER_OPTIONS;
    visit->cli->agent.card = NULL;
    set_visiting(visit, visit->cli, TRUE);
    text_assign(&visit->folder, folder_in(visit, visit->board.chosen_root));
    set_next_session(visit, session, NULL);
    return TRUE;
}

static char *describe_leaving_board(const Visit *visit)
{
    guint count = visit->board.at_work;

    return count ? g_strdup_printf("%u session%s on. `belay board` comes back.", count,
                                   count == 1 ? " goes" : "s go")
                 : NULL;
}

/* One session after another */

static void show_warning(App *app, const char *text)
{
    g_autoptr(cJSON) notice = json_typed("notice");

    json_set_string(notice, "level", "warning");
    json_set_string(notice, "text", text);
    app_on_event(app, &(Event){ .json = notice });
}

static void send_opening(Visit *visit, App *app)
{
    const SessionOptions *options = &visit->cli->agent;

    if (!text_is_blank(visit->opening.task))
        app_send_message(app, visit->opening.task);
    else if (options->card && !options->session)
        host_command(app_host(app), "/continue");
    visit->opening.task = NULL;
}

static char *describe_parting(const Visit *visit, const Status *status)
{
    g_autofree char *pending = status_pending(status);
    const char *id = status_text(status, "ready", "session");

    if (visit->left_running)
        return g_strdup_printf("Session %s goes on.\n"
                               "  belay attach %s    come back to it\n"
                               "  belay wait %s    follow it to its end\n"
                               "  belay stop %s    stop it",
                               id, id, id, id);
    if (!pending || visit->opening.guide)
        return NULL;
    return g_strdup_printf("%s; your own files do not have these changes yet.\n"
                           "  belay --resume %s    review them on screen\n"
                           "  belay diff --session %s    print them\n"
                           "  belay accept --session %s    apply them",
                           pending, id, id, id);
}

/* Returns whether another session follows. */
static gboolean go_on(Visit *visit, App *app)
{
    const Status *status = app_status(app);
    const char *session;
    Next next = app_next(app, &session);

    replace_take(&visit->farewell, visit->opening.on_board ? describe_leaving_board(visit)
                                                           : describe_parting(visit, status));
    if (next == NEXT_CHOSEN)
        return go_to_chosen(visit, session);
    visit->wants_demo = next == NEXT_DEMO;
    if (next == NEXT_STAY || next == NEXT_QUIT || next == NEXT_STOP || next == NEXT_DETACH ||
        next == NEXT_DEMO)
        return FALSE;
    if (app_parting_news(app))
        text_assign(&visit->news, app_parting_news(app));
    if (status_has_work(status) && next == NEXT_SESSION)
        replace_take(&visit->news,
                     g_strdup_printf("Session %s %s. /resume opens it again.",
                                     status_text(status, "ready", "session"),
                                     visit->left_running ? "goes on" : "was stopped"));
    if (next == NEXT_FORK)
        replace_take(&visit->news, g_strdup_printf("This is session %s, a fork of %s.", session,
                                                   status_text(status, "ready", "session")));
    g_auto(GStrv) checks = json_strv(status_latest(status, "ready"), "checks");
    replace_take(&visit->left_check, next == NEXT_SESSION && !session ? g_strdup(*checks) : NULL);
    visit->can_go_back = status_is_ready(status);
    replace_take(&visit->previous,
                 status->points->len ? g_strdup(status_text(status, "ready", "session")) : NULL);
    if (visit->previous)
        text_assign(&visit->last_worked, visit->previous);
    visit->cli->kept_model_use = next == NEXT_MODEL ? KEPT_MODEL_UNUSED : KEPT_MODEL_OVER_OPTIONS;
    if (next == NEXT_MODEL)
        options_forget_model(visit->cli);
    if (visit->can_go_back && next != NEXT_RELOAD && next != NEXT_MODEL)
        visit->cli->agent.card = NULL; /* It was for the first session. */
    if (next == NEXT_SESSION && !session && g_str_equal(visit->folder, visit->first_start))
        set_visiting(visit, visit->cli, FALSE);
    if (status->points->len || (next != NEXT_RELOAD && next != NEXT_MODEL))
        visit->cli->agent.tries = 0; /* They were for the first turn. */
    if (visit->can_go_back || next == NEXT_SESSION)
        set_next_session(visit, next == NEXT_HANDOFF ? NULL : session,
                         next == NEXT_HANDOFF ? session : NULL);
    return TRUE;
}

static gboolean recover(Visit *visit, const App *app, const cJSON *fatal)
{
    const char *message = json_string(fatal, "error", "");

    if (visit->cli->is_visiting && !visit->can_go_back && !status_is_ready(app_status(app))) {
        visit->opening.on_board = TRUE;
        text_assign(&visit->news, message);
        set_next_session(visit, NULL, NULL);
        return TRUE;
    }
    if (!visit->can_go_back || status_is_ready(app_status(app)))
        return fail(visit, message, (int)json_int(fatal, "exit_code", EXIT_FAILED));
    visit->can_go_back = FALSE;
    text_assign(&visit->news, message);
    set_next_session(visit, visit->previous, NULL);
    return TRUE;
}

static gboolean keeps_running(const Cli *cli)
{
    return !cli->agent.script && settings_switch(cli->settings, "screen", "keep_running", TRUE);
}

/* The demo's script cannot cross to another process, and its project does not outlast it. */
static Connection *connect_to_session(const Cli *cli, gboolean only_attaches, GError **error)
{
    ConnectionSpec spec = {
        .options = &cli->agent,
        .hello = { .role = CLIENT_SCREEN,
                   .from_seq = 1,
                   .stops_on_leaving = !keeps_running(cli),
                   .converses = TRUE },
        .kind = cli->agent.script ? SERVER_PRIVATE : SERVER_STANDALONE,
        .only_attaches = only_attaches,
        .returns_at_once = TRUE,
    };

    return connection_open(&spec, error);
}

static void draw_first_frame(App *app, Terminal *terminal)
{
    Grid *grid = terminal_new_grid(terminal);

    app_set_time(app, clock_steady_ms());
    app_draw(app, grid);
    terminal_show_take(terminal, grid);
}

/* Without a model there is no connection, and no error. A running session has its own. */
static Connection *begin(Visit *visit, App *app, GError **error)
{
    Cli *cli = visit->cli;
    gboolean has_model = cli->agent.script || !setup_is_needed(cli->settings);
    Connection *connection = has_model ? NULL : connect_to_session(cli, TRUE, NULL);
    g_autofree char *news = g_steal_pointer(&visit->news);

    app_attach(app, visit->terminal);
    app_begin_tour(app, visit->opening.guide);
    for (guint i = 0; i < cli->warnings->len; i++)
        show_warning(app, cli->warnings->pdata[i]);
    if (news)
        ui_flash(app_host(app)->ui, ROLE_WARNING, "%s", news);
    if (has_model || connection)
        send_opening(visit, app);
    else
        app_begin_setup(app);
    draw_first_frame(app, visit->terminal);
    app_look_around(app);
    if (has_model)
        connection = connect_to_session(cli, FALSE, error);
    if (connection && connection_found_server(connection) &&
        cli->kept_model_use == KEPT_MODEL_UNDER_OPTIONS && options_shape_session(cli))
        show_warning(app, "This session was already running, so it keeps its own model, checks and "
                          "limits. /model, /check and /budget change them.");
    return connection;
}

static void begin_board(Visit *visit, App *app)
{
    g_autofree char *warnings = text_join(visit->cli->warnings, " ");
    g_autofree char *news = g_steal_pointer(&visit->news);

    app_attach(app, visit->terminal);
    app_begin_board(app);
    if (news || *warnings)
        ui_flash(app_host(app)->ui, ROLE_WARNING, "%s", news ? news : warnings);
    draw_first_frame(app, visit->terminal);
}

/* A session that works goes on, unless the person chose to stop it. One that is idle ends with its
 * jobs, but not over a lost terminal. Either goes on while another screen shows it. */
static gboolean leave_session(const Visit *visit, const App *app, Connection *connection,
                              int ended_by)
{
    const Status *status = app_status(app);
    Next next = app_next(app, NULL);
    gboolean stays = keeps_running(visit->cli) &&
                     (ended_by || next == NEXT_DETACH || next == NEXT_CHOSEN ||
                      ((next == NEXT_SESSION || next == NEXT_FORK) && status_has_work(status)));

    if (!stays && connection_stop(connection, TRUE))
        return FALSE;
    if (next == NEXT_STOP)
        connection_interrupt(connection);
    return next != NEXT_STOP && status_has_work(status);
}

static gboolean show_session(Visit *visit)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(App) app = app_new(visit->cli->project, visit->cli->settings, &error);
    int ended_by = 0;

    if (!app)
        return fail(visit, error->message, EXIT_USAGE);
    if (!visit->cli->agent.script)
        app_offer_board(app, &visit->board);
    if (visit->opening.on_board)
        begin_board(visit, app);
    g_autoptr(Connection) connection = visit->opening.on_board ? NULL : begin(visit, app, &error);
    if (error) {
        g_autoptr(cJSON) refusal = event_fatal(error);
        return recover(visit, app, refusal);
    }
    g_autoptr(Event) fatal = loop_run(app, visit->terminal, connection, &ended_by);

    visit->left_running = connection && !fatal && leave_session(visit, app, connection, ended_by);
    visit->exit_code = ended_by ? EXIT_BY_SIGNAL + ended_by : EXIT_OK;
    return fatal ? recover(visit, app, fatal->json) : go_on(visit, app);
}

/* A check from an option or a card stays with its session, which after `belay attach` is news. */
static void mention_left_check(Visit *visit)
{
    g_autofree char *check = g_steal_pointer(&visit->left_check);
    g_auto(GStrv) defaults = settings_keys(visit->cli->settings, "checks");

    if (check && !*defaults && !visit->cli->agent.checks)
        replace_take(&visit->news,
                     g_strdup_printf("%s%sThe last session's check was its own. To use it here: "
                                     "/check %s",
                                     visit->news ? visit->news : "", visit->news ? " " : "",
                                     check));
}

/* After `belay attach`, only the session that was shown may know of a model. */
static gboolean enter_next(Visit *visit, GError **error)
{
    Cli *cli = visit->cli;

    if (!cli_enter(cli, visit->folder, error))
        return FALSE;
    mention_left_check(visit);
    if (!visit->last_worked || !setup_is_needed(cli->settings))
        return TRUE;
    cli->model_lender = visit->last_worked;
    gboolean entered = cli_enter(cli, visit->folder, error);
    cli->model_lender = NULL;
    return entered;
}

/* Each session starts from the settings as they are then: a check, a model or trust may be new. */
static void show_sessions(Visit *visit)
{
    g_autoptr(GError) error = NULL;

    visit->as_given = visit->cli->agent;
    visit->first_root = g_strdup(visit->cli->project->root);
    visit->first_start = g_strdup(visit->cli->project->start);
    visit->folder = g_strdup(visit->first_start);
    visit->board = (BoardHost){ connect_for_board, visit, .of_all = visit->opening.of_all };
    while (show_session(visit) && enter_next(visit, &error))
        continue;
    g_free(visit->board.chosen_root);
    g_free(visit->board.chosen_key);
    g_free(visit->first_root);
    g_free(visit->first_start);
    g_free(visit->folder);
    if (error)
        fail(visit, error->message, EXIT_USAGE);
}

int workstation_open(Cli *cli, const Opening *opening)
{
    g_autoptr(GError) error = NULL;
    Visit visit = { .cli = cli, .opening = *opening };

    signals_catch();
    visit.terminal =
        terminal_open(settings_text(cli->settings, "screen", "theme", "terminal"), &error);
    if (!visit.terminal)
        return cli_fail(error);
    terminal_set_mouse(visit.terminal, settings_switch(cli->settings, "screen", "mouse", TRUE));
    show_sessions(&visit);
    terminal_close(visit.terminal);
    if (visit.farewell)
        cli_say("%s", visit.farewell);
    set_next_session(&visit, NULL, NULL);
    g_free(visit.previous);
    g_free(visit.last_worked);
    g_free(visit.left_check);
    g_free(visit.news);
    g_free(visit.farewell);
    return visit.wants_demo ? demo_run(cli) : visit.exit_code;
}

/* A lone word that is nearly a command would otherwise go to the model as a task. */
static const char *meant_command(const char *task)
{
    static const char *const known[][2] = {
        { "help", "--help" },          { "status", "sessions" }, { "report", "show report" },
        { "trace", "show trace" },     { "plan", "show plan" },  { "state", "show state" },
        { "handoff", "show handoff" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(known); i++)
        if (g_str_equal(task, known[i][0]))
            return known[i][1];
    for (const Subcommand *const *command = subcommands + 1; *command; command++) {
        const char *name = (*command)->name;
        if ((*command)->fits ? g_str_equal(task, name)
                             : !strchr(task, ' ') && strncmp(task, name, 3) == 0 &&
                                   ABS((int)strlen(task) - (int)strlen(name)) <= 1)
            return name;
    }
    return NULL;
}

static int workstation_run(Cli *cli)
{
    g_autofree char *task = g_strjoinv(" ", cli->args);

    if (meant_command(task)) {
        cli_say("belay: Did you mean `belay %s`? A command comes first, before any option. To send "
                "\"%s\" as a task, type it in the workstation.",
                meant_command(task), task);
        return EXIT_USAGE;
    }
    return workstation_open(cli, &(Opening){ .task = task });
}

const Subcommand subcommand_workstation = {
    .name = "workstation",
    .usage = "[TASK]",
    .summary = "Open the workstation on the project around this folder",
    .runs_agent = TRUE,
    .takes_tries = TRUE,
    .is_screen = TRUE,
    .run = workstation_run,
};

static int attach_run(Cli *cli)
{
    return workstation_open(cli, &(Opening){ 0 });
}

const Subcommand subcommand_attach = {
    .name = "attach",
    .usage = "[ID]",
    .summary = "Open the workstation on a session, running or not",
    .runs_agent = TRUE,
    .takes_tries = TRUE,
    .takes_session = TRUE,
    .is_screen = TRUE,
    .fits = options_name_a_session,
    .run = attach_run,
};

static gboolean of_all_projects;

static int board_run(Cli *cli)
{
    if (cli->agent.session || cli->agent.handoff || cli->agent.card) {
        cli_say("belay: The board's options are for the tasks that you start on it, so it takes "
                "no session, handoff or card.");
        return EXIT_USAGE;
    }
    return workstation_open(cli, &(Opening){ .on_board = TRUE, .of_all = of_all_projects });
}

static gboolean is_nothing(char *const *args)
{
    return !args[0];
}

const Subcommand subcommand_board = {
    .name = "board",
    .usage = "",
    .summary = "Supervise all sessions from one screen",
    .options =
        (const GOptionEntry[]){
            { "all", 0, 0, G_OPTION_ARG_NONE, &of_all_projects, "Those of every project", NULL },
            G_OPTION_ENTRY_NULL,
        },
    .runs_agent = TRUE,
    .takes_tries = TRUE,
    .is_screen = TRUE,
    .fits = is_nothing,
    .run = board_run,
};

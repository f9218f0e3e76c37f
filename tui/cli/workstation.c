#include "tui/cli/workstation.h"

#include "core/base/text.h"
#include "tui/cli/options.h"
#include "tui/cli/registry.h"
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
    char *complaint;         /* Why it did not. */
    char *farewell;
    gboolean can_go_back, wants_demo;
    int exit_code;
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

static void aim(Visit *visit, const char *session, const char *handoff)
{
    AgentOptions *options = &visit->cli->agent;

    replace_take(&visit->session, g_strdup(session));
    replace_take(&visit->handoff, g_strdup(handoff));
    options->session = visit->session;
    options->handoff = visit->handoff;
}

static void show_warnings(const Visit *visit, App *app)
{
    for (guint i = 0; i < visit->cli->warnings->len; i++) {
        g_autoptr(cJSON) notice = json_typed("notice");

        json_set_string(notice, "level", "warning");
        json_set_string(notice, "text", visit->cli->warnings->pdata[i]);
        app_on_event(app, &(Event){ .json = notice });
    }
}

static void send_opening(Visit *visit, App *app)
{
    const AgentOptions *options = &visit->cli->agent;

    if (!text_is_blank(visit->opening.task))
        app_send_message(app, visit->opening.task);
    else if (options->card && !options->session)
        host_command(app_host(app), "/continue");
    visit->opening.task = NULL;
}

static char *describe_pending(const Visit *visit, const Status *status)
{
    g_autofree char *pending = status_pending(status);
    const char *id = status_text(status, "ready", "session");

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

    replace_take(&visit->farewell, describe_pending(visit, status));
    visit->wants_demo = next == NEXT_DEMO;
    if (next == NEXT_STAY || next == NEXT_QUIT || next == NEXT_DEMO)
        return FALSE;
    visit->can_go_back = status_is_ready(status);
    replace_take(&visit->previous,
                 status->points->len ? g_strdup(status_text(status, "ready", "session")) : NULL);
    visit->cli->recall = next == NEXT_MODEL ? RECALL_NOT : RECALL_OVER;
    if (next == NEXT_MODEL)
        options_forget_model(visit->cli);
    if (visit->can_go_back && next != NEXT_RELOAD && next != NEXT_MODEL)
        visit->cli->agent.card = NULL; /* It was for the first session. */
    if (visit->can_go_back)
        aim(visit, next == NEXT_HANDOFF ? NULL : session, next == NEXT_HANDOFF ? session : NULL);
    return TRUE;
}

static gboolean recover(Visit *visit, const App *app, const cJSON *fatal)
{
    const char *message = json_string(fatal, "error", "");

    if (!visit->can_go_back || status_is_ready(app_status(app)))
        return fail(visit, message, (int)json_int(fatal, "exit_code", EXIT_FAILED));
    visit->can_go_back = FALSE;
    replace_take(&visit->complaint, g_strdup(message));
    aim(visit, visit->previous, NULL);
    return TRUE;
}

static Agent *begin(Visit *visit, App *app)
{
    Cli *cli = visit->cli;
    Grid *grid = terminal_new_grid(visit->terminal);
    gboolean has_model = cli->agent.script || !setup_is_needed(cli->settings);
    g_autofree char *complaint = g_steal_pointer(&visit->complaint);

    app_attach(app, visit->terminal);
    app_begin_tour(app, visit->opening.guide);
    show_warnings(visit, app);
    if (complaint)
        ui_flash(app_host(app)->ui, ROLE_FAILED, "%s", complaint);
    if (has_model)
        send_opening(visit, app);
    else
        app_begin_setup(app);
    app_draw(app, grid);
    terminal_show_take(visit->terminal, grid);
    app_look_around(app);
    return has_model ? agent_start(&cli->agent) : NULL;
}

static gboolean sit(Visit *visit)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(App) app = app_new(visit->cli->project, visit->cli->settings, &error);
    int ended_by = 0;

    if (!app)
        return fail(visit, error->message, EXIT_USAGE);
    Agent *agent = begin(visit, app);
    g_autoptr(Event) fatal = loop_run(app, visit->terminal, agent, &ended_by);

    g_clear_pointer(&agent, agent_free);
    visit->exit_code = ended_by ? EXIT_BY_SIGNAL + ended_by : EXIT_OK;
    return fatal ? recover(visit, app, fatal->json) : go_on(visit, app);
}

/* Each session starts from the settings as they are then: a check, a model or trust may be new. */
static void sit_through_sessions(Visit *visit)
{
    g_autofree char *folder = g_strdup(visit->cli->project->start);
    g_autoptr(GError) error = NULL;

    while (sit(visit) && cli_enter(visit->cli, folder, &error))
        continue;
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
    sit_through_sessions(&visit);
    terminal_close(visit.terminal);
    if (visit.farewell)
        cli_say("%s", visit.farewell);
    aim(&visit, NULL, NULL);
    g_free(visit.previous);
    g_free(visit.complaint);
    g_free(visit.farewell);
    return visit.wants_demo ? demo_run(cli) : visit.exit_code;
}

/* A lone word that is nearly a command would otherwise go to the model as a task. */
static const char *meant_command(const char *task)
{
    if (g_str_equal(task, "help"))
        return "--help";
    if (g_str_equal(task, "status"))
        return "sessions";
    for (const Subcommand *const *command = subcommands + 1; *command; command++) {
        const char *name = (*command)->name;
        if (!strchr(task, ' ') && strncmp(task, name, 3) == 0 &&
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
    .is_screen = TRUE,
    .run = workstation_run,
};

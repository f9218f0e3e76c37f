#include "tui/cli/startup.h"

#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/policy/trust.h"
#include "core/session/server.h"
#include "tools/registry.h"
#include "tui/cli/options.h"
#include "tui/cli/registry.h"

static gboolean load_files(Settings *settings, const Project *project, GPtrArray *warnings,
                           GError **error)
{
    g_autofree char *users = paths_config("config");
    g_autofree char *own = g_build_filename(project->root, ".belay", "config", NULL);
    g_autofree char *answers = project_answers_path(project);
    Trust trust = trust_state(project);

    if (trust == TRUST_MISSING)
        g_ptr_array_add(warnings,
                        g_strdup("This project's own settings and MCP servers are ignored "
                                 "until you trust them: see `belay trust`."));
    return settings_load(settings, users, ORIGIN_USER, error) &&
           settings_load(settings, answers, ORIGIN_USER, error) &&
           (trust != TRUST_GIVEN || settings_load(settings, own, ORIGIN_PROJECT, error));
}

gboolean cli_enter(Cli *cli, const char *folder, GError **error)
{
    g_autoptr(Project) project = project_find(folder, error);
    g_autoptr(Settings) settings = settings_new();

    g_ptr_array_set_size(cli->warnings, 0);
    if (!project || !load_files(settings, project, cli->warnings, error) ||
        !options_load_kept_model(cli, project, error))
        return FALSE;
    options_apply(cli, settings);
    if (!settings_validate(settings, setting_specs, cli->warnings, error))
        return FALSE;
    g_clear_pointer(&cli->project, project_free);
    g_clear_pointer(&cli->settings, settings_free);
    cli->agent.project = cli->project = g_steal_pointer(&project);
    cli->agent.settings = cli->settings = g_steal_pointer(&settings);
    return TRUE;
}

Connection *cli_connect(const Cli *cli, const char *folder, const char *session, ConnectionSpec how,
                        GError **error)
{
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    Cli other = { .warnings = warnings,
                  .overrides = cli->overrides,
                  .kept_model_use = KEPT_MODEL_OVER_OPTIONS };
    Connection *connection = NULL;

    other.agent = session ? (SessionOptions){ 0 } : cli->agent;
    other.agent.session = session;
    other.is_visiting = session || cli->is_visiting;
    other.agent.handoff = other.agent.card = NULL;
    other.agent.on_gate = ON_GATE_ASK;
    other.agent.converses = FALSE;
    how.options = &other.agent;
    how.kind = SERVER_STANDALONE;
    if (cli_enter(&other, folder, error))
        connection = connection_open(&how, error);
    g_clear_pointer(&other.project, project_free);
    g_clear_pointer(&other.settings, settings_free);
    g_clear_pointer(&other.kept_model, settings_free);
    return connection;
}

/* As `head` does once it has its lines, which is no news to the person. */
static gboolean reader_has_left(void)
{
    struct pollfd output = { .fd = STDOUT_FILENO };

    return poll(&output, 1, 0) > 0 && (output.revents & POLLERR);
}

static int run(Cli *cli, const Subcommand *command, char **argv)
{
    g_autoptr(GError) error = NULL;

    if (!options_parse(cli, command, argv, &error) || !cli_enter(cli, ".", &error))
        return cli_fail(error);
    for (guint i = 0; command->runs_agent && !command->is_screen && i < cli->warnings->len; i++)
        cli_say("belay: warning: %s", (const char *)cli->warnings->pdata[i]);
    if (cli->project->news && !command->is_screen)
        cli_say("belay: %s", cli->project->news);
    else if (cli->project->news)
        g_ptr_array_add(cli->warnings, g_strdup(cli->project->news));
    int code = command->run(cli);
    if (code == EXIT_OK && (fflush(stdout) != 0 || ferror(stdout))) {
        if (!reader_has_left())
            cli_say("belay: Cannot write the output.");
        return EXIT_FAILED;
    }
    return code;
}

int cli_main(const Subcommand *command, char **argv)
{
    Cli cli = { .warnings = g_ptr_array_new_with_free_func(g_free),
                .agent = { .toolbox = &toolbox, .run_server = server_run_take } };
    int code = run(&cli, command, argv);

    g_clear_pointer(&cli.project, project_free);
    g_clear_pointer(&cli.settings, settings_free);
    g_clear_pointer(&cli.kept_model, settings_free);
    g_ptr_array_unref(cli.warnings);
    g_ptr_array_unref(cli.overrides);
    g_strfreev(cli.args);
    return code;
}

/* belay acp. */
#include "core/acp/editor.h"
#include "tui/cli/startup.h"

static const SessionOptions *enter(gpointer data, const char *folder, const char *session,
                                   const GPtrArray **warnings, GError **error)
{
    Cli *cli = data;

    cli->agent.session = session; /* So that it goes on with its own model. */
    gboolean ok = !folder || cli_enter(cli, folder, error);
    cli->agent.session = NULL;
    *warnings = cli->warnings;
    return ok ? &cli->agent : NULL;
}

static int acp_run(Cli *cli)
{
    g_autoptr(GError) error = NULL;

    return acp_serve(&(AcpHost){ enter, cli }, &error) ? EXIT_OK : cli_fail(error);
}

const Subcommand subcommand_acp = {
    .name = "acp",
    .usage = "",
    .summary = "Let an editor drive belay, by the Agent Client Protocol on stdio",
    .runs_agent = TRUE,
    .run = acp_run,
};

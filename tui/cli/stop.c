/* belay stop: interrupts a session, and ends its jobs and its server. */
#include "core/session/sessions.h"
#include "tui/cli/client.h"
#include "tui/cli/options.h"

/* Returns what to say. */
static const char *stop(const Cli *cli, const char *session, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(Connection) connection = connection_open(
        &(ConnectionSpec){ .options = &cli->agent, .only_attaches = TRUE }, &failure);
    gboolean has_no_server = error_is(failure, BELAY_ERROR_NOT_FOUND);

    if (has_no_server && !sessions_is_open(cli->project, session))
        return "was not running";
    if (connection)
        connection_stop(connection, FALSE);
    else if (error_is(failure, BELAY_ERROR_CONFLICT))
        connection_stop_foreign(cli->project, session, error);
    else if (has_no_server)
        error_set(error, BELAY_ERROR_BUSY,
                  "Session %s is open in a belay that has no socket. Quit that one.", session);
    else
        g_propagate_error(error, g_steal_pointer(&failure));
    return *error ? NULL : "is stopped. Its pending changes are kept";
}

static int stop_run(Cli *cli)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *session = sessions_find(cli->project, cli->agent.session, &error);
    g_autoptr(cJSON) done = json_typed("done");

    cli->agent.session = session;
    const char *outcome = session ? stop(cli, session, &error) : NULL;
    if (!outcome)
        return client_report_error(cli, error);
    g_autoptr(cJSON) others = client_other_open_sessions(cli, session);
    client_name_others(others);
    json_set_bool(done, "ok", TRUE);
    json_set_printf(done, "text", "Session %s %s.", session, outcome);
    return client_report(cli, done);
}

const Subcommand subcommand_stop = {
    .name = "stop",
    .usage = "[ID]",
    .summary = "Interrupt a session, and end its jobs and its server",
    .takes_session = TRUE,
    .fits = options_name_a_session,
    .run = stop_run,
};

/* belay verify: the checks, on the view as it is now. */
#include "core/session/others.h"
#include "tui/cli/client.h"
#include "tui/cli/startup.h"

enum {
    SIDE_BY_SIDE = 4 /* Sessions that --stale has open at once. */
};

static gboolean signs_off, proves, of_stale;
static char *excepted;

static int finish_recheck_take(const Cli *cli, Connection *taken)
{
    g_autoptr(Connection) connection = taken;

    for (;;) {
        g_autoptr(Event) event = connection_wait(connection, NULL);
        cJSON *answer = event->json;

        if (!json_is(answer, "type", "done") && !json_is(answer, "type", "fatal"))
            continue;
        json_set_string(answer, "session", connection_session(connection));
        if (!cli->json)
            json_set_printf(answer, "text", "%s  %s", connection_session(connection),
                            json_string(answer, "text", "not checked"));
        return client_report(cli, answer);
    }
}

static int verify_stale(const Cli *cli)
{
    g_autoptr(GPtrArray) ids = others_waiting(cli->project, cli->settings, excepted, G_MAXUINT);
    GQueue open = G_QUEUE_INIT;
    gboolean all_pass = TRUE;

    if (!ids->len)
        cli_say("No recent session has a finished change pending.");
    for (guint i = 0; i < ids->len; i++) {
        g_autoptr(GError) error = NULL;
        Connection *connection =
            cli_connect(cli, cli->project->root, ids->pdata[i],
                        (ConnectionSpec){ .hello.role = CLIENT_CHORE }, &error);

        if (connection) {
            connection_send_take(connection, json_typed("recheck"));
            g_queue_push_tail(&open, connection);
        } else {
            all_pass &= client_report_error(cli, error) == EXIT_OK;
        }
        while (open.length >= (i + 1 < ids->len ? SIDE_BY_SIDE : 1))
            all_pass &= finish_recheck_take(cli, g_queue_pop_head(&open)) == EXIT_OK;
    }
    return all_pass ? EXIT_OK : EXIT_FAILED;
}

static int sign_off(const Cli *cli, Connection *connection)
{
    g_autoptr(Event) named = client_name_change(connection);

    if (!json_true(named->json, "ok"))
        return client_report(cli, named->json);
    cJSON *request = json_typed("sign_off");
    json_set_copy(request, "change", json_get(named->json, "id"));
    return client_do_take(cli, connection, request, FALSE);
}

static int verify_one(const Cli *cli)
{
    g_autoptr(GError) error = NULL;
    /* Checks take long, so others may attach meanwhile. */
    g_autoptr(Connection) connection =
        client_open(cli, SERVER_OWNED, &(Hello){ .role = CLIENT_FOLLOWER }, &error);

    if (!connection)
        return client_report_error(cli, error);
    int code = signs_off ? sign_off(cli, connection) : EXIT_OK;
    if (code != EXIT_OK)
        return code;
    cJSON *request = json_typed(proves ? "prove" : "verify");
    if (proves)
        json_set_bool(request, "verify", TRUE);
    return client_do_take(cli, connection, request, TRUE);
}

static int verify_run(Cli *cli)
{
    if (of_stale && (cli->names_session || cli->agent.checks || signs_off || proves)) {
        cli_say("belay: --stale checks each session with its own checks, so it goes alone.");
        return EXIT_USAGE;
    }
    if (excepted && !of_stale) {
        cli_say("belay: --except goes with --stale.");
        return EXIT_USAGE;
    }
    return of_stale ? verify_stale(cli) : verify_one(cli);
}

const Subcommand subcommand_verify = {
    .name = "verify",
    .summary = "Run the checks on the view as it is now",
    .options =
        (const GOptionEntry[]){
            { "sign-off", 0, 0, G_OPTION_ARG_NONE, &signs_off,
              "First sign the card's sentences and your tasks", NULL },
            { "proof", 0, 0, G_OPTION_ARG_NONE, &proves,
              "Then find how much a pass proves, whatever [proof] mode says", NULL },
            { "stale", 0, 0, G_OPTION_ARG_NONE, &of_stale,
              "Check each recent session whose pass your files have outdated", NULL },
            { "except", 0, 0, G_OPTION_ARG_FILENAME, &excepted, "With --stale: but not this one",
              "ID" },
            G_OPTION_ENTRY_NULL,
        },
    .takes_session = TRUE,
    .run = verify_run,
};

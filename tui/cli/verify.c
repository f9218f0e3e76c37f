/* belay verify: the checks, on the view as it is now. */
#include "tui/cli/client.h"

static gboolean signs_off, proves;

static int sign_off(const Cli *cli, Connection *connection)
{
    g_autoptr(Event) named = client_name_change(connection);

    if (!json_true(named->json, "ok"))
        return client_report(cli, named->json);
    cJSON *request = json_typed("sign_off");
    json_set_copy(request, "change", json_get(named->json, "id"));
    return client_do_take(cli, connection, request, FALSE);
}

static int verify_run(Cli *cli)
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

const Subcommand subcommand_verify = {
    .name = "verify",
    .summary = "Run the checks on the view as it is now",
    .options =
        (const GOptionEntry[]){
            { "sign-off", 0, 0, G_OPTION_ARG_NONE, &signs_off,
              "First sign the card's sentences and your tasks", NULL },
            { "proof", 0, 0, G_OPTION_ARG_NONE, &proves,
              "Then find how much a pass proves, whatever [proof] mode says", NULL },
            G_OPTION_ENTRY_NULL,
        },
    .takes_session = TRUE,
    .run = verify_run,
};

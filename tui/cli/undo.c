/* belay undo. */
#include "tui/cli/client.h"

static int to_step = G_MININT;
static gboolean conversation, keeps_files, takes_back;

static int take_back(const Cli *cli, Connection *connection)
{
    g_autoptr(Event) status = client_ask_take(connection, json_typed("status"), FALSE);

    if (!json_true(status->json, "ok"))
        return client_report(cli, status->json);
    cJSON *request = json_typed("take_back");
    json_set_copy(request, "review", json_get(status->json, "last_review"));
    return client_do_take(cli, connection, request, FALSE);
}

static int undo(const Cli *cli, Connection *connection)
{
    g_autoptr(Event) named = client_name_change(connection);

    if (!json_true(named->json, "ok"))
        return client_report(cli, named->json);
    cJSON *request = json_typed("undo");
    json_set_number(request, "record", json_number(named->json, "record", 0));
    if (to_step != G_MININT)
        json_set_number(request, "step", to_step);
    json_set_bool(request, "files", !keeps_files);
    json_set_bool(request, "conversation", conversation || keeps_files);
    return client_do_take(cli, connection, request, FALSE);
}

static int undo_run(Cli *cli)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Connection) connection = client_open_briefly(cli, &error);

    if (!connection)
        return client_report_error(cli, error);
    if (takes_back && (to_step != G_MININT || conversation || keeps_files))
        cli_say("belay: --review takes back one answer. The other options do not apply to it.");
    return takes_back ? take_back(cli, connection) : undo(cli, connection);
}

const Subcommand subcommand_undo = {
    .name = "undo",
    .summary = "Take back the last step that changed files",
    .options =
        (const GOptionEntry[]){
            { "to", 0, 0, G_OPTION_ARG_INT, &to_step,
              "Go back to just after this step; 0 is the start", "STEP" },
            { "conversation", 0, 0, G_OPTION_ARG_NONE, &conversation, "Rewind the conversation too",
              NULL },
            { "keep-files", 0, 0, G_OPTION_ARG_NONE, &keeps_files, "Rewind only the conversation",
              NULL },
            { "review", 0, 0, G_OPTION_ARG_NONE, &takes_back,
              "Take back your last accept or reject instead", NULL },
            G_OPTION_ENTRY_NULL,
        },
    .takes_session = TRUE,
    .run = undo_run,
};

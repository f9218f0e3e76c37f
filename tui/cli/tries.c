/* belay tries: the ranking of a session's tries, and the choice among them. */
#include "core/protocol/sentence.h"
#include "core/session/sessions.h"
#include "core/session/try-choice.h"
#include "tui/cli/client.h"
#include "tui/cli/options.h"

static char *kept;

static int keep(const Cli *cli, const cJSON *ranking)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *said = try_choice_keep(cli->project, cli->settings, ranking, kept, &error);
    g_autoptr(cJSON) done = json_typed("done");

    if (!said)
        return client_report_error(cli, error);
    json_set_bool(done, "ok", TRUE);
    json_set_string(done, "text", said);
    return client_report(cli, done);
}

static int tries_run(Cli *cli)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *session = sessions_find(cli->project, cli->agent.session, &error);
    g_autoptr(cJSON) ranking = session ? try_choice_list(cli->project, session, &error) : NULL;
    g_autoptr(cJSON) event = json_typed("tries");

    if (!ranking)
        return client_report_error(cli, error);
    if (kept)
        return keep(cli, ranking);
    json_set_copy(event, "ranking", ranking);
    g_autofree char *text = event_sentence(event, FALSE);
    if (cli->json)
        cli_print_json(event);
    else
        client_print(text);
    return EXIT_OK;
}

const Subcommand subcommand_tries = {
    .name = "tries",
    .usage = "[ID]",
    .summary = "Show how a session's tries rank, or keep one and drop the rest",
    .options =
        (const GOptionEntry[]){
            { "keep", 0, 0, G_OPTION_ARG_FILENAME, &kept,
              "Drop all but this one: its number, its session or \"best\"", "TRY" },
            G_OPTION_ENTRY_NULL,
        },
    .takes_session = TRUE,
    .fits = options_name_a_session,
    .run = tries_run,
};

/* belay say: a message for a session. One that is not running is resumed, detached. */
#include "tui/cli/client.h"

static const char *what_follows(const cJSON *status)
{
    if (json_is(json_get(status, "gate"), "type", "question"))
        return "The agent gets it once its question has an answer: `belay approve ANSWER`.";
    if (json_get(status, "gate"))
        return "The agent gets it once the waiting gate has an answer. `belay wait` shows that.";
    return "The agent gets it at its next step. `belay wait` follows the session.";
}

static int say_run(Cli *cli)
{
    g_autoptr(GError) error = NULL;

    cli->agent.on_gate = ON_GATE_ASK;
    g_autoptr(Connection) connection =
        client_open(cli, SERVER_STANDALONE, &(Hello){ .role = CLIENT_SCRIPT }, &error);
    if (!connection)
        return client_report_error(cli, error);
    g_autoptr(Event) status = client_ask_take(connection, json_typed("status"), FALSE);
    if (!json_true(status->json, "ok"))
        return client_report(cli, status->json);
    cJSON *request = json_typed("message");
    json_set_string(request, "text", cli->args[0]);
    g_autoptr(Event) done = client_ask_take(connection, request, FALSE);
    g_autoptr(cJSON) others = client_other_open_sessions(cli, connection_session(connection));
    int code = client_report(cli, done->json);

    if (code == EXIT_OK && !cli->json && !json_get(done->json, "text"))
        cli_say("%s", json_true(status->json, "in_turn")
                          ? what_follows(status->json)
                          : "The session was not working, so this starts a turn. `belay wait` "
                            "follows it.");
    client_name_others(others);
    return code;
}

static gboolean is_one_text(char *const *args)
{
    return args[0] && !args[1];
}

const Subcommand subcommand_say = {
    .name = "say",
    .usage = "TEXT",
    .summary = "Send a session a message",
    .takes_session = TRUE,
    .fits = is_one_text,
    .run = say_run,
};

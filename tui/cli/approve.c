/* belay approve and deny: the answer to a gate, whether or not its session is running. */
#include "core/base/text.h"
#include "core/protocol/sentence.h"
#include "core/session/sessions.h"
#include "tui/cli/client.h"

static gboolean always, registries;
static int named_gate;

/* A running session may have moved on to a gate that nobody here has seen. So the answer is for the
 * one that `belay wait` last printed, if there is one. */
static gint64 choose_gate(const Cli *cli, Connection *connection, const cJSON *waiting)
{
    gint64 printed = connection_found_server(connection)
                         ? sessions_printed_gate(cli->project, connection_session(connection))
                         : 0;

    if (named_gate)
        return named_gate;
    return printed ? printed : json_int(waiting, "seq", 0);
}

/* `belay approve ID` names a session, as `belay wait ID` does. Only a whole id is taken so. */
static char **take_session(Cli *cli)
{
    const char *word = cli->args[0];
    g_autofree char *id =
        word && !cli->names_session ? sessions_find(cli->project, word, NULL) : NULL;

    if (!id || !g_str_equal(id, word))
        return cli->args;
    cli->agent.session = word;
    cli->names_session = TRUE;
    return cli->args + 1;
}

/* The latest session may not be the one whose gate the person has in mind. */
static gboolean is_clearly_meant(const Cli *cli, Connection *connection, const cJSON *others,
                                 GError **error)
{
    const cJSON *row;

    cJSON_ArrayForEach (row, others)
        if (json_is(row, "status", "waiting") &&
            (connection_found_server(connection) ||
             sessions_printed_gate(cli->project, json_string(row, "id", ""))))
            return error_set(
                error, BELAY_ERROR_USAGE,
                "More than one session waits, so nothing was answered. For the latest, "
                "add --session %s.",
                connection_session(connection));
    return TRUE;
}

static gboolean is_answer_enough(const cJSON *waiting, const char *decision, const char *text,
                                 GError **error)
{
    const char *server = json_string(waiting, "server", NULL);

    if (!json_is(waiting, "type", "question") || g_str_equal(decision, "no") ||
        !text_is_blank(text))
        return TRUE;
    if (server)
        return error_set(error, BELAY_ERROR_USAGE,
                         "The MCP server %s asks a question, so give the answer: belay approve "
                         "\"ANSWER\". `belay deny` declines its form.",
                         server);
    return error_set(error, BELAY_ERROR_USAGE,
                     "The agent asks a question, so give the answer: belay approve \"ANSWER\". "
                     "`belay deny` lets it choose.");
}

static int answer(Cli *cli, const char *decision)
{
    g_autofree char *comment = g_strjoinv(" ", take_session(cli));
    g_autoptr(GError) error = NULL;
    g_autoptr(Connection) connection = client_open_briefly(cli, &error);

    if (!connection)
        return client_report_error(cli, error);
    g_autoptr(Event) status = client_ask_take(connection, json_typed("status"), FALSE);
    const cJSON *waiting = json_get(status->json, "gate");
    gint64 gate = choose_gate(cli, connection, waiting);

    if (!json_true(status->json, "ok"))
        return client_report(cli, status->json);
    g_autoptr(cJSON) others = client_other_open_sessions(cli, connection_session(connection));
    if (waiting && is_clearly_meant(cli, connection, others, &error) &&
        connection_found_server(connection))
        is_answer_enough(waiting, decision, comment, &error);
    if (error || !waiting)
        client_name_others(others);
    if (error)
        return client_report_error(cli, error);
    cJSON *request = json_typed("answer");
    json_set_number(request, "gate", (double)gate);
    json_set_string(request, "decision", decision);
    json_set_string(request, "text", comment);
    int code = client_do_take(cli, connection, request, FALSE);
    g_autofree char *other =
        waiting && json_int(waiting, "seq", 0) != gate ? event_sentence(waiting, FALSE) : NULL;

    if (other)
        cli_say("%s", other);
    /* Otherwise the printed gate stays, so that a second answer to it reaches no later one. */
    if (other || !connection_found_server(connection))
        sessions_set_printed_gate(cli->project, connection_session(connection),
                                  other ? json_int(waiting, "seq", 0) : 0);

    if (code == EXIT_OK && !cli->json)
        cli_say("%s", connection_found_server(connection)
                          ? "The session goes on. `belay wait` follows it."
                          : "Go on with `belay run --continue`.");
    return code;
}

static int approve_run(Cli *cli)
{
    return answer(cli, registries ? "registries" : always ? "always" : "yes");
}

static int deny_run(Cli *cli)
{
    return answer(cli, "no");
}

#define GATE_OPTION                                                                                \
    {                                                                                              \
        "gate", 0, 0, G_OPTION_ARG_INT, &named_gate,                                               \
            "Only if this gate still waits, by its event's seq", "N"                               \
    }

const Subcommand subcommand_approve = {
    .name = "approve",
    .usage = "[ID] [ANSWER]",
    .summary = "Say yes to the waiting gate, or answer a question",
    .options =
        (const GOptionEntry[]){
            { "always", 0, 0, G_OPTION_ARG_NONE, &always, "Also add the rule that the gate offers",
              NULL },
            { "registries", 0, 0, G_OPTION_ARG_NONE, &registries,
              "Allow only the project's registries, from now on", NULL },
            GATE_OPTION,
            G_OPTION_ENTRY_NULL,
        },
    .takes_session = TRUE,
    .run = approve_run,
};

const Subcommand subcommand_deny = {
    .name = "deny",
    .usage = "[ID] [COMMENT]",
    .summary = "Say no to the waiting gate",
    .options = (const GOptionEntry[]){ GATE_OPTION, G_OPTION_ENTRY_NULL },
    .takes_session = TRUE,
    .run = deny_run,
};

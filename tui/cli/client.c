#include "tui/cli/client.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "core/base/text.h"
#include "core/protocol/sentence.h"
#include "core/session/sessions.h"

/* Made once, and kept for the life of the process, since a signal may come at any time. */
static Cancel *signalled;

static void on_signal(int number G_GNUC_UNUSED)
{
    cancel_raise(signalled);
}

/* The handler goes after its first use, so a second Ctrl+C ends belay at once. */
static void handle_signals(void)
{
    static const int numbers[] = { SIGINT, SIGTERM, SIGHUP };

    for (gsize i = 0; i < G_N_ELEMENTS(numbers); i++) {
        struct sigaction action = { .sa_handler = on_signal,
                                    .sa_flags = SA_RESTART | SA_RESETHAND };
        struct sigaction old;

        /* nohup must hold. */
        if (sigaction(numbers[i], NULL, &old) == 0 &&
            (old.sa_handler != SIG_IGN || numbers[i] != SIGHUP))
            sigaction(numbers[i], &action, NULL);
    }
}

Connection *client_open(const Cli *cli, ServerKind kind, const Hello *hello, GError **error)
{
    Connection *connection = connection_open(
        &(ConnectionSpec){ .options = &cli->agent, .hello = *hello, .kind = kind }, error);

    if (!connection || signalled)
        return connection;
    if (connection_found_server(connection) && cli->agent.checks)
        cli_say("belay: warning: The session is running, so it keeps its own checks.");
    /* Ctrl+C at a client of someone else's session ends only that client. */
    if (kind != SERVER_STANDALONE && !connection_found_server(connection)) {
        signalled = cancel_new();
        handle_signals();
    }
    return connection;
}

Connection *client_open_briefly(const Cli *cli, GError **error)
{
    return client_open(cli, SERVER_PRIVATE, &(Hello){ .role = CLIENT_SCRIPT }, error);
}

gboolean client_cannot_ask(const GError *error)
{
    return error_is(error, BELAY_ERROR_BUSY) || error_is(error, BELAY_ERROR_CONFLICT);
}

Cancel *client_signalled(void)
{
    return signalled;
}

Event *client_next(Connection *connection)
{
    Event *event;

    while (!(event = connection_wait(connection, signalled))) {
        cancel_reset(signalled);
        connection_interrupt(connection);
    }
    return event;
}

void client_print(const char *text)
{
    g_autofree char *shown = isatty(STDOUT_FILENO) ? text_printable(text) : g_strdup(text);

    printf("%s%s", shown, g_str_has_suffix(shown, "\n") ? "" : "\n");
}

Event *client_ask_take(Connection *connection, cJSON *request, gboolean verbose)
{
    gint64 number = connection_send_take(connection, request);

    for (;;) {
        g_autoptr(Event) event = client_next(connection);
        const cJSON *json = event->json;
        gboolean failed_check = json_is(json, "type", "check") && !json_true(json, "ok");

        if (json_is(json, "type", "fatal") ||
            (json_is(json, "type", "done") && json_int(json, "request", 0) == number))
            return g_steal_pointer(&event);
        if (json_is(json, "type", "deferred") || json_is(json, "type", "progress"))
            cli_say("belay: %s", json_string(json, "text", ""));
        g_autofree char *line =
            verbose || json_is(json, "type", "notice") ? event_sentence(json, failed_check) : NULL;
        if (line)
            cli_say("%s", line);
    }
}

int client_outcome(const cJSON *answer)
{
    if (json_get(answer, "error"))
        cli_say("belay: %s", json_string(answer, "error", ""));
    return (int)json_int(answer, "exit_code", EXIT_OK);
}

int client_report(const Cli *cli, cJSON *answer)
{
    const char *status = json_string(answer, "status", NULL);

    cJSON_DeleteItemFromObjectCaseSensitive(answer, "request");
    if (cli->json)
        cli_print_json(answer);
    else if (json_get(answer, "text"))
        client_print(json_string(answer, "text", ""));
    return status ? event_exit_code(status) : client_outcome(answer);
}

int client_report_error(const Cli *cli, const GError *error)
{
    g_autoptr(cJSON) fatal = event_fatal(error);

    return client_report(cli, fatal);
}

int client_do_take(const Cli *cli, Connection *connection, cJSON *request, gboolean verbose)
{
    g_autoptr(Event) done = client_ask_take(connection, request, verbose && !cli->json);

    return client_report(cli, done->json);
}

Event *client_name_change(Connection *connection)
{
    cJSON *request = json_typed("diff");

    json_set_string(request, "use", "name");
    return client_ask_take(connection, request, FALSE);
}

cJSON *client_other_open_sessions(const Cli *cli, const char *session)
{
    return cli->names_session ? cJSON_CreateArray() : sessions_open_beside(cli->project, session);
}

void client_name_others(const cJSON *others)
{
    const cJSON *row;

    cJSON_ArrayForEach (row, others) {
        g_autofree char *goal = text_headline(json_string(row, "goal", ""), 50);

        cli_say("belay: Another session is open (%s: %s). For that one, add --session %s.",
                json_string(row, "status", ""), goal, json_string(row, "id", ""));
    }
}

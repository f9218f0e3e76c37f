/* belay show: a session's notes, trace and report, also while another belay works on it. */
#include <stdio.h>

#include "core/protocol/sentence.h"
#include "core/session/pages.h"
#include "core/session/sessions.h"
#include "tui/cli/client.h"
#include "tui/cli/mail.h"

static char *filter;

typedef struct {
    gboolean json;
    guint printed;
} EventPrinter;

static void print_event(const cJSON *event, gpointer data)
{
    EventPrinter *listing = data;
    g_autofree char *text = listing->json ? json_print(event) : event_sentence(event, TRUE);

    if (!text || (filter && !strcasestr(text, filter)))
        return;
    if (listing->json)
        printf("%s\n%s", listing->printed++ ? "," : "", text);
    else
        puts(text);
}

static int show_trace(const Cli *cli, const char *session)
{
    EventPrinter listing = { .json = cli->json };
    g_autoptr(GError) error = NULL;

    fputs(cli->json ? "[" : "", stdout);
    if (!sessions_replay(cli->project, session, print_event, &listing, &error))
        return cli_fail(error);
    fputs(cli->json ? "\n]\n" : "", stdout);
    return EXIT_OK;
}

static void print_answer(const Cli *cli, const char *what, cJSON *answer)
{
    static const char *const internal[] = { "type", "request", "ok" };

    for (gsize i = 0; i < G_N_ELEMENTS(internal); i++)
        cJSON_DeleteItemFromObjectCaseSensitive(answer, internal[i]);
    if (!cli->json)
        client_print(json_string(answer, "text", ""));
    else if (g_str_equal(what, "plan"))
        cli_print_json(json_get(answer, "tasks"));
    else
        cli_print_json(g_str_equal(what, "state") ? json_get(answer, "facts") : answer);
}

static Event *ask(const Cli *cli, const char *session, const char *what, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(Connection) connection = client_open_briefly(cli, &failure);

    if (connection) {
        cJSON *request = json_typed("show");

        json_set_string(request, "what", what);
        return client_ask_take(connection, request, FALSE);
    }
    if (!client_cannot_ask(failure)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }
    cJSON *page = pages_show_unopened(cli->project, cli->settings, session, what, error);
    return page ? g_memdup2(&(Event){ .json = page }, sizeof(Event)) : NULL;
}

static int show_run(Cli *cli)
{
    g_autoptr(GError) error = NULL;
    const char *what = cli->args[0];

    if (g_strv_length(cli->args) != 1) {
        cli_say("belay: Say what to show: plan, state, handoff, trace or report.");
        return EXIT_USAGE;
    }
    g_autofree char *session = sessions_find(cli->project, cli->agent.session, &error);
    if (session && g_str_equal(what, "trace"))
        return show_trace(cli, session);
    g_autoptr(Event) done = session ? ask(cli, session, what, &error) : NULL;
    if (!done)
        return cli_fail(error);
    if (json_get(done->json, "error"))
        return client_outcome(done->json);
    print_answer(cli, what, done->json);

    /* An address in the settings is for runs; here it must be asked for. */
    if (g_str_equal(what, "report") &&
        settings_origin(cli->settings, "email", "to") == ORIGIN_OPTION &&
        !(cli_mail_check(cli, &error) &&
          cli_mail_report(&cli->agent, done->json, done->change, &error)))
        return cli_fail(error);
    return EXIT_OK;
}

const Subcommand subcommand_show = {
    .name = "show",
    .usage = "plan|state|handoff|trace|report",
    .summary = "Print a session's notes, trace or report",
    .options =
        (const GOptionEntry[]){
            { "grep", 0, 0, G_OPTION_ARG_FILENAME, &filter, "Only the trace's events that hold it",
              "TEXT" },
            G_OPTION_ENTRY_NULL,
        },
    .takes_session = TRUE,
    .run = show_run,
};

/* belay run: the loop without a screen. */
#include <poll.h>
#include <unistd.h>

#include "core/base/text.h"
#include "core/net/mail.h"
#include "core/session/sessions.h"
#include "tui/cli/embedding.h"
#include "tui/cli/follow.h"
#include "tui/cli/mail.h"

enum {
    MAX_INPUT_BYTES = 4 << 20,
    SILENT_PIPE_MS = 3000,
};

static char *report_path;
static gboolean detaches;

/* With a task given, a pipe that some parent merely left open must not hang the run. */
static gboolean has_input(gboolean has_task)
{
    struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };

    if (isatty(STDIN_FILENO))
        return FALSE;
    if (poll(&input, 1, has_task ? SILENT_PIPE_MS : -1) > 0)
        return !(input.revents & POLLNVAL);
    cli_say("belay: warning: No input came in %d seconds, so the run goes on without. Use "
            "</dev/null to skip this wait.",
            SILENT_PIPE_MS / 1000);
    return FALSE;
}

static gboolean read_input(GString *task, GError **error)
{
    g_autoptr(GString) input = g_string_new(NULL);
    char bytes[8192];
    gssize count;

    while ((count = read(STDIN_FILENO, bytes, sizeof bytes)) > 0) {
        if (g_string_append_len(input, bytes, count)->len > MAX_INPUT_BYTES)
            return error_set(error, BELAY_ERROR_USAGE,
                             "The piped input is over %d MiB. Put it in a file, and name that.",
                             MAX_INPUT_BYTES >> 20);
    }
    if (count < 0)
        return error_set_errno(error, BELAY_ERROR_USAGE, "Cannot read the piped input");
    g_autofree char *text = g_utf8_make_valid(input->str, (gssize)input->len);
    if (!text_is_blank(text))
        g_string_append_printf(task, "%s%s", task->len ? "\n\n" : "", text);
    return TRUE;
}

static cJSON *first_request(const Cli *cli, GError **error)
{
    g_autofree char *words = g_strjoinv(" ", cli->args);
    g_autoptr(GString) task = g_string_new(g_str_equal(words, "-") ? "" : words);
    const SessionOptions *agent = &cli->agent;

    if (has_input(task->len || agent->session || agent->card || agent->handoff) &&
        !read_input(task, error))
        return NULL;
    cJSON *request = json_typed(task->len ? "message" : "continue");
    json_set_string(request, "text", task->len ? task->str : NULL);
    return request;
}

/* `accepted` is what --accept applied, for the mail; or NULL. */
static int finish(const Follower *follower, Connection *connection, const Change *accepted)
{
    int code = event_exit_code(json_string(follower->end, "status", ""));
    cJSON *request = json_typed("show");
    g_autoptr(GError) error = NULL;

    json_set_string(request, "what", "report");
    g_autoptr(Event) done = client_ask_take(connection, request, FALSE);
    const char *report = json_string(done->json, "text", NULL);

    follower_sum_up(follower, json_true(done->json, "accepted") ? NULL : done->change);
    if (!report)
        return code == EXIT_OK ? client_outcome(done->json) : code;
    if (report_path && !g_file_set_contents(report_path, report, -1, &error)) {
        cli_fail(error);
        g_clear_error(&error);
    }
    /* The exit code stays that of the work, which a failed send does not touch. */
    if (!cli_mail_report(&follower->cli->agent, done->json, accepted ? accepted : done->change,
                         &error))
        cli_fail(error);
    return code;
}

static gboolean names_place(const Cli *cli)
{
    return settings_text(cli->settings, "sandbox", "image", NULL) ||
           settings_text(cli->settings, "sandbox", "remote", NULL);
}

static int run_in_foreground_take(const Cli *cli, cJSON *taken)
{
    g_autoptr(cJSON) request = taken;
    g_autoptr(GError) error = NULL;
    g_auto(Follower) follower = { .cli = cli };
    g_autoptr(Change) accepted = NULL;
    g_autoptr(Connection) connection = client_open(
        cli, SERVER_OWNED, &(Hello){ .role = CLIENT_FOLLOWER, .takes_over = TRUE }, &error);

    if (!connection)
        return cli_fail(error);
    /* A place that cannot start is a fault of usage. Where the task is held back until it has
     * started, no session is left behind. A resumed session may have a place of its own. */
    gint64 start = names_place(cli) || cli->agent.session || cli->agent.handoff
                       ? connection_send_take(connection, json_typed("start_place"))
                       : 0;
    if (!names_place(cli))
        connection_send_take(connection, g_steal_pointer(&request));
    while (!follower.end) {
        g_autoptr(Event) event = client_next(connection);
        gboolean is_answer =
            json_is(event->json, "type", "done") || json_is(event->json, "type", "fatal");

        if (is_answer && json_get(event->json, "error"))
            return client_outcome(event->json);
        if (request && is_answer && json_int(event->json, "request", 0) == start)
            connection_send_take(connection, g_steal_pointer(&request));
        if (!is_answer)
            follower_print(&follower, event->json);
        if (cli->agent.accept && event->change && event->change->files->len) {
            g_clear_pointer(&accepted, change_unref);
            accepted = g_steal_pointer(&event->change);
        }
    }
    int code = finish(&follower, connection, accepted);
    g_autofree char *session = g_strdup(connection_session(connection));

    g_clear_pointer(&connection, connection_free);
    fflush(stdout);
    if (code != EXIT_INTERRUPTED)
        cli_embed_after_run(cli, session, client_signalled());
    return code;
}

/* The server writes and mails the report, since no client may be there when the turn ends. */
static cJSON *report_orders(const Cli *cli)
{
    if (!report_path && !mail_is_wanted(cli->settings))
        return NULL;
    g_autofree char *path = report_path ? g_canonicalize_filename(report_path, NULL) : NULL;
    cJSON *orders = cJSON_CreateObject();

    json_set_take(orders, "report", path ? cJSON_CreateString(path) : NULL);
    return orders;
}

static int run_detached_take(Cli *cli, cJSON *taken)
{
    g_autoptr(cJSON) request = taken, orders = report_orders(cli), line = json_typed("detached");
    g_autoptr(GError) error = NULL;

    if (cli->agent.on_gate == ON_GATE_STOP)
        cli->agent.on_gate = ON_GATE_ASK;
    g_autoptr(Connection) connection =
        connection_open(&(ConnectionSpec){ .options = &cli->agent,
                                           .hello = { .role = CLIENT_SCRIPT, .takes_over = TRUE },
                                           .kind = SERVER_STANDALONE,
                                           .extra = orders },
                        &error);
    if (!connection)
        return cli_fail(error);
    g_autoptr(Event) start = client_ask_take(connection, json_typed("start_place"), FALSE);
    g_autoptr(Event) done = json_true(start->json, "ok")
                                ? client_ask_take(connection, g_steal_pointer(&request), FALSE)
                                : g_steal_pointer(&start);
    if (!json_true(done->json, "ok")) {
        connection_stop(connection, TRUE);
        return client_outcome(done->json);
    }
    json_set_string(line, "session", connection_session(connection));
    if (cli->json)
        cli_print_json(line);
    else
        client_print(connection_session(connection));
    if (!cli->json && isatty(STDERR_FILENO))
        cli_say("It goes on by itself. `belay attach` shows it, `belay wait` follows it, and "
                "`belay stop` ends it.");
    return EXIT_OK;
}

static void tell_news(const Cli *cli)
{
    g_autoptr(cJSON) news = sessions_take_news(cli->project);
    const cJSON *row;

    cJSON_ArrayForEach (row, news) {
        g_autofree char *goal = text_headline(json_string(row, "goal", ""), 60);

        cli_say("belay: While you were away, session %s %s%s: %s", json_string(row, "id", ""),
                json_is(row, "status", "waiting") ? "began " : "ended as ",
                json_string(row, "status", ""), goal);
    }
}

static int run_run(Cli *cli)
{
    g_autoptr(GError) error = NULL;
    cJSON *request = cli_mail_check(cli, &error) ? first_request(cli, &error) : NULL;

    if (!request)
        return cli_fail(error);
    tell_news(cli);
    return detaches ? run_detached_take(cli, request) : run_in_foreground_take(cli, request);
}

const Subcommand subcommand_run = {
    .name = "run",
    .usage = "[TASK]",
    .summary = "Work on a task without a screen",
    .options =
        (const GOptionEntry[]){
            { "report", 0, 0, G_OPTION_ARG_FILENAME, &report_path, "Write the report there",
              "FILE" },
            { "detach", 0, 0, G_OPTION_ARG_NONE, &detaches,
              "Start the work, print the session's id, and leave it running", NULL },
            G_OPTION_ENTRY_NULL,
        },
    .runs_agent = TRUE,
    .takes_tries = TRUE,
    .run = run_run,
};

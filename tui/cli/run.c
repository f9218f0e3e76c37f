/* belay run: the loop without a screen. */
#include <poll.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/protocol/sentence.h"
#include "tui/cli/client.h"
#include "tui/cli/mail.h"

enum {
    MAX_INPUT_BYTES = 4 << 20,
    SILENT_PIPE_MS = 3000,
};

static char *report_path;

typedef struct {
    const Cli *cli;
    char *answer;
    cJSON *end;
    Change *accepted; /* What --accept applied, for the mail. */
    int failure;      /* The exit code when it never came to an end event. */
} Run;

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
    const AgentOptions *agent = &cli->agent;

    if (has_input(task->len || agent->session || agent->card || agent->handoff) &&
        !read_input(task, error))
        return NULL;
    cJSON *request = json_typed(task->len ? "message" : "continue");
    json_set_string(request, "text", task->str);
    return request;
}

static void print_event(const Run *run, const cJSON *event)
{
    gboolean failed_check = json_is(event, "type", "check") && !json_true(event, "ok");

    if (run->cli->json) {
        cli_print_json(event);
        if (json_is(event, "type", "notice") && !json_is(event, "level", "info"))
            cli_say("belay: %s: %s", json_string(event, "level", ""),
                    json_string(event, "text", ""));
        return;
    }
    g_autofree char *line =
        json_is(event, "type", "end") ? NULL : event_sentence(event, failed_check);
    if (line)
        cli_say("%s", line);
}

/* Returns FALSE once the run is over. */
static gboolean take_event(Run *run, Event *event)
{
    const cJSON *json = event->json;

    if (json_is(json, "type", "fatal") || json_is(json, "type", "done")) {
        run->failure = client_outcome(json);
        return run->failure == EXIT_OK;
    }
    if (json_is(json, "type", "reply") && !json_get(json, "worker")) {
        g_free(run->answer);
        run->answer = json_get(json, "calls") && json_get(json, "calls")->child
                          ? NULL
                          : g_strdup(json_string(json, "text", NULL));
    }
    if (event->change && !run->accepted)
        run->accepted = g_steal_pointer(&event->change);
    print_event(run, json);
    if (json_is(json, "type", "end"))
        run->end = g_steal_pointer(&event->json);
    return !run->end;
}

static void say_how_it_ended(const Run *run, const Change *pending)
{
    const char *status = json_string(run->end, "status", ""),
               *reason = json_string(run->end, "reason", "");

    if (!run->cli->json && !text_is_blank(run->answer))
        client_print(run->answer);
    if (!run->cli->json || g_str_equal(status, "error"))
        cli_say("belay: %s%s%s", status, *reason ? ": " : "", reason);
    if (!run->cli->json && pending && pending->files->len)
        cli_say("belay: %u %s for review (+%u -%u): `belay diff`, `belay accept`, or `belay "
                "--resume %s`. `belay show report` has the report.",
                pending->files->len, pending->files->len == 1 ? "file waits" : "files wait",
                pending->added, pending->removed, json_string(run->end, "session", ""));
}

static int finish(const Run *run, Agent *agent)
{
    int code = agent_exit_code(json_string(run->end, "status", ""));
    cJSON *request = json_typed("show");
    g_autoptr(GError) error = NULL;

    json_set_string(request, "what", "report");
    g_autoptr(Event) done = client_ask_take(agent, request, FALSE);
    const char *report = json_string(done->json, "text", NULL);

    say_how_it_ended(run, json_true(done->json, "accepted") ? NULL : done->change);
    if (!report)
        return code == EXIT_OK ? client_outcome(done->json) : code;
    if (report_path && !g_file_set_contents(report_path, report, -1, &error)) {
        cli_fail(error);
        g_clear_error(&error);
    }
    /* The exit code stays that of the work, which a failed send does not touch. */
    if (!cli_mail_report(run->cli, json_string(done->json, "goal", ""), report,
                         run->accepted ? run->accepted : done->change, &error))
        cli_fail(error);
    return code;
}

static int run_run(Cli *cli)
{
    g_autoptr(GError) error = NULL;
    cJSON *request = cli_mail_check(cli, &error) ? first_request(cli, &error) : NULL;
    Run run = { .cli = cli };

    if (!request)
        return cli_fail(error);
    Agent *agent = client_start(cli);
    agent_send_take(agent, request);
    for (gboolean going = TRUE; going;) {
        g_autoptr(Event) event = agent_wait(agent);
        going = take_event(&run, event);
    }
    int code = run.end ? finish(&run, agent) : run.failure;
    client_stop(agent);
    g_clear_pointer(&run.accepted, change_unref);
    cJSON_Delete(run.end);
    g_free(run.answer);
    return code;
}

const Subcommand subcommand_run = {
    .name = "run",
    .usage = "[TASK]",
    .summary = "Work on a task without a screen",
    .options =
        (const GOptionEntry[]){
            { "report", 0, 0, G_OPTION_ARG_FILENAME, &report_path, "Write the report there",
              "FILE" },
            G_OPTION_ENTRY_NULL,
        },
    .runs_agent = TRUE,
    .run = run_run,
};

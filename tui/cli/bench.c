/* `belay bench`: runs a suite, or works on the results of runs. */
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/bench/bench.h"
#include "core/bench/cards.h"
#include "core/bench/diagnosis.h"
#include "core/bench/report.h"
#include "core/bench/results.h"
#include "core/bench/suite.h"
#include "core/bench/trace.h"
#include "core/session/sessions.h"
#include "tui/cli/cli.h"

static BenchOptions given = { .instances = G_MAXINT, .jobs = 1 };
static Bench *running;

static const GOptionEntry options[] = {
    { "data", 0, 0, G_OPTION_ARG_FILENAME, &given.data, "The suite's records", "FILE" },
    { "subset", 0, 0, G_OPTION_ARG_STRING, &given.subset, "hard for bigcodebench; a level for gaia",
      "NAME" },
    { "only", 0, 0, G_OPTION_ARG_STRING_ARRAY, &given.only, "Take this task (repeats)", "ID" },
    { "instances", 0, 0, G_OPTION_ARG_INT, &given.instances, "Take the first N tasks", "N" },
    { "shard", 0, 0, G_OPTION_ARG_STRING, &given.shard, "Take every Nth task, from the Ith",
      "I/N" },
    { "jobs", 0, 0, G_OPTION_ARG_INT, &given.jobs, "Run N tasks at once (1)", "N" },
    { "out", 0, 0, G_OPTION_ARG_FILENAME, &given.out, "Keep results here, or go on from them",
      "DIR" },
    { "mirror", 0, 0, G_OPTION_ARG_FILENAME, &given.mirror, "Clones for swebench to check out from",
      "DIR" },
    { "images", 0, 0, G_OPTION_ARG_NONE, &given.images,
      "Run and grade swebench in each instance's own image", NULL },
    { "timeout", 0, 0, G_OPTION_ARG_INT, &given.timeout_s, "Limit for scoring one task",
      "SECONDS" },
    { "retry", 0, 0, G_OPTION_ARG_NONE, &given.retry, "Run again the tasks that lacked a library",
      NULL },
    G_OPTION_ENTRY_NULL,
};

static Bench *start(Cli *cli, GError **error)
{
    g_autofree char *names = suite_names();

    if (g_strv_length(cli->args) != 1) {
        error_set(error, BELAY_ERROR_USAGE, "Name one suite: %s, or a folder of cards.", names);
        return NULL;
    }
    given.project = cli->project;
    given.settings = cli->settings;
    given.toolbox = cli->agent.toolbox;
    given.suite = cli->args[0];
    return bench_start(&given, error);
}

static void print_text(const char *text)
{
    g_autofree char *printable = text_printable(text);

    puts(printable);
    fflush(stdout);
}

static void print_event(const Cli *cli, const cJSON *event)
{
    if (cli->json)
        cli_print_json(event);
    else
        print_text(json_string(event, "text", ""));
}

/* One line at the foot of a terminal, which the next call replaces. */
static void show_progress(const char *text)
{
    struct winsize size;

    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col < 4 ||
        !g_strcmp0(g_getenv("TERM"), "dumb"))
        return;
    g_autofree char *printable = text_printable(text);
    g_autofree char *line = text_headline(printable, size.ws_col - 2);
    fprintf(stderr, "\r\033[K%s", line);
}

static int follow(const Cli *cli, Bench *bench)
{
    struct pollfd waiting = { bench_fd(bench), POLLIN, 0 };

    for (;;) {
        g_autoptr(cJSON) event = bench_poll(bench);
        if (!event) {
            poll(&waiting, 1, -1);
            continue;
        }
        gboolean is_progress = json_is(event, "type", "progress");
        gboolean is_fatal = json_is(event, "type", "fatal");
        show_progress(is_progress && !cli->json ? json_string(event, "text", "") : "");
        if (cli->json || (!is_progress && !is_fatal))
            print_event(cli, event);
        if (is_fatal)
            cli_say("belay: %s", json_string(event, "text", ""));
        if (is_fatal || json_is(event, "type", "summary"))
            return (int)json_int(event, "exit_code", EXIT_OK);
    }
}

static void on_signal(G_GNUC_UNUSED int number)
{
    bench_interrupt(running);
}

static void handle_signals(void (*handler)(int))
{
    struct sigaction action = { .sa_handler = handler, .sa_flags = SA_RESTART };

    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

static int run_suite(Cli *cli)
{
    const SessionOptions *agent = &cli->agent;
    g_autoptr(GError) error = NULL;

    if (agent->card || agent->session || agent->accept || (agent->checks && *agent->checks)) {
        cli_say("belay: Each task of a suite has its own card, checks and session. Leave out "
                "--card, --check, --accept, --continue and --resume.");
        return EXIT_USAGE;
    }
    g_autoptr(Bench) bench = running = start(cli, &error);
    if (!bench)
        return cli_fail(error);
    handle_signals(on_signal);
    int code = follow(cli, bench);
    handle_signals(SIG_DFL);
    return code;
}

static gboolean summarise(Cli *cli, const char *folder, gboolean with_tasks, GError **error)
{
    g_autoptr(cJSON) results = results_load(folder, error);
    cJSON *result;

    if (!results)
        return FALSE;
    cJSON_ArrayForEach (result, results) {
        g_autofree char *text = report_task(result);
        json_set_string(result, "text", text);
        if (with_tasks)
            print_event(cli, result);
    }
    g_autoptr(cJSON) summary = report_summary(folder, results);
    print_event(cli, summary);
    return TRUE;
}

static gboolean report(Cli *cli, char **args, GError **error)
{
    return summarise(cli, args[0], TRUE, error);
}

static gboolean merge(Cli *cli, char **args, GError **error)
{
    if (!given.out)
        return error_set(error, BELAY_ERROR_USAGE, "Name the folder to merge into with --out.");
    for (; *args; args++)
        if (!results_merge(*args, given.out, error))
            return FALSE;
    return summarise(cli, given.out, FALSE, error);
}

static gboolean import(Cli *cli, char **args, GError **error)
{
    return results_import(args[0], args[1], error) && summarise(cli, args[0], FALSE, error);
}

static gboolean compare(Cli *cli, char **args, GError **error)
{
    g_autoptr(cJSON) comparison = report_comparison(args[0], args[1], error);

    if (comparison)
        print_event(cli, comparison);
    return comparison != NULL;
}

static void keep_event(const cJSON *event, gpointer trace)
{
    cJSON_AddItemToArray(trace, cJSON_Duplicate(event, TRUE));
}

static gboolean card(Cli *cli, char **args, GError **error)
{
    const char *wanted = args[0] ? args[0] : cli->agent.session;
    g_autofree char *session = sessions_find(cli->project, wanted ? wanted : "latest", error);
    g_autofree char *suite = given.out ? g_strdup(given.out) : paths_config("cards");
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(cJSON) trace = cJSON_CreateArray();

    if (!session || !sessions_replay(cli->project, session, keep_event, trace, error))
        return FALSE;
    g_autofree char *path = cards_capture(cli->project, trace, suite, warnings, error);
    if (!path)
        return FALSE;
    for (guint i = 0; i < warnings->len; i++)
        cli_say("belay: %s", (char *)warnings->pdata[i]);

    g_autoptr(cJSON) event = json_typed("card");
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *quoted = g_shell_quote(suite);
    json_set_string(event, "path", path);
    if (trace_has_failed(trace)) {
        json_set_take(event, "failure", diagnosis_new(trace, NULL));
        diagnosis_print(json_get(event, "failure"), "", text);
    }
    json_set_printf(event, "text", "%sWrote %s\nRun it with: belay bench %s", text->str, path,
                    quoted);
    print_event(cli, event);
    return TRUE;
}

static const struct {
    const char *name, *usage;
    guint least, most; /* Arguments. */
    gboolean (*run)(Cli *cli, char **args, GError **error);
} verbs[] = {
    { "report", "DIR", 1, 1, report },
    { "compare", "DIR DIR", 2, 2, compare },
    { "merge", "DIR... --out DIR", 1, G_MAXUINT, merge },
    { "import", "DIR REPORT.json", 2, 2, import },
    { "card", "[SESSION] [--out DIR]", 0, 1, card },
};

static int run(Cli *cli)
{
    for (gsize i = 0; i < G_N_ELEMENTS(verbs); i++) {
        if (g_strcmp0(cli->args[0], verbs[i].name) != 0)
            continue;
        guint count = g_strv_length(cli->args + 1);
        g_autoptr(GError) error = NULL;
        if (count < verbs[i].least || count > verbs[i].most)
            error_set(&error, BELAY_ERROR_USAGE, "Usage: belay bench %s %s", verbs[i].name,
                      verbs[i].usage);
        return !error && verbs[i].run(cli, cli->args + 1, &error) ? EXIT_OK : cli_fail(error);
    }
    return run_suite(cli);
}

const Subcommand subcommand_bench = {
    .name = "bench",
    .usage = "SUITE|report|compare|merge|import|card",
    .summary = "Measure a model on a benchmark, or on a folder of cards",
    .options = options,
    .runs_agent = TRUE,
    .run = run,
};

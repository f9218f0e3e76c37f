/* belay accept and reject. */
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/protocol/footprint.h"
#include "core/session/others.h"
#include "core/session/sessions.h"
#include "core/session/shown.h"
#include "tui/cli/commits.h"
#include "tui/cli/pending.h"

#define NO_NUMBER G_MININT

static int hunk = NO_NUMBER, group = NO_NUMBER;
static gboolean of_commits, ignored, installs, verifies;
static char *comment, *commit_message, *branch;

/* Paths are typed from where the user stands, and sent from the project's root. */
static gboolean add_paths(const Cli *cli, cJSON *request, GError **error)
{
    cJSON *paths = *cli->args ? cJSON_AddArrayToObject(request, "paths") : NULL;

    for (char **arg = cli->args; *arg; arg++) {
        g_autofree char *path = project_relative(cli->project, *arg);

        if (!path)
            return error_set(error, BELAY_ERROR_USAGE, "%s is outside the project.", *arg);
        cJSON_AddItemToArray(paths, cJSON_CreateString(path));
    }
    return TRUE;
}

static int install(const Cli *cli, Connection *connection, const cJSON *due)
{
    if (!due) {
        cli_say("belay: No install is due.");
        return EXIT_OK;
    }
    cJSON *request = json_typed("install");
    json_set_copy(request, "installs", due);
    return client_do_take(cli, connection, request, FALSE);
}

static int report_answer(const Cli *cli, Connection *connection, cJSON *done)
{
    gboolean can_take_back = json_true(done, "can_take_back");
    int code = client_report(cli, done);

    if (can_take_back && !cli->json && (branch || !commit_message))
        cli_say("`belay undo --review --session %s` takes it back.%s",
                connection_session(connection),
                group != NO_NUMBER ? " The groups that are left count from 1 again." : "");
    if (json_get(done, "installs") && !installs && !cli->json)
        cli_say("`belay accept --install` runs the install, outside the sandbox.");
    /* Before any commit, whose hooks may need the new packages. */
    return code == EXIT_OK && installs ? install(cli, connection, json_get(done, "installs"))
                                       : code;
}

/* While the agent works, what is pending may be newer than anything that the person has seen. An
 * accept then takes only what `belay diff` printed. */
static int name_and_send_take(const Cli *cli, Connection *connection, cJSON *taken)
{
    g_autoptr(cJSON) request = taken;
    g_autoptr(Event) named = client_name_change(connection);

    if (!json_true(named->json, "ok"))
        return client_report(cli, named->json);
    g_autoptr(Event) status = client_ask_take(connection, json_typed("status"), FALSE);
    gboolean takes_printed = json_true(status->json, "in_turn") &&
                             (json_is(request, "type", "accept") || json_get(request, "hunk") ||
                              json_get(request, "group"));

    const char *printed = json_get(request, "group") ? SHOWN_GROUPED : SHOWN_PRINTED;

    json_set_string(request, "change",
                    takes_printed ? printed : json_string(named->json, "id", ""));
    g_autoptr(Event) done = client_ask_take(connection, g_steal_pointer(&request), FALSE);
    return report_answer(cli, connection, done->json);
}

/* It names the edits and not the files, as other accepts may be merged into those while it waits.
 */
static int land(const Cli *cli, Connection *connection)
{
    g_autoptr(Event) pending = client_ask_take(connection, json_typed("diff"), FALSE);

    if (!pending->change)
        return client_report(cli, pending->json);
    g_autoptr(Event) status = client_ask_take(connection, json_typed("status"), FALSE);
    cJSON *request = json_typed("land");

    if (json_true(status->json, "in_turn"))
        json_set_string(request, "change", SHOWN_PRINTED);
    else
        json_set_take(request, "edits", footprint_edit_ids(pending->change));
    json_set_bool(request, "again", TRUE);
    json_set_bool(request, "here", TRUE);
    json_set_bool(request, "detached", FALSE);
    g_autoptr(Event) done = client_ask_take(connection, request, !cli->json);
    return report_answer(cli, connection, done->json);
}

/* A change that fails goes back to its agent, which then needs a server that stays. */
static Connection *open_to_land(Cli *cli, GError **error)
{
    g_autofree char *id = sessions_find(cli->project, cli->agent.session, NULL);
    gboolean goes_on = id && others_goes_on_by_itself(cli->project, id);

    cli->agent.on_gate = goes_on ? ON_GATE_ASK : ON_GATE_STOP;
    return client_open(cli, goes_on ? SERVER_STANDALONE : SERVER_OWNED,
                       &(Hello){ .role = CLIENT_SCRIPT }, error);
}

/* `--commit "$(cat FILE)"` brings the file's BOM along, and git would keep it in the subject. */
static const char *message_without_bom(void)
{
    return text_skip_bom(commit_message);
}

static int answer(Cli *cli, const char *type)
{
    g_autoptr(cJSON) request = json_typed(type);
    g_autoptr(GError) error = NULL;

    if (hunk != NO_NUMBER && hunk < 1)
        error_set(&error, BELAY_ERROR_USAGE, "--hunk counts from 1, in the order of `belay diff`.");
    else if (group != NO_NUMBER && (hunk != NO_NUMBER || ignored))
        error_set(&error, BELAY_ERROR_USAGE, "--group goes with neither --hunk nor --ignored.");
    else if (branch && (!commit_message || ignored || installs))
        error_set(&error, BELAY_ERROR_USAGE,
                  "--branch needs --commit MESSAGE. It leaves your files alone, so it goes with "
                  "neither --ignored nor --install.");
    if (error || !add_paths(cli, request, &error))
        return cli_fail(error);
    if (pending_has_no_session(cli)) {
        cli_say("Nothing is pending.");
        return EXIT_OK;
    }
    pending_mention_earlier(cli);
    if (hunk != NO_NUMBER)
        json_set_number(request, "hunk", hunk);
    if (group != NO_NUMBER)
        json_set_number(request, "group", MAX(group, 0));
    json_set_bool(request, "ignored", ignored);
    json_set_string(request, "comment", comment);
    json_set_string(request, "branch", branch);
    json_set_string(request, "message", branch ? message_without_bom() : NULL);
    if (g_str_equal(type, "accept"))
        json_set_bool(request, "here", !branch);
    g_autoptr(Connection) connection =
        verifies ? open_to_land(cli, &error) : client_open_briefly(cli, &error);
    if (!connection)
        return client_report_error(cli, error);
    int code = verifies ? land(cli, connection)
                        : name_and_send_take(cli, connection, g_steal_pointer(&request));
    if (code != EXIT_OK || !commit_message || branch)
        return code;
    cJSON *commit = json_typed("commit");
    json_set_string(commit, "message", message_without_bom());
    return client_do_take(cli, connection, commit, FALSE);
}

static int answer_commits(Cli *cli, const char *type)
{
    g_autoptr(GError) error = NULL;

    if (*cli->args || hunk != NO_NUMBER || group != NO_NUMBER || ignored || commit_message ||
        branch) {
        error_set(&error, BELAY_ERROR_USAGE,
                  "--commits is about all of the agent's commits, so it goes with no path and "
                  "nothing else that chooses or commits files.");
        return cli_fail(error);
    }
    if (pending_has_no_session(cli)) {
        cli_say("No commits are waiting.");
        return EXIT_OK;
    }
    pending_mention_earlier(cli);
    g_autoptr(Connection) connection = client_open_briefly(cli, &error);
    if (!connection)
        return client_report_error(cli, error);
    g_autoptr(Event) done = commits_answer(connection, type, comment);
    gboolean can_take_back = json_true(done->json, "can_take_back");
    int code = client_report(cli, done->json);
    if (can_take_back && !cli->json)
        cli_say("`belay undo --review --session %s` takes it back.",
                connection_session(connection));
    return code == EXIT_OK && installs ? install(cli, connection, json_get(done->json, "installs"))
                                       : code;
}

static int accept_run(Cli *cli)
{
    if (verifies && (*cli->args || hunk != NO_NUMBER || group != NO_NUMBER || ignored || branch ||
                     of_commits)) {
        cli_say("belay: --verify is for the whole change as it would be in your files, so it goes "
                "with no path, --hunk, --group, --ignored, --branch or --commits. %s",
                of_commits ? "Give `belay accept --commits` after it."
                           : "Reject first what you do not want.");
        return EXIT_USAGE;
    }
    return of_commits ? answer_commits(cli, "take_commits") : answer(cli, "accept");
}

static int reject_run(Cli *cli)
{
    return of_commits ? answer_commits(cli, "reject_commits") : answer(cli, "reject");
}

#define HUNK_OPTION                                                                                \
    {                                                                                              \
        "hunk", 0, 0, G_OPTION_ARG_INT, &hunk, "Only this hunk of `belay diff`, from 1", "N"       \
    }
#define GROUP_OPTION                                                                               \
    {                                                                                              \
        "group", 0, 0, G_OPTION_ARG_INT, &group,                                                   \
            "Only this group of `belay diff --groups`, from 1", "N"                                \
    }
#define IGNORED_OPTION                                                                             \
    {                                                                                              \
        "ignored", 0, 0, G_OPTION_ARG_NONE, &ignored, "Changed ignored files too", NULL            \
    }

const Subcommand subcommand_accept = {
    .name = "accept",
    .usage = "[PATH...]",
    .summary = "Apply pending changes to your files",
    .options =
        (const GOptionEntry[]){
            HUNK_OPTION,
            GROUP_OPTION,
            IGNORED_OPTION,
            { "verify", 0, 0, G_OPTION_ARG_NONE, &verifies,
              "Only if the checks pass on what your files would then be", NULL },
            { "commits", 0, 0, G_OPTION_ARG_NONE, &of_commits,
              "Take the agent's commits, as commits", NULL },
            { "install", 0, 0, G_OPTION_ARG_NONE, &installs,
              "Then run the install that your files need", NULL },
            { "commit", 0, 0, G_OPTION_ARG_FILENAME, &commit_message,
              "Then commit what was accepted", "MESSAGE" },
            { "branch", 0, 0, G_OPTION_ARG_FILENAME, &branch,
              "Commit on this branch, and leave your files alone", "NAME" },
            G_OPTION_ENTRY_NULL,
        },
    .takes_session = TRUE,
    .run = accept_run,
};

const Subcommand subcommand_reject = {
    .name = "reject",
    .usage = "[PATH...]",
    .summary = "Take pending changes out of the view",
    .options =
        (const GOptionEntry[]){
            HUNK_OPTION,
            GROUP_OPTION,
            IGNORED_OPTION,
            { "commits", 0, 0, G_OPTION_ARG_NONE, &of_commits,
              "Drop the agent's commits, and leave its files pending", NULL },
            { "comment", 'm', 0, G_OPTION_ARG_FILENAME, &comment, "Tell the model why", "TEXT" },
            G_OPTION_ENTRY_NULL,
        },
    .takes_session = TRUE,
    .run = reject_run,
};

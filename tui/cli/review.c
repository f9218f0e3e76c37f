/* belay diff, accept and reject. */
#include <stdio.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/protocol/footprint.h"
#include "core/session/others.h"
#include "core/session/sessions.h"
#include "core/session/shown.h"
#include "tui/cli/commits.h"
#include "tui/cli/groups.h"

#define NO_NUMBER G_MININT

static int hunk = NO_NUMBER, step = NO_NUMBER, group = NO_NUMBER;
static gboolean of_commits, ignored, installs, only_counts, by_groups, marks_seen, only_unseen;
static gboolean verifies;
static char *comment, *commit_message, *branch;

/* With no session nothing is pending, which is no error. */
static gboolean has_no_session(const Cli *cli)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *id = sessions_find(cli->project, cli->agent.session, &error);

    return error_is(error, BELAY_ERROR_NOT_FOUND);
}

/* "Nothing is pending" would mislead when it holds only for the latest session. */
static void name_other_sessions(const Cli *cli)
{
    g_autoptr(cJSON) rows = g_str_equal(cli->agent.session, "latest") && !cli->json
                                ? sessions_list(cli->project, cli->settings, NULL)
                                : NULL;
    const cJSON *row;

    if (json_int(cJSON_GetArrayItem(rows, 0), "pending", 0) ||
        json_get(cJSON_GetArrayItem(rows, 0), "commits"))
        return;
    cJSON_ArrayForEach (row, rows) {
        if (json_int(row, "pending", 0) || json_get(row, "commits")) {
            cli_say("belay: An earlier session has pending changes: add --session %s, or see "
                    "`belay sessions`.",
                    json_string(row, "id", ""));
            return;
        }
    }
}

static GBytes *count_lines(const Change *change)
{
    GString *text = g_string_new(NULL);

    for (guint i = 0; i < change->files->len; i++) {
        const ChangeFile *file = change->files->pdata[i];
        g_string_append_printf(text, "+%-5u -%-5u %s\n", file->added, file->removed, file->path);
    }
    return g_string_free_to_bytes(text);
}

static void print_ignored(const Change *change)
{
    gboolean has_packages = FALSE;

    for (guint i = 0; i < change->ignored->len; i++) {
        const IgnoredFolder *folder = change->ignored->pdata[i];
        if (folder->holds_packages)
            cli_say("belay: installed files changed in %s (%u, %u deleted).", folder->folder,
                    folder->files, folder->deleted);
        else
            cli_say("belay: ignored files changed in %s (%u, %u deleted); `belay accept --ignored` "
                    "applies them.",
                    folder->folder, folder->files, folder->deleted);
        has_packages |= folder->holds_packages;
    }
    if (has_packages)
        cli_say("belay: an accept copies no packages; `belay accept --install` installs those that "
                "the manifests ask for.");
}

static void print_change(const Change *change)
{
    g_autoptr(GBytes) patch = only_counts ? count_lines(change) : change_patch(change);
    gsize length;
    const char *bytes = g_bytes_get_data(patch, &length);

    if (length && isatty(STDOUT_FILENO)) {
        g_autofree char *text = g_utf8_make_valid(bytes, (gssize)length);
        client_print(text);
    } else if (length) {
        fwrite(bytes, 1, length, stdout);
    }
    for (guint i = 0; i < change->files->len; i++) {
        const ChangeFile *file = change->files->pdata[i];
        if (file->conflict)
            cli_say("belay: %s is in conflict with your own edit.", file->path);
        if (file->reverts_user)
            cli_say("belay: %s would revert your own uncommitted work.", file->path);
        if (file->touches_tests)
            cli_say("belay: %s changes your tests, or how they run.", file->path);
        if (change_is_too_large(file))
            cli_say("belay: %s is too large for a patch, and left out of it.", file->path);
    }
    print_ignored(change);
}

static void print_as_asked(const Cli *cli, const Change *change)
{
    if (by_groups)
        groups_print(cli, change);
    else
        print_change(change);
}

/* Only once it is printed whole: a pipe that closes early ends belay before this. */
static int mark_seen(const Cli *cli, const Change *change)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Connection) connection =
        fflush(stdout) == 0 ? client_open_briefly(cli, &error) : NULL;

    if (!connection)
        return error ? cli_fail(error) : EXIT_FAILED;
    cJSON *request = json_typed("seen");
    cJSON *paths = cJSON_AddArrayToObject(request, "paths"),
          *ids = cJSON_AddArrayToObject(request, "file_ids");
    for (guint i = 0; i < change->files->len; i++) {
        json_append_string(paths, ((const ChangeFile *)change->files->pdata[i])->path);
        json_append_string(ids, ((const ChangeFile *)change->files->pdata[i])->id);
    }
    json_set_bool(request, "seen", TRUE);
    g_autoptr(Event) done = client_ask_take(connection, request, FALSE);
    return client_outcome(done->json);
}

static gboolean check_diff_options(GError **error)
{
    if (of_commits && (step != NO_NUMBER || marks_seen || only_unseen || by_groups))
        return error_set(error, BELAY_ERROR_USAGE, "--commits goes only with --stat.");
    if (step != NO_NUMBER && (marks_seen || only_unseen || by_groups))
        return error_set(
            error, BELAY_ERROR_USAGE,
            "--seen, --unseen and --groups are about the pending change, not one step.");
    if ((only_counts && (marks_seen || by_groups)) || (by_groups && (marks_seen || only_unseen)))
        return error_set(error, BELAY_ERROR_USAGE,
                         "--groups goes alone, and --seen needs the lines to be printed.");
    return TRUE;
}

static int peek(const Cli *cli)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *id = sessions_find(cli->project, cli->agent.session, &error);
    g_autoptr(Change) change = id ? sessions_peek(cli->project, cli->settings, id, &error) : NULL;

    if (!change)
        return cli_fail(error);
    print_as_asked(cli, change);
    return EXIT_OK;
}

static int diff_run(Cli *cli)
{
    g_autoptr(GError) error = NULL;

    if (!check_diff_options(&error))
        return cli_fail(error);
    if (has_no_session(cli)) {
        fputs(!cli->json ? "" : by_groups ? "[]\n" : of_commits ? "{}\n" : "", stdout);
        return EXIT_OK;
    }
    if (of_commits) {
        name_other_sessions(cli);
        return commits_print(cli, !only_counts);
    }
    g_autoptr(Connection) connection = client_open_briefly(cli, &error);

    if (!connection)
        return client_cannot_ask(error) && step == NO_NUMBER && !marks_seen && !only_unseen
                   ? peek(cli)
                   : cli_fail(error);
    cJSON *request = json_typed(only_unseen ? "unseen" : "diff");

    if (!only_unseen)
        json_set_number(request, "step", MAX(step, 0));
    if (!only_counts)
        json_set_string(request, "use", by_groups ? "groups" : "print");

    g_autoptr(Event) done = client_ask_take(connection, request, FALSE);
    g_clear_pointer(&connection, connection_free); /* A pager may take its time over the patch. */
    if (done->change)
        print_as_asked(cli, done->change);
    if (done->change && done->change->files->len && marks_seen)
        return mark_seen(cli, done->change);
    if (done->change && !done->change->files->len && step == NO_NUMBER)
        name_other_sessions(cli);
    if (done->change && step == NO_NUMBER && fflush(stdout) == 0)
        commits_mention(cli, cli->agent.session);
    return client_outcome(done->json);
}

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
        cli_say("`belay undo --review` takes it back.%s",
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
    return commit_message + (g_str_has_prefix(commit_message, "\ufeff") ? strlen("\ufeff") : 0);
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
    if (has_no_session(cli)) {
        cli_say("Nothing is pending.");
        return EXIT_OK;
    }
    name_other_sessions(cli);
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
    if (has_no_session(cli)) {
        cli_say("No commits are waiting.");
        return EXIT_OK;
    }
    name_other_sessions(cli);
    g_autoptr(Connection) connection = client_open_briefly(cli, &error);
    if (!connection)
        return client_report_error(cli, error);
    g_autoptr(Event) done = commits_answer(connection, type, comment);
    gboolean can_take_back = json_true(done->json, "can_take_back");
    int code = client_report(cli, done->json);
    if (can_take_back && !cli->json)
        cli_say("`belay undo --review` takes it back.");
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

const Subcommand subcommand_diff = {
    .name = "diff",
    .summary = "Print the pending changes as a patch",
    .options =
        (const GOptionEntry[]){
            { "step", 0, 0, G_OPTION_ARG_INT, &step, "Print what one step changed", "N" },
            { "commits", 0, 0, G_OPTION_ARG_NONE, &of_commits,
              "Print the agent's commits, and the branches that it moved", NULL },
            { "groups", 0, 0, G_OPTION_ARG_NONE, &by_groups,
              "List the hunks that make the same edit", NULL },
            { "seen", 0, 0, G_OPTION_ARG_NONE, &marks_seen, "Mark what is printed as seen", NULL },
            { "unseen", 0, 0, G_OPTION_ARG_NONE, &only_unseen,
              "Print only what has changed since it was seen", NULL },
            { "stat", 0, 0, G_OPTION_ARG_NONE, &only_counts, "Print only each file's counts",
              NULL },
            G_OPTION_ENTRY_NULL,
        },
    .takes_session = TRUE,
    .run = diff_run,
};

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

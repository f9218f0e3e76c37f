/* belay diff. */
#include <stdio.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/session/sessions.h"
#include "tui/cli/commits.h"
#include "tui/cli/groups.h"
#include "tui/cli/pending.h"

#define NO_STEP G_MININT

static int step = NO_STEP;
static gboolean of_commits, only_counts, by_groups, marks_seen, only_unseen;

static GBytes *format_counts(const Change *change)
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
    g_autoptr(GBytes) patch = only_counts ? format_counts(change) : change_patch(change);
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
        if (change_adds_markers(file))
            cli_say("belay: %s holds conflict markers.", file->path);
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
    if (of_commits && (step != NO_STEP || marks_seen || only_unseen || by_groups))
        return error_set(error, BELAY_ERROR_USAGE, "--commits goes only with --stat.");
    if (step != NO_STEP && (marks_seen || only_unseen || by_groups))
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
    if (pending_has_no_session(cli)) {
        fputs(!cli->json ? "" : by_groups ? "[]\n" : of_commits ? "{}\n" : "", stdout);
        return EXIT_OK;
    }
    if (of_commits) {
        pending_mention_earlier(cli);
        return commits_print(cli, !only_counts);
    }
    g_autoptr(Connection) connection = client_open_briefly(cli, &error);

    if (!connection)
        return client_cannot_ask(error) && step == NO_STEP && !marks_seen && !only_unseen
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
    if (done->change && !done->change->files->len && step == NO_STEP)
        pending_mention_earlier(cli);
    if (done->change && step == NO_STEP && fflush(stdout) == 0)
        commits_mention(cli, cli->agent.session);
    return client_outcome(done->json);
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

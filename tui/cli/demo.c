/* `belay demo`: the real workstation on a sample project, with a model that follows a script. */
#include "core/base/child.h"
#include "core/base/paths.h"
#include "tui/cli/startup.h"
#include "tui/cli/workstation.h"

#define PARTING_TIP "/handoff shows what a fresh session would start from, and /quit ends the tour."

typedef struct {
    const char *word; /* Of status_word(); NULL for any. */
    gboolean has_pending;
    const char *tip;
} Tip;

/* The first that fits is shown. */
static const Tip tips[] = {
    { "waiting", TRUE, "It wants to delete files of yours, so belay asks. Press n to refuse." },
    { "checking", TRUE, "The model says that it is done. belay runs your check itself." },
    { "verified", TRUE,
      "The check passed, and your files are still untouched. F4 opens the diff: y accepts a hunk, "
      "A all." },
    { "stale", TRUE,
      "The content has moved since the check, so its proof is stale. Ctrl+T runs it again." },
    { "verified", FALSE,
      "Now your files have it. /handoff shows what a fresh session would start from, and /quit "
      "ends the tour." },
    { "stale", FALSE, PARTING_TIP },
    { "accepted", FALSE, PARTING_TIP },
    { "rejected", FALSE, PARTING_TIP },
    { "interrupted", TRUE, "Esc stops the agent at once. Enter lets it go on." },
    { "interrupted", FALSE, "Esc stops the agent at once. Enter lets it go on." },
    { NULL, TRUE,
      "Its edits land in a view of the project, not in your files. The model is a script; all else "
      "is real." },
    { NULL, FALSE,
      "The agent reads the project and draws up a graph of tasks. The model is a script; all else "
      "is real." },
};

static const char *guide(const Status *status)
{
    gboolean has_pending = status_number(status, "change", "files") > 0;
    const Tip *tip = tips;

    while (tip->has_pending != has_pending ||
           (tip->word && !g_str_equal(tip->word, status_word(status))))
        tip++;
    return tip->tip;
}

static gboolean write_files(const char *root, const cJSON *files, GError **error)
{
    const cJSON *file;

    cJSON_ArrayForEach (file, files) {
        g_autofree char *path = g_build_filename(root, file->string, NULL);
        g_autofree char *folder = g_path_get_dirname(path);
        g_auto(GStrv) lines = json_strv(files, file->string);
        g_autofree char *joined = g_strjoinv("\n", lines), *text = g_strconcat(joined, "\n", NULL);

        if (!paths_make_folder(folder, error) ||
            !g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0644, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean make_project(const char *root, const cJSON *tour, GError **error)
{
    const char *script = "git init -q -b main && git add -A && "
                         "git -c user.name=demo -c user.email=demo@example.org commit -qm Start";
    ChildSpec spec = { .argv = CHILD_ARGV("/bin/sh", "-c", script),
                       .folder = root,
                       .environment = CHILD_ARGV("PATH=/usr/local/bin:/usr/bin:/bin") };

    if (!write_files(root, json_get(tour, "files"), error))
        return FALSE;
    g_autoptr(ChildResult) result = child_run(&spec, NULL, error);
    return result && child_check(result, error);
}

static int play(Cli *cli, const cJSON *tour)
{
    char *checks[] = { (char *)json_string(tour, "check", ""), NULL };
    SessionOptions before = cli->agent;

    cli->agent.script = json_get(tour, "script");
    cli->agent.checks = checks;
    cli->agent.session = cli->agent.handoff = cli->agent.card = NULL;
    int code =
        workstation_open(cli, &(Opening){ .task = json_string(tour, "task", ""), .guide = guide });
    cli->agent.checks = before.checks;
    cli->agent.script = NULL;
    return code;
}

int demo_run(Cli *cli)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *path = paths_data("tui/demo.json");
    g_autoptr(cJSON) tour = json_load(path, &error);
    g_autofree char *folder = tour ? g_dir_make_tmp("belay-demo-XXXXXX", &error) : NULL;

    if (!folder)
        return cli_fail(error);
    g_autofree char *root = g_build_filename(folder, "shop", NULL);
    gboolean entered = make_project(root, tour, &error) && cli_enter(cli, root, &error);
    int code = entered ? play(cli, tour) : cli_fail(error);

    if (entered)
        paths_remove_tree(cli->project->state_dir, NULL);
    paths_remove_tree(folder, NULL);
    if (code == EXIT_OK)
        cli_say("The sample project is removed. Run `belay` in a project of your own.");
    return code;
}

const Subcommand subcommand_demo = {
    .name = "demo",
    .usage = "",
    .summary = "Take a two-minute tour, with a scripted model and no key",
    .runs_agent = TRUE,
    .is_screen = TRUE,
    .run = demo_run,
};

/* SWE-bench with --images: the agent works in each instance's own image, on the /testbed that the
 * image holds. The instance's script then runs there, and the official package reads its log. */
#include <sys/stat.h>

#include "core/base/child.h"
#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/bench/stage.h"
#include "core/bench/swebench.h"
#include "core/sandbox/image/source.h"

#define TESTBED "/testbed"
#define NOT_APPLIED ">>>>> Patch Apply Failed" /* As the official harness writes it. */

static cJSON *ask_package(const char *mode, const char *log, const cJSON *record, Cancel *cancel,
                          GError **error)
{
    g_autofree char *script = paths_data("core/bench/swebench-grade.py");
    g_autofree char *input = record ? json_print(record) : g_strdup("");
    ChildSpec spec = { .argv = CHILD_ARGV("python3", "-Xutf8", script, mode, log),
                       .dies_with_parent = TRUE };
    ChildRun run = { .input = input, .input_length = strlen(input), .cancel = cancel };
    g_autoptr(ChildResult) result = child_run(&spec, &run, error);
    g_autoptr(cJSON) answer =
        result && child_check(result, error) ? json_parse(result->out->str, -1, error) : NULL;

    if (!json_get(answer, "error"))
        return g_steal_pointer(&answer);
    error_set(error, BELAY_ERROR_FAILED, "%s", json_string(answer, "error", ""));
    return NULL;
}

static gboolean check_options(const BenchOptions *options, GError **error)
{
    g_autoptr(Place) place = place_from_settings(options->project, options->settings, error);
    g_autoptr(GError) cause = NULL;

    if (!place)
        return FALSE;
    if (options->mirror || (place->by_option && place->kind != PLACE_HERE))
        return error_set(error, BELAY_ERROR_USAGE,
                         "With --images, each instance brings its own image and repository. Leave "
                         "out --mirror, --image and --remote.");
    g_autoptr(cJSON) answer = ask_package("check", NULL, NULL, NULL, &cause);
    return !cause || error_set(error, BELAY_ERROR_USAGE,
                               "--images needs the package swebench, version 5, in the python3 on "
                               "your PATH: `pip install swebench`. %s",
                               cause->message);
}

static gboolean load(const BenchOptions *options, GPtrArray *tasks,
                     G_GNUC_UNUSED GPtrArray *secrets, GError **error)
{
    static const char *const fields[] = { "instance_id", "problem_statement", NULL };
    static const char *const for_images[] = { "image", "eval_script", "log_parser", "eval_type" };
    g_autoptr(cJSON) records = records_load(options->data, fields, error);
    const cJSON *record;

    cJSON_ArrayForEach (record, records) {
        for (gsize i = 0; i < G_N_ELEMENTS(for_images); i++)
            if (!*json_string(record, for_images[i], ""))
                return error_set(error, BELAY_ERROR_USAGE,
                                 "%s: %s has no \"%s\", which --images needs. Export the set "
                                 "again, in a version that swebench 5 reads.",
                                 options->data, json_string(record, "instance_id", ""),
                                 for_images[i]);
        swebench_add_task(tasks, record);
    }
    return records && check_options(options, error);
}

/* The project */

static gboolean is_real_folder(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    struct stat status;

    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* belay's own git runs on this machine, where nothing of the image's may name a program. */
static gboolean disarm_git(const char *folder, GError **error)
{
    static const char *const parts[] = { ".git/config", ".git/config.worktree", ".git/commondir",
                                         ".git/hooks", ".git/modules" };
    g_autofree char *config = g_build_filename(folder, parts[0], NULL);

    if (!is_real_folder(folder, ".git"))
        return stage_remove(folder, ".git", error);
    for (gsize i = 0; i < G_N_ELEMENTS(parts); i++)
        if (!stage_remove(folder, parts[i], error))
            return FALSE;
    return paths_write(config, "[core]\n\trepositoryformatversion = 0\n", error);
}

/* With all that git ignores, such as built extensions, and with their times. */
static gboolean copy_testbed(Trial *trial, GError **error)
{
    g_autofree char *source = g_strconcat(trial->image->root, TESTBED, NULL);

    if (!is_real_folder(trial->image->root, TESTBED))
        return error_set(error, BELAY_ERROR_FAILED, "The image %s has no folder " TESTBED ".",
                         json_string(trial->task->record, "image", ""));
    if (!paths_remove_tree(trial->folder, error))
        return FALSE;
    g_autoptr(ChildResult) result =
        child_run(&(ChildSpec){ .argv = CHILD_ARGV("cp", "--archive", "--reflink=auto", source,
                                                   trial->folder) },
                  &(ChildRun){ .cancel = trial->cancel }, error);
    return result && child_check(result, error) && disarm_git(trial->folder, error);
}

/* The images activate the instance's environment in root's .bashrc. */
static void use_image(Trial *trial)
{
    const Settings *given = trial->options->settings;
    g_auto(GStrv) chosen = settings_list(given, "sandbox", "environment", NULL);
    g_autofree char *joined = g_strjoinv(";", chosen);
    g_autofree char *all = g_strconcat("BASH_ENV=/root/.bashrc;", joined, NULL);

    trial->settings = settings_copy(given);
    settings_set(trial->settings, "sandbox", "image", json_string(trial->task->record, "image", ""),
                 ORIGIN_OPTION, "--images");
    settings_set(trial->settings, "sandbox", "environment", all, ORIGIN_OPTION, "--images");
}

static gboolean prepare(Trial *trial, GError **error)
{
    use_image(trial);
    trial->project->alias = TESTBED;
    g_autoptr(Place) place = place_from_settings(trial->options->project, trial->settings, error);
    g_autoptr(Recipe) recipe = place ? recipe_read(trial->project, place->name, error) : NULL;

    if (!recipe)
        return FALSE;
    if (recipe->kind == RECIPE_DOCKERFILE)
        return error_set(error, BELAY_ERROR_FAILED, "A record cannot ask for a build.");
    /* The session would take a relative path from the scratch project. */
    settings_set(trial->settings, "sandbox", "image", place->name, ORIGIN_OPTION, "--images");
    trial->image = image_get(&(SandboxSpec){ .project = trial->project,
                                             .settings = trial->settings,
                                             .place = place,
                                             .on_progress = trial->on_progress,
                                             .data = trial->data },
                             recipe, trial->cancel, error);
    return trial->image && copy_testbed(trial, error);
}

/* Grading */

static gboolean put(Trial *trial, const char *command, const char *text, GError **error)
{
    g_autoptr(CommandResult) result = trial_check(trial, command, text, error);

    return result &&
           (command_result_passed(result) ||
            error_set(error, BELAY_ERROR_FAILED, "`%s` failed: %s", command, result->err));
}

static void keep_output(gpointer log, const char *bytes, gsize length,
                        G_GNUC_UNUSED gboolean is_stderr)
{
    g_string_append_len(log, bytes, (gssize)length);
}

/* On the image as it came: the agent's installs and ignored files are no part of a prediction. The
 * script gets the image's own variables, as under the official harness. */
static CommandResult *run_script(Trial *trial, const char *patch, const char *script,
                                 GError **error)
{
    g_autofree char *text = g_strconcat(
        "exec 2>&1; git apply --verbose /tmp/patch.diff || { echo '" NOT_APPLIED "'; exit 1; }; ",
        g_environ_getenv(trial->image->environment, "LANG") ? "" : "unset LANG; ",
        "bash /tmp/eval.sh", NULL);

    settings_set(trial->settings, "sandbox", "environment", "", ORIGIN_OPTION, "--images");
    if (!copy_testbed(trial, error) || !stage_commit(trial->folder, trial->cancel, error) ||
        !put(trial, "cat >/tmp/patch.diff", patch, error) ||
        !put(trial, "cat >/tmp/eval.sh", script, error))
        return NULL;
    trial->log = g_string_new(NULL);
    return trial_command(
        trial, (Command){ .text = text, .on_output = keep_output, .data = trial->log }, error);
}

static int count(const cJSON *report, const char *group, const char *outcome)
{
    return cJSON_GetArraySize(json_get(json_get(json_get(report, "tests_status"), group), outcome));
}

static gboolean decide(Trial *trial, const cJSON *report)
{
    int fixed = count(report, "FAIL_TO_PASS", "success");
    int kept = count(report, "PASS_TO_PASS", "success");
    const char *cause = json_string(report, "infra_failure_reason", NULL);

    if (!json_get(report, "tests_status") && !json_true(report, "resolved"))
        return trial_decide(trial, GRADE_FAILED, "Unresolved: %s%s.",
                            strstr(trial->log->str, NOT_APPLIED) ? "the patch does not apply"
                            : cause ? "the tests did not run, perhaps for this: "
                                    : "the log has no results of tests",
                            cause ? cause : "");
    return trial_decide(trial, json_true(report, "resolved") ? GRADE_PASSED : GRADE_FAILED,
                        "%s: %d of %d failing tests now pass, and %d of %d passing ones still do.",
                        json_true(report, "resolved") ? "Resolved" : "Unresolved", fixed,
                        fixed + count(report, "FAIL_TO_PASS", "failure"), kept,
                        kept + count(report, "PASS_TO_PASS", "failure"));
}

static gboolean read_log(Trial *trial, GError **error)
{
    g_autofree char *path = g_build_filename(trial->project->state_dir, "test-output", NULL);
    g_autofree char *valid = g_utf8_make_valid(trial->log->str, (gssize)trial->log->len);
    g_autoptr(cJSON) report =
        paths_write(path, valid, error)
            ? ask_package("report", path, trial->task->record, trial->cancel, error)
            : NULL;

    return report && decide(trial, report);
}

static gboolean grade(Trial *trial, GError **error)
{
    const char *patch = swebench_predict(trial);

    if (!*patch)
        return trial_decide(trial, GRADE_FAILED, "Unresolved: the prediction is empty.");
    g_autoptr(cJSON) plan = ask_package("script", NULL, trial->task->record, trial->cancel, error);
    if (json_get(plan, "unscored"))
        return trial_decide(trial, GRADE_UNSCORED, "%s", json_string(plan, "unscored", ""));
    g_autoptr(CommandResult) run =
        plan ? run_script(trial, patch, json_string(plan, "script", ""), error) : NULL;
    if (!run)
        return FALSE;
    if (run->end == COMMAND_TIMED_OUT)
        return trial_decide(trial, GRADE_FAILED, "Unresolved: the tests timed out after %d s.",
                            trial->options->timeout_s);
    if (run->end == COMMAND_OVER_LIMIT)
        return trial_decide(trial, GRADE_FAILED, "%s", run->limit);
    return read_log(trial, error);
}

const Suite suite_swebench_images = {
    .name = "swebench",
    .source = SWEBENCH_SOURCE,
    .submissions = SWEBENCH_SUBMISSIONS,
    .timeout_s = 1800,
    .load = load,
    .prepare = prepare,
    .grade = grade,
};

/* SWE-bench: an issue at its base commit. The official harness scores the predictions. */
#include "core/bench/swebench.h"

#include "core/base/error.h"
#include "core/bench/stage.h"

void swebench_add_task(GPtrArray *tasks, const cJSON *record)
{
    task_add(tasks, json_string(record, "instance_id", ""), record,
             "Resolve this issue by changing the repository's source code.\n\n%s",
             json_string(record, "problem_statement", ""));
}

static gboolean load(const BenchOptions *options, GPtrArray *tasks,
                     G_GNUC_UNUSED GPtrArray *secrets, GError **error)
{
    static const char *const fields[] = { "instance_id", "repo", "base_commit", "problem_statement",
                                          NULL };
    g_autoptr(cJSON) records = records_load(options->data, fields, error);
    const cJSON *record;

    if (records && options->mirror && !g_file_test(options->mirror, G_FILE_TEST_IS_DIR))
        return error_set(error, BELAY_ERROR_USAGE, "--mirror takes a folder of clones; %s is none.",
                         options->mirror);
    cJSON_ArrayForEach (record, records) {
        const char *id = json_string(record, "instance_id", "");
        if (!g_regex_match_simple("^\\w[\\w.-]*/\\w[\\w.-]*$", json_string(record, "repo", ""), 0,
                                  0))
            return error_set(error, BELAY_ERROR_USAGE, "%s: the repo of %s is not OWNER/NAME.",
                             options->data, id);
        swebench_add_task(tasks, record);
    }
    return records != NULL;
}

static char *find_in_mirror(const char *mirror, const char *repo, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(repo, "/", 2);
    g_autofree char *flat = g_strjoinv("__", parts);
    const char *const names[] = { repo, flat, parts[1], "." };
    static const char *const endings[] = { "/.git", ".git", "" };

    for (gsize i = 0; i < G_N_ELEMENTS(names); i++)
        for (gsize j = 0; j < G_N_ELEMENTS(endings); j++) {
            g_autofree char *path = g_strconcat(mirror, "/", names[i], endings[j], NULL);
            g_autofree char *head = g_build_filename(path, "HEAD", NULL);
            if (g_file_test(head, G_FILE_TEST_IS_REGULAR))
                return g_canonicalize_filename(path, NULL);
        }
    error_set(error, BELAY_ERROR_NOT_FOUND, "The mirror lacks %s. Clone it to %s/%s.", repo, mirror,
              repo);
    return NULL;
}

static gboolean prepare(Trial *trial, GError **error)
{
    const char *repo = json_string(trial->task->record, "repo", "");
    const char *mirror = trial->options->mirror;
    g_autofree char *source = mirror ? find_in_mirror(mirror, repo, error)
                                     : g_strdup_printf("https://github.com/%s.git", repo);

    return source && stage_check_out(trial->folder, source,
                                     json_string(trial->task->record, "base_commit", ""),
                                     trial->cancel, error);
}

const char *swebench_predict(Trial *trial)
{
    gsize size;
    const char *bytes = g_bytes_get_data(trial->patch, &size);
    g_autofree char *patch = g_strndup(size ? bytes : "", size);
    cJSON *prediction = trial_submission(trial);

    json_set_string(prediction, "instance_id", trial->task->id);
    json_set_string(prediction, "model_name_or_path", json_string(trial->result, "model", ""));
    json_set_string(prediction, "model_patch", patch);
    return json_string(prediction, "model_patch", "");
}

static gboolean grade(Trial *trial, G_GNUC_UNUSED GError **error)
{
    return trial_decide(trial, GRADE_UNSCORED, "The prediction %s",
                        *swebench_predict(trial) ? "waits for the official harness." : "is empty.");
}

const Suite suite_swebench = {
    .name = "swebench",
    .source = SWEBENCH_SOURCE,
    .submissions = SWEBENCH_SUBMISSIONS,
    .timeout_s = 60,
    .load = load,
    .prepare = prepare,
    .grade = grade,
};

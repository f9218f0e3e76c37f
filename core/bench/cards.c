/* The user's own cards, and `agentic`, which is such a folder that ships with belay. */
#include "core/bench/cards.h"

#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/bench/stage.h"
#include "core/bench/suite.h"
#include "core/bench/trace.h"
#include "core/plan/card.h"

static gboolean check_extras(const char *path, const cJSON *bench, GError **error)
{
    static const char *const texts[] = { "repository", "commit", "check", NULL };
    static const char *const lists[] = { "remove", "copy", NULL };
    const cJSON *field;

    if (!cJSON_IsObject(bench))
        return error_set(error, BELAY_ERROR_USAGE, "%s must hold a JSON object.", path);
    if (json_int(bench, "version", CARDS_VERSION) > CARDS_VERSION)
        return error_set(error, BELAY_ERROR_USAGE, "%s is from a newer belay. Update belay.", path);
    cJSON_ArrayForEach (field, bench)
        if (!(cJSON_IsString(field) && g_strv_contains(texts, field->string)) &&
            !(cJSON_IsArray(field) && g_strv_contains(lists, field->string)) &&
            !(cJSON_IsBool(field) && g_str_equal(field->string, "needs_change")) &&
            !g_str_equal(field->string, "version"))
            return error_set(
                error, BELAY_ERROR_USAGE,
                "%s: \"%s\" is wrong. The file takes the texts repository, "
                "commit and check, the lists remove and copy, and the switch needs_change.",
                path, field->string);
    return TRUE;
}

static gboolean add_card(const char *path, const char *files, GPtrArray *tasks, GError **error)
{
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Card) card = card_load(path, warnings, error);
    g_autofree char *name = g_path_get_basename(files);
    g_autofree char *extras = g_build_filename(files, CARDS_EXTRAS, NULL);

    if (!card)
        return FALSE;
    if (text_is_blank(card->goal))
        return error_set(error, BELAY_ERROR_USAGE, "%s needs a \"goal\".", path);
    g_autoptr(cJSON) bench =
        g_file_test(extras, G_FILE_TEST_EXISTS) ? json_load(extras, error) : cJSON_CreateObject();
    if (!bench || !check_extras(extras, bench, error))
        return FALSE;

    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
    stage_digest(files, digest);
    json_set_string(bench, "digest", g_checksum_get_string(digest));
    Task *task = task_add_card(tasks, card->id ? card->id : name, bench, card->json);
    task->folder = g_strdup(files);
    task->warnings = text_join(warnings, "\n");
    return TRUE;
}

static gboolean add_entry(const char *suite, const char *name, GPtrArray *tasks, GError **error)
{
    g_autofree char *path = g_build_filename(suite, name, NULL);
    g_autofree char *inner = g_build_filename(path, "card.json", NULL);
    const char *dot = strrchr(path, '.');

    if (g_file_test(inner, G_FILE_TEST_EXISTS))
        return add_card(inner, path, tasks, error);
    if (!dot || g_ascii_strcasecmp(dot, ".json") != 0 || g_str_equal(name, CARDS_EXTRAS))
        return TRUE;
    g_autofree char *stem = g_strndup(path, dot - path);
    return add_card(path, g_str_equal(name, "card.json") ? suite : stem, tasks, error);
}

static gboolean load_folder(const char *folder, GPtrArray *tasks, GPtrArray *secrets,
                            GError **error)
{
    g_autofree char *suite = g_canonicalize_filename(folder, NULL);
    g_autoptr(GPtrArray) names = stage_names(suite, error);

    for (guint i = 0; names && i < names->len; i++)
        if (!add_entry(suite, names->pdata[i], tasks, error))
            return FALSE;
    for (guint i = 0; i < tasks->len; i++) {
        g_autoptr(Card) card = card_new(((const Task *)tasks->pdata[i])->card);

        card_list_hidden(card, secrets);
    }
    g_ptr_array_add(secrets, g_steal_pointer(&suite));
    return names != NULL;
}

static gboolean load_own(const BenchOptions *options, GPtrArray *tasks, GPtrArray *secrets,
                         GError **error)
{
    return load_folder(options->suite, tasks, secrets, error);
}

static gboolean load_agentic(G_GNUC_UNUSED const BenchOptions *options, GPtrArray *tasks,
                             GPtrArray *secrets, GError **error)
{
    g_autofree char *folder = paths_data("core/bench/agentic");

    return load_folder(folder, tasks, secrets, error);
}

/* NULL when the card has no such folder. */
static char *subfolder(const Trial *trial, const char *name)
{
    char *path = g_build_filename(trial->task->folder, name, NULL);

    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        g_clear_pointer(&path, g_free);
    return path;
}

static gboolean copy_project(Trial *trial, const char *root, GError **error)
{
    g_autoptr(GPtrArray) files = stage_files(root, trial->cancel, NULL);

    if (!files)
        return error_set(error, BELAY_ERROR_USAGE,
                         "The card %s has nothing to start from. Run this in the git repository "
                         "that it is for, or make the folder %s/start.",
                         trial->task->id, trial->task->folder);
    for (guint i = 0; i < files->len; i++)
        if (stage_has(root, files->pdata[i]) &&
            !stage_copy(root, files->pdata[i], trial->folder, error))
            return FALSE;
    return TRUE;
}

/* Cards that are kept in their project must not come along with it, in files or in history. */
static gboolean drop_secrets(Trial *trial, const char *source, GError **error)
{
    char root[PATH_MAX];
    gsize length = realpath(source, root) ? strlen(root) : 0;

    for (guint i = 0; length && i < trial->secrets->len; i++) {
        const char *secret = trial->secrets->pdata[i];
        if (g_str_equal(secret, root))
            return paths_remove_tree(trial->folder, error) &&
                   paths_make_folder(trial->folder, error);
        if (g_str_has_prefix(secret, root) && secret[length] == '/' &&
            stage_has(trial->folder, secret + length + 1) &&
            !stage_remove(trial->folder, secret + length + 1, error))
            return FALSE;
    }
    return stage_remove(trial->folder, ".git", error);
}

static char *source_of(const Trial *trial)
{
    const char *repository = json_string(trial->task->record, "repository", NULL);

    if (!repository)
        return g_strdup(trial->options->project->root);
    gboolean is_remote = repository[strcspn(repository, ":/")] == ':';
    return is_remote ? g_strdup(repository)
                     : g_canonicalize_filename(repository, trial->task->folder);
}

static gboolean prepare(Trial *trial, GError **error)
{
    const cJSON *bench = trial->task->record;
    g_autofree char *source = source_of(trial);
    g_autofree char *start = subfolder(trial, "start");
    g_auto(GStrv) removed = json_strv(bench, "remove");
    g_auto(GStrv) copied = json_strv(bench, "copy");
    gboolean pinned = json_get(bench, "commit") || json_get(bench, "repository");

    if (pinned && !stage_check_out(trial->folder, source, json_string(bench, "commit", "HEAD"),
                                   trial->cancel, error))
        return FALSE;
    if (!pinned && !start && !copy_project(trial, source, error))
        return FALSE;
    for (char **name = removed; *name; name++)
        if (!stage_remove(trial->folder, *name, error))
            return FALSE;
    for (char **name = copied; *name; name++)
        if (!stage_copy(source, *name, trial->folder, error))
            return FALSE;
    return (!start || stage_copy(start, ".", trial->folder, error)) &&
           drop_secrets(trial, source, error);
}

static gboolean run_hidden_check(Trial *trial, const char *command, gboolean *passed,
                                 GError **error)
{
    g_autofree char *hidden = subfolder(trial, "hidden");

    if (hidden && !stage_copy(hidden, ".", trial->folder, error))
        return FALSE;
    g_autoptr(CommandResult) run = trial_check(trial, command, NULL, error);
    if (!run)
        return FALSE;
    *passed = command_result_passed(run);
    const char *said = g_strchomp(*run->err ? run->err : run->out);
    const char *last_line = strrchr(said, '\n');
    if (!*passed)
        trial_decide(trial, GRADE_FAILED, "The hidden check %s. %s",
                     run->end == COMMAND_TIMED_OUT ? "timed out" : "fails",
                     last_line ? last_line + 1 : said);
    return TRUE;
}

static gboolean grade(Trial *trial, GError **error)
{
    const char *hidden = json_string(trial->task->record, "check", NULL);
    const cJSON *failing = trace_failing_check(trial->trace);
    gboolean passed = g_str_equal(trial->status, "verified");

    if (failing)
        return trial_decide(trial, GRADE_FAILED, "The check `%s` fails%s.",
                            json_string(failing, "command", ""),
                            json_true(failing, "original_tests") ? " on the original tests" : "");
    if (g_str_equal(trial->status, "failed"))
        return trial_decide(trial, GRADE_FAILED, "A hook refused the result.");
    if (json_true(trial->task->record, "needs_change") && g_bytes_get_size(trial->patch) == 0)
        return trial_decide(trial, GRADE_FAILED, "Nothing changed, and the card needs a change.");
    if (hidden && !run_hidden_check(trial, hidden, &passed, error))
        return FALSE;
    if (hidden && !passed)
        return TRUE;
    if (g_str_equal(trial->status, "needs_review"))
        return trial_decide(trial, GRADE_UNSCORED, "A person must sign off the card's checks.");
    if (!passed)
        return trial_decide(trial, GRADE_UNSCORED, "The card has no check to score it by.");
    return trial_decide(trial, GRADE_PASSED, "The checks pass.");
}

const Suite suite_cards = {
    .name = "cards",
    .timeout_s = 600,
    .load = load_own,
    .prepare = prepare,
    .grade = grade,
};

const Suite suite_agentic = {
    .name = "agentic",
    .program = "python3",
    .timeout_s = 60,
    .load = load_agentic,
    .prepare = prepare,
    .grade = grade,
};

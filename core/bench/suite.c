#include "core/bench/suite.h"

#include "core/base/error.h"
#include "core/base/text.h"

static const Suite *const suites[] = {
    &suite_humaneval, &suite_bigcodebench, &suite_swebench, &suite_gaia, &suite_agentic,
};

char *suite_names(void)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (gsize i = 0; i < G_N_ELEMENTS(suites); i++)
        g_ptr_array_add(names, (char *)suites[i]->name);
    return text_join(names, ", ");
}

static gboolean takes(const Suite *suite, const BenchOptions *options, GError **error)
{
    g_auto(GStrv) subsets = g_strsplit(suite->subsets ? suite->subsets : "", "|", -1);

    if (suite->source && !options->data)
        return error_set(error, BELAY_ERROR_USAGE, "%s needs --data FILE: %s.", suite->name,
                         suite->source);
    if (!suite->source && options->data)
        return error_set(error, BELAY_ERROR_USAGE, "%s takes no --data.", options->suite);
    if (options->subset && !suite->subsets)
        return error_set(error, BELAY_ERROR_USAGE, "%s has no subsets.", options->suite);
    if (options->subset && !g_strv_contains((const char *const *)subsets, options->subset))
        return error_set(error, BELAY_ERROR_USAGE, "--subset takes %s for %s, not \"%s\".",
                         suite->subsets, suite->name, options->subset);
    return TRUE;
}

const Suite *suite_find(const BenchOptions *options, GError **error)
{
    if (options->images && g_ascii_strcasecmp(options->suite, suite_swebench_images.name) != 0) {
        error_set(error, BELAY_ERROR_USAGE,
                  "--images is for swebench. --image runs any suite in one image.");
        return NULL;
    }
    if (options->images)
        return takes(&suite_swebench_images, options, error) ? &suite_swebench_images : NULL;
    for (gsize i = 0; i < G_N_ELEMENTS(suites); i++)
        if (!g_ascii_strcasecmp(suites[i]->name, options->suite))
            return takes(suites[i], options, error) ? suites[i] : NULL;
    if (g_file_test(options->suite, G_FILE_TEST_IS_DIR))
        return takes(&suite_cards, options, error) ? &suite_cards : NULL;

    g_autofree char *names = suite_names();
    error_set(error, BELAY_ERROR_USAGE, "There is no suite \"%s\". Name %s, or a folder of cards.",
              options->suite, names);
    return NULL;
}

Task *task_add_card(GPtrArray *tasks, const char *id, const cJSON *record, const cJSON *card)
{
    Task *task = g_new(Task, 1);

    *task = (Task){ .id = g_strdup(id),
                    .index = tasks->len,
                    .card = cJSON_Duplicate(card, TRUE),
                    .record = cJSON_Duplicate(record, TRUE) };
    g_ptr_array_add(tasks, task);
    return task;
}

void task_add(GPtrArray *tasks, const char *id, const cJSON *record, const char *goal_format, ...)
{
    g_autoptr(cJSON) card = cJSON_CreateObject();
    va_list args;

    va_start(args, goal_format);
    g_autofree char *goal = g_strdup_vprintf(goal_format, args);
    va_end(args);
    json_set_string(card, "goal", goal);
    task_add_card(tasks, id, record, card);
}

void task_free(Task *task)
{
    g_free(task->id);
    g_free(task->folder);
    g_free(task->warnings);
    cJSON_Delete(task->card);
    cJSON_Delete(task->record);
    g_free(task);
}

static cJSON *parse_lines(const char *path, char *text, GError **error)
{
    g_autoptr(cJSON) records = cJSON_CreateArray();
    guint number = 1;

    for (char *line; (line = strsep(&text, "\n")); number++) {
        if (text_is_blank(line))
            continue;
        cJSON *record = json_parse(line, -1, NULL);
        if (!record) {
            error_set(error, BELAY_ERROR_USAGE,
                      "%s: line %u is not one JSON value, or holds a NUL. Give a record a line, "
                      "or one array of records.",
                      path, number);
            return NULL;
        }
        cJSON_AddItemToArray(records, record);
    }
    return g_steal_pointer(&records);
}

static cJSON *parse_records(const char *path, GError **error)
{
    if (g_str_has_suffix(path, ".gz") || g_str_has_suffix(path, ".parquet")) {
        error_set(error, BELAY_ERROR_USAGE, "%s is not JSON Lines. %s", path,
                  g_str_has_suffix(path, ".gz")
                      ? "Unpack it with gunzip."
                      : "Export it in Python with datasets.Dataset.from_parquet(…).to_json(…).");
        return NULL;
    }
    g_autofree char *text = text_load(path, error);
    if (!text)
        return NULL;
    return text[strspn(text, " \t\r\n")] == '[' ? json_parse(text, -1, error)
                                                : parse_lines(path, text, error);
}

cJSON *records_load(const char *path, const char *const *fields, GError **error)
{
    g_autoptr(cJSON) records = parse_records(path, error);
    const cJSON *record;
    guint number = 0;

    cJSON_ArrayForEach (record, records) {
        number++;
        for (const char *const *field = fields; *field; field++) {
            if (json_string(record, *field, NULL))
                continue;
            error_set(error, BELAY_ERROR_USAGE,
                      "%s: record %u has no text under \"%s\". Is the file for another suite?",
                      path, number, *field);
            return NULL;
        }
    }
    return g_steal_pointer(&records);
}

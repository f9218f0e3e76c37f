#include "core/bench/results.h"

#include <fcntl.h>
#include <sys/file.h>

#include "core/base/error.h"
#include "core/base/fault.h"
#include "core/base/paths.h"
#include "core/bench/diagnosis.h"
#include "core/bench/stage.h"
#include "core/bench/suite.h"

#define MAX_NAME_BYTES 200

typedef enum {
    PART_TRACE,
    PART_LOG,
    PART_PATCH,
    PART_RESULT, /* Last, since it says that the task is done. */
} Part;

const char *const results_folders[] = { "traces", "patches", "results", NULL };

static const struct {
    const char *folder, *ending;
} parts[] = {
    [PART_TRACE] = { "traces", ".jsonl" },
    [PART_LOG] = { "traces", ".log" },
    [PART_PATCH] = { "patches", ".diff" },
    [PART_RESULT] = { "results", ".json" },
};

/* From the run's folder. */
static char *name_of(Part part, const char *id)
{
    g_autofree char *escaped = g_uri_escape_string(id, NULL, FALSE);
    g_autofree char *hashed = g_compute_checksum_for_string(G_CHECKSUM_SHA256, id, -1);
    gboolean fits = strlen(escaped) <= MAX_NAME_BYTES && g_ascii_isalnum(*escaped);

    return g_strconcat(parts[part].folder, "/", fits ? escaped : hashed, parts[part].ending, NULL);
}

static char *path_of(const char *folder, Part part, const char *id)
{
    g_autofree char *name = name_of(part, id);

    return g_build_filename(folder, name, NULL);
}

static gboolean write_file(const char *path, const char *bytes, gssize size, GError **error)
{
    return fault_allows("bench", error) && g_file_set_contents(path, bytes, size, error);
}

static void append_line(GString *lines, const cJSON *value)
{
    g_autofree char *line = json_print(value);

    g_string_append_printf(lines, "%s\n", line);
}

static gboolean write_json(const char *path, const cJSON *value, GError **error)
{
    g_autoptr(GString) line = g_string_new(NULL);

    append_line(line, value);
    return write_file(path, line->str, -1, error);
}

cJSON *results_terms(const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, "run.json", NULL);

    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        error_set(error, BELAY_ERROR_NOT_FOUND,
                  "%s holds no benchmark run. Name the --out folder of one.", folder);
        return NULL;
    }
    g_autoptr(cJSON) terms = json_load(path, error);
    if (json_int(terms, "version", 0) <= RESULTS_VERSION)
        return g_steal_pointer(&terms);
    error_set(error, BELAY_ERROR_USAGE, "%s is from a newer belay. Update belay.", path);
    return NULL;
}

/* A key of `one` that `other` lacks, or has with another value. */
static const char *difference(const cJSON *one, const cJSON *other)
{
    const cJSON *term;

    cJSON_ArrayForEach (term, one)
        if (!cJSON_Compare(term, json_get(other, term->string), TRUE))
            return term->string;
    return NULL;
}

gboolean results_begin(const char *folder, const cJSON *terms, GError **error)
{
    g_autofree char *path = g_build_filename(folder, "run.json", NULL);

    if (g_file_test(path, G_FILE_TEST_EXISTS)) {
        g_autoptr(cJSON) stored = results_terms(folder, error);
        const char *key = difference(terms, stored);
        key = key ? key : difference(stored, terms);
        if (!stored || key)
            return stored &&
                   error_set(error, BELAY_ERROR_USAGE,
                             "%s holds a run with another %s. Name another --out.", folder, key);
    }
    for (const char *const *name = results_folders; *name; name++) {
        g_autofree char *inner = g_build_filename(folder, *name, NULL);
        if (!paths_make_folder(inner, error))
            return FALSE;
    }
    return write_json(path, terms, error);
}

gboolean results_save(const char *folder, const cJSON *result, const cJSON *trace, GBytes *patch,
                      GError **error)
{
    const char *id = json_string(result, "id", "");
    g_autofree char *trace_path = path_of(folder, PART_TRACE, id);
    g_autofree char *patch_path = path_of(folder, PART_PATCH, id);
    g_autofree char *result_path = path_of(folder, PART_RESULT, id);
    g_autoptr(GString) lines = g_string_new(NULL);
    const cJSON *event;

    cJSON_ArrayForEach (event, trace)
        append_line(lines, event);
    return (!trace || write_file(trace_path, lines->str, -1, error)) &&
           (!patch || write_file(patch_path, g_bytes_get_data(patch, NULL),
                                 (gssize)g_bytes_get_size(patch), error)) &&
           write_json(result_path, result, error);
}

gboolean results_save_log(const char *folder, const char *id, const GString *log, GError **error)
{
    g_autofree char *path = path_of(folder, PART_LOG, id);

    return write_file(path, log->str, (gssize)log->len, error);
}

cJSON *results_find(const char *folder, const char *id)
{
    g_autofree char *path = path_of(folder, PART_RESULT, id);

    return json_load(path, NULL);
}

static int by_index(gconstpointer a, gconstpointer b)
{
    gint64 left = json_int(*(cJSON *const *)a, "index", 0);
    gint64 right = json_int(*(cJSON *const *)b, "index", 0);

    return (left > right) - (left < right);
}

cJSON *results_load(const char *folder, GError **error)
{
    g_autoptr(cJSON) terms = results_terms(folder, error);
    g_autofree char *inner = g_build_filename(folder, parts[PART_RESULT].folder, NULL);
    g_autoptr(GPtrArray) names = terms ? stage_names(inner, error) : NULL;
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func((GDestroyNotify)cJSON_Delete);

    if (!names)
        return NULL;
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(inner, names->pdata[i], NULL);
        if (!g_str_has_suffix(path, parts[PART_RESULT].ending))
            continue;
        cJSON *result = json_load(path, error);
        if (!result)
            return NULL;
        g_ptr_array_add(found, result);
    }
    g_ptr_array_sort(found, by_index);
    cJSON *results = cJSON_CreateArray();
    for (guint i = 0; i < found->len; i++)
        cJSON_AddItemToArray(results, g_steal_pointer(&found->pdata[i]));
    return results;
}

static gboolean is_error(const cJSON *result)
{
    return json_is(result, "verdict", grade_name(GRADE_ERROR));
}

static gboolean write_submissions(const char *folder, const char *name, GError **error)
{
    g_autofree char *file = g_path_get_basename(name);
    g_autofree char *path = g_build_filename(folder, file, NULL);
    g_autoptr(cJSON) results = results_load(folder, error);
    g_autoptr(GString) lines = g_string_new(NULL);
    const cJSON *result;

    cJSON_ArrayForEach (result, results)
        if (json_get(result, "submission") && !is_error(result))
            append_line(lines, json_get(result, "submission"));
    return results && write_file(path, lines->str, -1, error);
}

gboolean results_collect(const char *folder, GError **error)
{
    g_autoptr(cJSON) terms = results_terms(folder, error);
    g_autofree char *path = g_build_filename(folder, ".lock", NULL);

    if (!json_string(terms, "submissions", NULL))
        return terms != NULL;
    /* Of shards that end together, the one that read last must write last. */
    int lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (lock < 0)
        return error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot write %s", path);
    flock(lock, LOCK_EX);
    gboolean written = write_submissions(folder, json_string(terms, "submissions", ""), error);
    close(lock);
    return written;
}

gboolean results_merge(const char *from, const char *to, GError **error)
{
    g_autoptr(cJSON) terms = results_terms(from, error);
    g_autoptr(cJSON) results = terms ? results_load(from, error) : NULL;
    const cJSON *result;

    if (!results || !results_begin(to, terms, error))
        return FALSE;
    cJSON_ArrayForEach (result, results) {
        g_autoptr(cJSON) there = results_find(to, json_string(result, "id", ""));
        if (there && (!is_error(there) || is_error(result)))
            continue;
        for (Part part = PART_TRACE; part <= PART_RESULT; part++) {
            g_autofree char *name = name_of(part, json_string(result, "id", ""));
            if (stage_has(from, name) && !stage_copy(from, name, to, error))
                return FALSE;
        }
    }
    return results_collect(to, error);
}

static gboolean import_verdict(const char *folder, const char *id, Grade verdict, GError **error)
{
    static const char *const no_fields[] = { NULL };
    g_autofree char *trace_path = path_of(folder, PART_TRACE, id);
    g_autoptr(cJSON) trace = records_load(trace_path, no_fields, NULL);
    g_autoptr(cJSON) result = results_find(folder, id);
    Trial trial = { .result = result };

    if (!result)
        return TRUE;
    trial_decide(&trial, verdict, "The official harness says so.");
    cJSON_DeleteItemFromObjectCaseSensitive(result, "failure");
    if (verdict == GRADE_FAILED)
        json_set_take(result, "failure", diagnosis_new(trace, NULL));
    return results_save(folder, result, NULL, NULL, error);
}

gboolean results_import(const char *folder, const char *report, GError **error)
{
    static const struct {
        const char *key;
        Grade verdict;
    } lists[] = {
        { "resolved_ids", GRADE_PASSED },
        { "unresolved_ids", GRADE_FAILED },
        { "empty_patch_ids", GRADE_FAILED },
    };
    g_autoptr(cJSON) terms = results_terms(folder, error);
    g_autoptr(cJSON) verdicts = terms ? json_load(report, error) : NULL;

    if (!verdicts)
        return FALSE;
    if (!json_is(terms, "suite", suite_swebench.name) || !json_get(verdicts, lists[0].key))
        return error_set(error, BELAY_ERROR_USAGE,
                         "Name a swebench run, and the harness's report with its resolved_ids.");
    for (gsize i = 0; i < G_N_ELEMENTS(lists); i++) {
        g_auto(GStrv) ids = json_strv(verdicts, lists[i].key);
        for (char **id = ids; *id; id++)
            if (!import_verdict(folder, *id, lists[i].verdict, error))
                return FALSE;
    }
    return TRUE;
}

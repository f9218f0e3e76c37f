#include "core/bench/roster.h"

#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/bench/results.h"

/* Results that were got under different values of these do not add up to one score. */
static const struct {
    const char *term, *group, *key;
} binding[] = {
    { "model", "model", "name" },
    { "max_steps", "agent", "max_steps" },
    { "max_attempts", "agent", "max_attempts" },
    { "max_cost", "agent", "max_cost" },
    { "max_minutes", "agent", "max_minutes" },
    { "image", "sandbox", "image" },
};

static char *digest_of(const Task *task)
{
    g_autofree char *card = json_print(task->card);
    g_autofree char *record = json_print(task->record);
    g_autofree char *both = g_strconcat(card, record, NULL);

    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, both, -1);
}

void roster_stamp(const Task *task, cJSON *result)
{
    g_autofree char *digest = digest_of(task);

    json_set_number(result, "index", task->index);
    json_set_string(result, "digest", digest);
}

static gboolean parse_shard(const char *text, guint64 *shard, guint64 *shards, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text ? text : "1/1", "/", -1);

    return (g_strv_length(parts) == 2 &&
            g_ascii_string_to_unsigned(parts[1], 10, 1, G_MAXUINT, shards, NULL) &&
            g_ascii_string_to_unsigned(parts[0], 10, 1, *shards, shard, NULL)) ||
           error_set(error, BELAY_ERROR_USAGE,
                     "--shard takes I/N with I from 1 to N, such as 2/8, not \"%s\".", text);
}

static gboolean check_ids(const Roster *roster, const BenchOptions *options, GError **error)
{
    g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
    const char *source = options->data ? options->data : options->suite;

    if (!roster->tasks->len)
        return error_set(error, BELAY_ERROR_USAGE, "%s has no tasks%s.", source,
                         options->subset ? " of that subset" : "");
    for (guint i = 0; i < roster->tasks->len; i++) {
        const Task *task = roster->tasks->pdata[i];
        if (!g_hash_table_add(ids, task->id))
            return error_set(error, BELAY_ERROR_USAGE, "%s has the task %s twice. Rename one.",
                             source, task->id);
    }
    for (char **id = options->only; id && *id; id++)
        if (!g_hash_table_contains(ids, *id))
            return error_set(error, BELAY_ERROR_USAGE, "%s has no task %s. Its first is %s.",
                             source, *id, ((Task *)roster->tasks->pdata[0])->id);
    return TRUE;
}

/* Narrows by --only, then --instances, then --shard. */
static GPtrArray *choose(const Roster *roster, const BenchOptions *options, GError **error)
{
    guint64 shard = 1, shards = 1, number = 0;

    if (!parse_shard(options->shard, &shard, &shards, error) || !check_ids(roster, options, error))
        return NULL;
    GPtrArray *chosen = g_ptr_array_new();

    for (guint i = 0; i < roster->tasks->len; i++) {
        Task *task = roster->tasks->pdata[i];
        if (options->only && !g_strv_contains((const char *const *)options->only, task->id))
            continue;
        if (number == (guint64)options->instances)
            break;
        if (number++ % shards == shard - 1)
            g_ptr_array_add(chosen, task);
    }
    return chosen;
}

static gboolean stands(const cJSON *result, const Task *task, gboolean retry)
{
    g_autofree char *digest = digest_of(task);

    return json_is(result, "digest", digest) &&
           !json_is(result, "verdict", grade_name(GRADE_ERROR)) &&
           !(retry && json_is(result, "verdict", grade_name(GRADE_MISSING_LIBRARY)));
}

/* Takes `out` as the run's folder. */
static gboolean use_folder(Roster *roster, const GPtrArray *chosen, const cJSON *terms,
                           const char *out, gboolean retry, GError **error)
{
    if (!results_begin(out, terms, error))
        return FALSE;
    g_free(roster->out);
    roster->out = g_canonicalize_filename(out, NULL);
    cJSON_Delete(roster->results);
    roster->results = cJSON_CreateArray();
    for (guint i = 0; i < chosen->len; i++) {
        Task *task = chosen->pdata[i];
        g_autoptr(cJSON) result = results_find(out, task->id);
        if (stands(result, task, retry))
            cJSON_AddItemToArray(roster->results, g_steal_pointer(&result));
        else
            g_ptr_array_add(roster->todo, task);
    }
    return TRUE;
}

/* Without --out, the same command goes on with its unfinished run, or else begins another. */
static gboolean find_folder(Roster *roster, const GPtrArray *chosen, const cJSON *terms,
                            gboolean retry, GError **error)
{
    for (guint number = 1;; number++) {
        g_autofree char *name = g_strdup_printf("bench/%s-%u", roster->suite->name, number);
        g_autofree char *out = paths_state(name);
        if (!g_file_test(out, G_FILE_TEST_EXISTS))
            return use_folder(roster, chosen, terms, out, retry, error);
        if (use_folder(roster, chosen, terms, out, retry, NULL) && roster->todo->len)
            return TRUE;
    }
}

static cJSON *terms_of(const Suite *suite, const BenchOptions *options)
{
    cJSON *terms = cJSON_CreateObject();
    g_autofree char *source =
        g_canonicalize_filename(options->data ? options->data : options->suite, NULL);
    gboolean is_named = options->data || suite == &suite_cards;

    json_set_number(terms, "version", RESULTS_VERSION);
    json_set_string(terms, "suite", suite->name);
    json_set_string(terms, "data", is_named ? strrchr(source, '/') + 1 : NULL);
    json_set_string(terms, "subset", options->subset);
    json_set_string(terms, "images", options->images ? "each instance's own" : NULL);
    json_set_string(terms, "submissions", suite->submissions);
    for (gsize i = 0; i < G_N_ELEMENTS(binding); i++)
        json_set_string(terms, binding[i].term,
                        settings_text(options->settings, binding[i].group, binding[i].key, NULL));
    return terms;
}

static void add_secret(Roster *roster, const char *path)
{
    char real[PATH_MAX];

    if (path && realpath(path, real))
        g_ptr_array_add(roster->secrets, g_strdup(real));
}

Roster *roster_new(const BenchOptions *options, GError **error)
{
    g_autoptr(Roster) roster = g_new0(Roster, 1);
    g_autoptr(GPtrArray) secrets = g_ptr_array_new_with_free_func(g_free);

    roster->tasks = g_ptr_array_new_with_free_func((GDestroyNotify)task_free);
    roster->todo = g_ptr_array_new();
    roster->secrets = g_ptr_array_new_with_free_func(g_free);
    roster->suite = suite_find(options, error);
    if (!roster->suite || !roster->suite->load(options, roster->tasks, secrets, error))
        return NULL;
    g_autoptr(cJSON) terms = terms_of(roster->suite, options);
    g_autoptr(GPtrArray) chosen = choose(roster, options, error);
    if (!chosen ||
        !(options->out ? use_folder(roster, chosen, terms, options->out, options->retry, error)
                       : find_folder(roster, chosen, terms, options->retry, error)))
        return NULL;

    for (const char *const *name = results_folders; *name; name++)
        g_ptr_array_add(secrets, g_build_filename(roster->out, *name, NULL));
    for (guint i = 0; i < secrets->len; i++)
        add_secret(roster, secrets->pdata[i]);
    add_secret(roster, options->data);
    add_secret(roster, options->mirror);
    return g_steal_pointer(&roster);
}

void roster_free(Roster *roster)
{
    g_ptr_array_unref(roster->todo);
    g_ptr_array_unref(roster->tasks);
    g_ptr_array_unref(roster->secrets);
    cJSON_Delete(roster->results);
    g_free(roster->out);
    g_free(roster);
}

#include "core/plan/graph.h"

#include "core/base/error.h"
#include "core/base/text.h"

enum {
    MAX_REPLACED = 6,
    REPLACED_CHARACTERS = 160,
};

static const char *const text_fields[] = { "title", "check", "owner" };
static const char *const list_fields[] = { "depends_on", "inputs", "outputs" };

cJSON *graph_find(const cJSON *graph, const char *id)
{
    cJSON *task;

    cJSON_ArrayForEach (task, graph)
        if (json_is(task, "id", id))
            return task;
    return NULL;
}

static char *word_of(const cJSON *value)
{
    if (cJSON_IsNumber(value))
        return json_print(value);
    return text_is_blank(cJSON_GetStringValue(value)) ? NULL
                                                      : g_strdup(cJSON_GetStringValue(value));
}

char *task_id(const cJSON *task)
{
    return word_of(json_get(task, "id"));
}

/* One word stands for a list of it. */
static cJSON *list_of(const cJSON *value)
{
    cJSON *list = cJSON_CreateArray();

    for (const cJSON *item = cJSON_IsArray(value) ? value->child : value; item;
         item = item == value ? NULL : item->next) {
        g_autofree char *word = word_of(item);
        if (word)
            json_append_string(list, word);
    }
    return list;
}

static gboolean merge_task(cJSON *graph, const cJSON *update, GError **error)
{
    g_autofree char *id = task_id(update);
    if (!id)
        return error_set(error, BELAY_ERROR_ARGUMENT, "Each task must be an object with an id.");
    cJSON *task = graph_find(graph, id);

    if (!task) {
        task = json_append_object(graph);
        json_set_string(task, "id", id);
        json_set_string(task, "title", id);
        json_set_string(task, "status", "todo");
        json_set_strv(task, "depends_on", NULL);
    }
    const char *check = json_string(update, "check", NULL);
    if (check && !g_str_equal(check, json_string(task, "check", "")) && task_is_met(task))
        task_set_status(task, "todo", 0);
    for (gsize i = 0; i < G_N_ELEMENTS(text_fields); i++)
        json_set_string(task, text_fields[i], json_string(update, text_fields[i], NULL));
    for (gsize i = 0; i < G_N_ELEMENTS(list_fields); i++)
        if (json_get(update, list_fields[i]))
            json_set_take(task, list_fields[i], list_of(json_get(update, list_fields[i])));
    if (text_is_blank(json_string(task, "check", NULL)))
        cJSON_DeleteItemFromObjectCaseSensitive(task, "check");
    return TRUE;
}

/* Depth first. `path` holds the ids being visited, and `sound` those known to lead to no cycle. */
static gboolean visit(const cJSON *graph, const char *id, GPtrArray *path, GHashTable *sound,
                      GError **error)
{
    const cJSON *task = graph_find(graph, id), *dependency;
    guint seen_at;

    if (g_hash_table_contains(sound, id))
        return TRUE;
    if (!task)
        return error_set(error, BELAY_ERROR_ARGUMENT,
                         "\"%s\" depends on \"%s\", which is no task. The plan is unchanged.",
                         (const char *)path->pdata[path->len - 1], id);
    if (g_ptr_array_find_with_equal_func(path, id, g_str_equal, &seen_at)) {
        g_ptr_array_remove_range(path, 0, seen_at);
        g_autofree char *cycle = text_join(path, " -> ");
        return error_set(error, BELAY_ERROR_ARGUMENT,
                         "The dependencies form a cycle: %s -> %s. The plan is unchanged.", cycle,
                         id);
    }
    g_ptr_array_add(path, (gpointer)id);
    const cJSON *dependencies = json_get(task, "depends_on");
    cJSON_ArrayForEach (dependency, dependencies)
        if (!visit(graph, dependency->valuestring, path, sound, error))
            return FALSE;
    g_ptr_array_set_size(path, (int)path->len - 1);
    g_hash_table_add(sound, (gpointer)id);
    return TRUE;
}

cJSON *graph_merge(const cJSON *graph, const cJSON *updates, GError **error)
{
    g_autoptr(cJSON) merged = graph ? cJSON_Duplicate(graph, TRUE) : cJSON_CreateArray();
    g_autoptr(GHashTable) sound = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    const cJSON *task;

    cJSON_ArrayForEach (task, updates) {
        if (!merge_task(merged, task, error))
            return NULL;
        if (cJSON_GetArraySize(merged) > GRAPH_MAX_TASKS) {
            error_set(error, BELAY_ERROR_ARGUMENT, "A plan holds at most %d tasks.",
                      GRAPH_MAX_TASKS);
            return NULL;
        }
    }
    cJSON_ArrayForEach (task, merged)
        if (!visit(merged, json_string(task, "id", ""), path, sound, error))
            return NULL;
    return g_steal_pointer(&merged);
}

gboolean task_is_met(const cJSON *task)
{
    return json_is(task, "status", "done") || json_is(task, "status", "verified") ||
           json_is(task, "status", "stale");
}

gboolean task_is_the_users(const cJSON *task)
{
    return g_regex_match_simple("^\\s*(the |a )?(user|human|person)\\s*$",
                                json_string(task, "owner", ""), G_REGEX_CASELESS, 0);
}

const char *graph_unmet_dependency(const cJSON *graph, const cJSON *task)
{
    const cJSON *dependencies = json_get(task, "depends_on"), *id;

    cJSON_ArrayForEach (id, dependencies)
        if (!task_is_met(graph_find(graph, id->valuestring)))
            return id->valuestring;
    return NULL;
}

const cJSON *graph_next(const cJSON *graph)
{
    const cJSON *task, *ready = NULL;

    cJSON_ArrayForEach (task, graph) {
        if (json_is(task, "status", "doing"))
            return task;
        if (!ready && !task_is_met(task) && !graph_unmet_dependency(graph, task))
            ready = task;
    }
    return ready;
}

/* "steps" lists the steps at which the task's status was set. */
static void add_step(cJSON *task, gint64 step)
{
    cJSON *steps = json_get(task, "steps");
    const cJSON *last = cJSON_GetArrayItem(steps, cJSON_GetArraySize(steps) - 1);

    if (step == 0 || (last && last->valueint == step))
        return;
    cJSON_AddItemToArray(steps ? steps : cJSON_AddArrayToObject(task, "steps"),
                         cJSON_CreateNumber((double)step));
}

void task_set_status(cJSON *task, const char *status, gint64 step)
{
    json_set_string(task, "status", status);
    cJSON_DeleteItemFromObjectCaseSensitive(task, "revision");
    cJSON_DeleteItemFromObjectCaseSensitive(task, "passed_step");
    cJSON_DeleteItemFromObjectCaseSensitive(task, "why");
    add_step(task, step);
}

gboolean task_is_out_of_tries(const cJSON *task)
{
    return json_int(task, "tries", 0) >= GRAPH_MAX_TRIES;
}

void task_set_result(cJSON *task, gboolean ok, const char *revision, gint64 step)
{
    json_set_number(task, "tries", ok ? 0 : json_number(task, "tries", 0) + 1);
    if (!ok) {
        task_set_status(task, task_is_out_of_tries(task) ? "blocked" : "failed", step);
        return;
    }
    task_set_status(task, "verified", step);
    json_set_string(task, "revision", revision);
    json_set_number(task, "passed_step", (double)step);
}

char *graph_close_users_tasks(cJSON *graph, gint64 step)
{
    g_autoptr(cJSON) before = cJSON_Duplicate(graph, TRUE);
    g_autoptr(GPtrArray) titles = g_ptr_array_new();
    cJSON *task;

    cJSON_ArrayForEach (task, graph) {
        if (!task_is_the_users(task) || task_is_met(task) || graph_unmet_dependency(before, task))
            continue;
        task_set_status(task, "done", step);
        g_ptr_array_add(titles, (char *)json_string(task, "title", ""));
    }
    return titles->len ? text_join(titles, "; ") : NULL;
}

/* The first ones stay, since they are what the task set out to meet. */
static void add_replaced(cJSON *task, const char *what, const char *text, const char *remark)
{
    cJSON *list = json_get(task, "replaced");
    g_autofree char *line = text_headline(text, REPLACED_CHARACTERS);
    g_autofree char *entry = g_strdup_printf("%s `%s`%s", what, line, remark);

    if (cJSON_GetArraySize(list) == MAX_REPLACED)
        cJSON_DeleteItemFromArray(list, MAX_REPLACED - 1);
    json_append_string(list ? list : cJSON_AddArrayToObject(task, "replaced"), entry);
}

void graph_note_replaced(cJSON *graph, const cJSON *before)
{
    const cJSON *old;

    cJSON_ArrayForEach (old, before) {
        cJSON *task = graph_find(graph, json_string(old, "id", ""));
        const char *check = json_string(old, "check", NULL);
        g_auto(GStrv) promised = json_strv(old, "outputs"), kept = json_strv(task, "outputs");

        if (check && !json_is(task, "check", check))
            add_replaced(task, "the check", check,
                         json_int(old, "tries", 0) ? GRAPH_FAILED_REMARK : "");
        for (char **output = promised; *output; output++)
            if (!g_strv_contains((const char *const *)kept, *output))
                add_replaced(task, "the output", *output, "");
    }
}

gboolean graph_age(cJSON *graph, const char *revision)
{
    gboolean changed = FALSE;
    cJSON *task;

    cJSON_ArrayForEach (task, graph) {
        const char *status = json_is(task, "revision", revision) ? "verified" : "stale";
        if (json_get(task, "revision") && !json_is(task, "status", status)) {
            json_set_string(task, "status", status);
            changed = TRUE;
        }
    }
    return changed;
}

gboolean graph_renew_tries(cJSON *graph)
{
    gboolean changed = FALSE;
    cJSON *task;

    cJSON_ArrayForEach (task, graph) {
        if (task_is_out_of_tries(task)) {
            json_set_number(task, "tries", 0);
            task_set_status(task, "failed", 0);
            changed = TRUE;
        }
    }
    return changed;
}

gboolean graph_has_proof(const cJSON *graph)
{
    const cJSON *task;

    cJSON_ArrayForEach (task, graph)
        if (json_get(task, "revision"))
            return TRUE;
    return FALSE;
}

static char *field_text(const cJSON *task, const char *field)
{
    g_auto(GStrv) items = json_strv(task, field);
    g_autofree char *list = g_strjoinv(", ", items);

    return g_strdelimit(g_strdup(json_string(task, field, list)), "\r\n", ' ');
}

static void append_field(GString *out, const cJSON *task, const char *field, const char *before,
                         const char *after)
{
    g_autofree char *text = field_text(task, field);

    if (*text)
        g_string_append_printf(out, "%s%s%s", before, text, after);
}

void graph_describe(const cJSON *graph, GString *out)
{
    const cJSON *task;

    cJSON_ArrayForEach (task, graph) {
        append_field(out, task, "status", "- [", "]");
        append_field(out, task, "id", " ", ":");
        append_field(out, task, "title", " ", "");
        append_field(out, task, "depends_on", "; after ", "");
        append_field(out, task, "owner", "; owner ", "");
        append_field(out, task, "inputs", "; reads ", "");
        append_field(out, task, "outputs", "; makes ", "");
        append_field(out, task, "missing", " (missing: ", ")");
        append_field(out, task, "check",
                     json_is(task, "check_by", "user") ? "; check `" : "; the model's check `",
                     "`");
        if (json_get(task, "passed_step"))
            g_string_append_printf(out, " passed at step %.0f",
                                   json_number(task, "passed_step", 0));
        append_field(out, task, "session", "; session ", "");
        append_field(out, task, "why", "; stopped: ", "");
        append_field(out, task, "replaced", "; the model took back ", "");
        g_string_append_c(out, '\n');
    }
}

static void append_source_line(GString *out, const cJSON *task, const char *field)
{
    g_autofree char *text = field_text(task, field);

    g_string_append_printf(out, "%s = %s\n", field, text);
}

char *graph_to_source(const cJSON *graph)
{
    GString *out = g_string_new(
        "# A [group] for each task, named by its id. Add, change or remove "
        "tasks.\n# Lists are separated by commas. A check is a command "
        "that must exit 0.\n# To close a task whose owner is user, write done = yes.\n");
    const cJSON *task;

    cJSON_ArrayForEach (task, graph) {
        append_field(out, task, "id", "\n[", "]\n");
        for (gsize i = 0; i < G_N_ELEMENTS(text_fields); i++)
            append_source_line(out, task, text_fields[i]);
        for (gsize i = 0; i < G_N_ELEMENTS(list_fields); i++)
            append_source_line(out, task, list_fields[i]);
        if (task_is_the_users(task))
            g_string_append_printf(out, "done = %s\n", task_is_met(task) ? "yes" : "no");
    }
    return g_string_free(out, FALSE);
}

static gboolean read_source_line(cJSON *task, const char *key, char *value, GError **error)
{
    if (!g_ascii_strcasecmp(key, "done")) {
        json_set_bool(task, "done", !g_ascii_strcasecmp(g_strstrip(value), "yes"));
        return json_true(task, "done") || !g_ascii_strcasecmp(value, "no") ||
               error_set(error, BELAY_ERROR_USAGE, "In [%s], done must be yes or no.",
                         json_string(task, "id", ""));
    }
    for (gsize i = 0; i < G_N_ELEMENTS(text_fields); i++) {
        if (!g_ascii_strcasecmp(key, text_fields[i])) {
            json_set_string(task, text_fields[i], g_strstrip(value));
            return TRUE;
        }
    }
    for (gsize i = 0; i < G_N_ELEMENTS(list_fields); i++) {
        if (!g_ascii_strcasecmp(key, list_fields[i])) {
            g_auto(GStrv) items = g_strsplit(value, ",", -1);
            for (char **item = items; *item; item++)
                g_strstrip(*item);
            json_set_strv(task, list_fields[i], items);
            return TRUE;
        }
    }
    return error_set(error, BELAY_ERROR_USAGE,
                     "[%s] has \"%s\". A task has title, check, owner, depends_on, inputs, "
                     "outputs and done.",
                     json_string(task, "id", ""), key);
}

static cJSON *read_source(const char *text, GError **error)
{
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_autoptr(cJSON) updates = cJSON_CreateArray();

    if (!g_key_file_load_from_data(file, text, strlen(text), G_KEY_FILE_NONE, error))
        return NULL;
    g_auto(GStrv) ids = g_key_file_get_groups(file, NULL);
    for (char **id = ids; *id; id++) {
        g_auto(GStrv) keys = g_key_file_get_keys(file, *id, NULL, NULL);
        cJSON *task = json_append_object(updates);

        json_set_string(task, "id", *id);
        json_set_string(task, "check", "");
        json_set_strv(task, "depends_on", NULL);
        for (char **key = keys; *key; key++) {
            g_autofree char *value = g_key_file_get_value(file, *id, *key, NULL);
            if (!read_source_line(task, *key, value, error))
                return NULL;
        }
    }
    return g_steal_pointer(&updates);
}

/* The source cannot show every value as it is, such as a check of two lines. One that the person
 * left alone must neither change nor become theirs. */
static void drop_unedited(const cJSON *graph, cJSON *updates)
{
    g_autofree char *source = graph_to_source(graph);
    g_autoptr(cJSON) shown = read_source(source, NULL);
    const cJSON *task, *field;

    cJSON_ArrayForEach (task, shown) {
        cJSON *update = graph_find(updates, json_string(task, "id", ""));

        cJSON_ArrayForEach (field, task)
            if (!g_str_equal(field->string, "id") &&
                cJSON_Compare(field, json_get(update, field->string), TRUE))
                cJSON_DeleteItemFromObjectCaseSensitive(update, field->string);
    }
}

cJSON *graph_edit(const cJSON *graph, const char *source, GError **error)
{
    g_autoptr(cJSON) updates = read_source(source, error);
    g_autoptr(cJSON) kept = cJSON_CreateArray();
    const cJSON *update;

    if (!updates)
        return NULL;
    drop_unedited(graph, updates);
    cJSON_ArrayForEach (update, updates) {
        const cJSON *old = graph_find(graph, json_string(update, "id", ""));
        if (old)
            cJSON_AddItemToArray(kept, cJSON_Duplicate(old, TRUE));
    }
    cJSON *edited = graph_merge(kept, updates, error), *task;
    cJSON_ArrayForEach (task, edited) {
        const char *check = json_string(task, "check", NULL);
        if (check && !json_is(graph_find(graph, json_string(task, "id", "")), "check", check))
            json_set_string(task, "check_by", "user");
        const cJSON *done = json_get(graph_find(updates, json_string(task, "id", "")), "done");
        if (done && cJSON_IsTrue(done) != task_is_met(task))
            task_set_status(task, cJSON_IsTrue(done) ? "done" : "todo", 0);
    }
    return edited;
}

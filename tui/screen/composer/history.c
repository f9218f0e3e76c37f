#include "tui/screen/composer/history.h"

#include "core/base/error.h"
#include "core/base/paths.h"

enum {
    FORMAT_VERSION = 1,
    MAX_ENTRIES = 500,
    MAX_ENTRY_BYTES = 16384,
};

static GMutex writing;

/* A file that is missing or damaged is an empty history. */
static cJSON *read_history(const char *path, GError **error)
{
    g_autoptr(cJSON) history = json_load(path, NULL);

    if (json_int(history, "version", 0) > FORMAT_VERSION) {
        error_set(error, BELAY_ERROR_STORAGE, "%s is from a newer belay, so it is left alone.",
                  path);
        return NULL;
    }
    if (cJSON_IsArray(json_get(history, "entries")))
        return g_steal_pointer(&history);
    cJSON *empty = cJSON_CreateObject();
    json_set_number(empty, "version", FORMAT_VERSION);
    json_set_take(empty, "entries", cJSON_CreateArray());
    return empty;
}

static char *history_path(const BackgroundTask *task)
{
    return g_build_filename(task->project->state_dir, "history.json", NULL);
}

gboolean history_load(const BackgroundTask *task, GError **error)
{
    g_autofree char *path = history_path(task);
    g_autoptr(cJSON) history = read_history(path, error);

    if (history)
        json_set_copy(task->data, "entries", json_get(history, "entries"));
    return history != NULL;
}

gboolean history_append(const BackgroundTask *task, GError **error)
{
    const char *text = json_string(task->data, "text", "");
    g_autofree char *path = history_path(task);
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&writing);

    if (strlen(text) > MAX_ENTRY_BYTES)
        return TRUE;
    g_autoptr(cJSON) history = read_history(path, error);
    if (!history || !paths_make_folder(task->project->state_dir, error))
        return FALSE;
    cJSON *entries = json_get(history, "entries");
    json_append_string(entries, text);
    while (cJSON_GetArraySize(entries) > MAX_ENTRIES)
        cJSON_DeleteItemFromArray(entries, 0);
    g_autofree char *content = json_print(history);
    return g_file_set_contents_full(path, content, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, error);
}

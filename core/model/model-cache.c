#include "core/model/model-cache.h"

#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/net/http.h"

enum {
    FORMAT_VERSION = 1,
    WINDOW_LIFE_S = 7 * 24 * 3600, /* Servers are restarted with other limits. */
    FETCH_TIMEOUT_MS = 60000,
    MAX_CATALOGUE_BYTES = 64 << 20,
};

static const char windows_file[] = "windows.json";

/* A missing or damaged file counts as empty. NULL, with an error, for a newer format. */
static cJSON *load(const char *name, GError **error)
{
    g_autofree char *path = paths_state(name);
    g_autoptr(cJSON) file = json_load(path, NULL);

    if (json_int(file, "version", 0) > FORMAT_VERSION) {
        error_set(error, BELAY_ERROR_STORAGE, "%s is from a newer belay. Upgrade, or remove it.",
                  path);
        return NULL;
    }
    return cJSON_IsObject(json_get(file, "models")) ? cJSON_DetachItemFromObject(file, "models")
                                                    : cJSON_CreateObject();
}

static gboolean save(const char *name, const cJSON *models, GError **error)
{
    g_autofree char *path = paths_state(name);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(cJSON) file = cJSON_CreateObject();

    json_set_number(file, "version", FORMAT_VERSION);
    json_set_copy(file, "models", models);
    g_autofree char *text = json_print(file);
    return paths_make_folder(folder, error) &&
           g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, error);
}

/* A digest, because a URL may hold a password. */
static char *window_key(const char *base_url, const char *model)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, base_url, -1);

    return g_strdup_printf("%.16s %s", digest, model);
}

static gboolean is_fresh(const cJSON *entry)
{
    return g_get_real_time() / G_USEC_PER_SEC - json_int(entry, "time", 0) < WINDOW_LIFE_S;
}

gint64 model_cache_window(const char *base_url, const char *model)
{
    g_autoptr(cJSON) windows = load(windows_file, NULL);
    g_autofree char *key = window_key(base_url, model);
    const cJSON *entry = json_get(windows, key);

    return is_fresh(entry) ? MAX(json_int(entry, "window", 0), 0) : 0;
}

gboolean model_cache_window_save(const char *base_url, const char *model, gint64 window,
                                 GError **error)
{
    g_autoptr(cJSON) windows = load(windows_file, error);
    g_autofree char *key = window_key(base_url, model);
    gint64 now_s = g_get_real_time() / G_USEC_PER_SEC;

    if (!windows)
        return FALSE;
    for (cJSON *entry = windows->child, *next; entry; entry = next) {
        next = entry->next;
        if (!is_fresh(entry))
            cJSON_Delete(cJSON_DetachItemViaPointer(windows, entry));
    }
    cJSON *entry = cJSON_CreateObject();
    json_set_number(entry, "window", (double)window);
    json_set_number(entry, "time", (double)now_s);
    json_set_take(windows, key, entry);
    return save(windows_file, windows, error);
}

gboolean model_cache_windows_forget(GError **error)
{
    g_autofree char *path = paths_state(windows_file);

    return paths_remove_tree(path, error);
}

static char *catalogue_file(const Preset *preset)
{
    return g_strdup_printf("catalogue/%s.json", preset->name);
}

cJSON *model_cache_description(const Preset *preset, const char *model)
{
    if (!preset || !preset->catalogue_name)
        return NULL;
    g_autofree char *name = catalogue_file(preset);
    g_autoptr(cJSON) models = load(name, NULL);
    return cJSON_Duplicate(json_get(models, model), TRUE);
}

static cJSON *fetch(const char *url, Cancel *cancel, GError **error)
{
    g_autoptr(Http) http = http_new();
    g_autoptr(GError) broke = NULL;
    const HttpRequest request = {
        .url = url,
        .follow_redirects = TRUE,
        .timeout_ms = FETCH_TIMEOUT_MS,
        .max_bytes = MAX_CATALOGUE_BYTES,
    };
    cJSON *catalogue = NULL;

    if (http_send(http, &request, cancel, &broke) && http_status(http) == 200)
        catalogue = json_parse(http_body(http)->str, (gssize)http_body(http)->len, NULL);
    if (!catalogue)
        error_set(error, BELAY_ERROR_SERVER,
                  "Cannot fetch %s: %s. Check the network, and catalogue_url under [model].", url,
                  broke ? broke->message : "it holds no catalogue");
    return catalogue;
}

int model_cache_refresh(const Settings *settings, Cancel *cancel, GError **error)
{
    const char *url =
        settings_text(settings, "model", "catalogue_url", "https://models.dev/api.json");
    g_autoptr(cJSON) catalogue = fetch(url, cancel, error);
    int count = 0;

    if (!catalogue)
        return -1;
    for (const Preset *preset = presets; preset->name; preset++) {
        if (!preset->catalogue_name)
            continue;
        const cJSON *models = json_get(json_get(catalogue, preset->catalogue_name), "models");
        g_autofree char *name = catalogue_file(preset);
        if (cJSON_IsObject(models) && !save(name, models, error))
            return -1;
        count += cJSON_GetArraySize(models);
    }
    return count;
}

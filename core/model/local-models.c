#include "core/model/local-models.h"

#include <unistd.h>

#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/base/text.h"

enum {
    OWN_FILE_WINDOW = 16384,
};

/* Best first. All are trained to call tools, and are under the Apache 2.0 licence. `memory_gb`
 * leaves room for the window's cache, and for the user's own work. */
static const struct {
    const char *name, *hub_path;
    gint64 megabytes, memory_gb, window;
} offers[] = {
    { "qwen3-coder-30b",
      "unsloth/Qwen3-Coder-30B-A3B-Instruct-GGUF/Qwen3-Coder-30B-A3B-Instruct-Q4_K_M.gguf", 18600,
      30, 32768 },
    { "gpt-oss-20b", "lmstudio-community/gpt-oss-20b-GGUF/gpt-oss-20b-MXFP4.gguf", 12100, 20,
      32768 },
    { "qwen3-4b", "unsloth/Qwen3-4B-Instruct-2507-GGUF/Qwen3-4B-Instruct-2507-Q4_K_M.gguf", 2500, 8,
      16384 },
    { "qwen3-1.7b", "Qwen/Qwen3-1.7B-GGUF/Qwen3-1.7B-Q8_0.gguf", 1830, 0, 8192 },
};

void local_model_free(LocalModel *model)
{
    g_free(model->name);
    g_free(model->path);
    g_free(model->url);
    g_free(model);
}

static LocalModel *on_hub(const char *name, const char *hub_path)
{
    LocalModel *model = g_new0(LocalModel, 1);
    g_auto(GStrv) parts = g_strsplit(hub_path, "/", 3);
    const char *hub = g_getenv("HF_ENDPOINT");

    model->name = g_strdup(name);
    model->path = g_build_filename(g_get_user_data_dir(), "belay", "models", hub_path, NULL);
    model->url = g_build_path("/", text_is_blank(hub) ? "https://huggingface.co" : hub, parts[0],
                              parts[1], "resolve/main", parts[2], NULL);
    model->window = OWN_FILE_WINDOW;
    model->present = g_file_test(model->path, G_FILE_TEST_IS_REGULAR);
    return model;
}

static LocalModel *offered(gsize index)
{
    LocalModel *model = on_hub(offers[index].name, offers[index].hub_path);

    model->bytes = offers[index].megabytes * 1000 * 1000;
    model->window = offers[index].window;
    return model;
}

GPtrArray *local_models(void)
{
    GPtrArray *models = g_ptr_array_new_with_free_func((GDestroyNotify)local_model_free);

    for (gsize i = 0; i < G_N_ELEMENTS(offers); i++)
        g_ptr_array_add(models, offered(i));
    return models;
}

static LocalModel *best_offer(void)
{
    gint64 memory = (gint64)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    gsize fitting = 0;

    for (gsize i = 0; i < G_N_ELEMENTS(offers); i++) {
        g_autoptr(LocalModel) model = offered(i);
        if (model->present)
            return g_steal_pointer(&model);
    }
    while (fitting + 1 < G_N_ELEMENTS(offers) &&
           offers[fitting].memory_gb * 1000 * 1000 * 1000 > memory)
        fitting++;
    return offered(fitting);
}

LocalModel *local_model_find(const char *name, GError **error)
{
    if (!name)
        return best_offer();
    for (gsize i = 0; i < G_N_ELEMENTS(offers); i++)
        if (!g_ascii_strcasecmp(offers[i].name, name))
            return offered(i);
    g_autofree char *path = paths_expand_home(name);
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        LocalModel *model = g_new0(LocalModel, 1);
        model->path = g_canonicalize_filename(path, NULL);
        model->name = g_strdup(model->path); /* A session may be resumed from another folder. */
        model->window = OWN_FILE_WINDOW;
        model->present = TRUE;
        return model;
    }
    if (g_regex_match_simple("^(\\w[\\w.-]*/){2,}\\w[\\w.-]*\\.gguf$", name, G_REGEX_RAW, 0))
        return on_hub(name, name);
    error_set(error, BELAY_ERROR_USAGE,
              "There is no local model \"%s\". Pass --model with a GGUF file, a name from `belay "
              "models --provider local`, or OWNER/REPOSITORY/FILE.gguf on Hugging Face.",
              name);
    return NULL;
}

char *local_find_program(const Settings *settings, GError **error)
{
    const char *chosen = settings_text(settings, "local", "server", NULL);
    g_autofree char *name = paths_expand_home(chosen ? chosen : "llama-server");
    g_autofree char *own =
        g_build_filename(g_get_user_data_dir(), "belay", "llama", "bin", "llama-server", NULL);

    if (settings_origin(settings, "local", "server") == ORIGIN_PROJECT ||
        settings_origin(settings, "local", "arguments") == ORIGIN_PROJECT ||
        settings_origin(settings, "local", "download") == ORIGIN_PROJECT) {
        error_set(error, BELAY_ERROR_USAGE,
                  "A project cannot set [local]. Move it from .belay/config to your own settings.");
        return NULL;
    }
    char *program = g_find_program_in_path(name);
    if (!program && !chosen)
        program = g_find_program_in_path(own);
    if (!program)
        error_set(error, BELAY_ERROR_USAGE,
                  "%s is not installed. Get llama.cpp with `./quickstart --llama`, "
                  "or set its path as server under [local].",
                  name);
    return program;
}

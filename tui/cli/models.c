/* belay models: the catalogue, the providers, and the download of a local model. */
#include <stdio.h>
#include <unistd.h>

#include "core/base/text.h"
#include "core/model/key.h"
#include "core/model/local-models.h"
#include "core/model/model-cache.h"
#include "core/model/model.h"
#include "tui/cli/cli.h"

static gboolean wants_providers, wants_download, wants_refresh;

static const GOptionEntry options[] = {
    { "providers", 0, 0, G_OPTION_ARG_NONE, &wants_providers,
      "List the providers, and whether each has a key", NULL },
    { "download", 0, 0, G_OPTION_ARG_NONE, &wants_download,
      "Download the model for --provider local", NULL },
    { "refresh", 0, 0, G_OPTION_ARG_NONE, &wants_refresh,
      "Fetch windows and prices from models.dev, and forget learned windows", NULL },
    { 0 },
};

/* What is unknown is null. */
static void set_known(cJSON *object, const char *key, gboolean is_known, cJSON *value)
{
    json_set_take(object, key, value);
    if (!is_known)
        json_set_take(object, key, cJSON_CreateNull());
}

static void describe_model(cJSON *row, const ModelInfo *info)
{
    json_set_string(row, "provider", info->provider);
    json_set_string(row, "name", info->name);
    set_known(row, "window", info->window > 0, cJSON_CreateNumber((double)info->window));
    set_known(row, "max_output", info->max_output > 0,
              cJSON_CreateNumber((double)info->max_output));
    set_known(row, "input_price", info->priced, cJSON_CreateNumber(info->input_price));
    set_known(row, "output_price", info->priced, cJSON_CreateNumber(info->output_price));
    set_known(row, "cached_price", info->priced, cJSON_CreateNumber(info->cached_price));
    set_known(row, "tools", info->tools != SUPPORT_UNKNOWN,
              cJSON_CreateBool(info->tools == SUPPORT_YES));
    set_known(row, "vision", info->vision != SUPPORT_UNKNOWN,
              cJSON_CreateBool(info->vision == SUPPORT_YES));
}

static char *cell_text(const cJSON *value)
{
    if (cJSON_IsString(value))
        return text_headline(value->valuestring, 200);
    if (cJSON_IsNumber(value))
        return g_strdup_printf("%.9g", value->valuedouble);
    if (cJSON_IsBool(value))
        return g_strdup(cJSON_IsTrue(value) ? "yes" : "no");
    return g_strdup(value ? "unknown" : "-");
}

/* `columns` holds pairs of a key and its heading. */
static void print_table(const Cli *cli, const cJSON *rows, const char *const *columns)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    guint count = g_strv_length((char **)columns) / 2;
    g_autofree glong *widths = g_new0(glong, count);
    const cJSON *row;

    if (cli->json) {
        cli_print_json(rows);
        return;
    }
    for (guint i = 0; i < count; i++)
        g_ptr_array_add(cells, g_strdup(columns[2 * i + 1]));
    cJSON_ArrayForEach (row, rows) {
        for (guint i = 0; i < count; i++) {
            g_autofree char *text = cell_text(json_get(row, columns[2 * i]));
            g_ptr_array_add(cells, text_printable(text));
        }
    }
    for (guint i = 0; i < cells->len; i++)
        widths[i % count] = MAX(widths[i % count], g_utf8_strlen(cells->pdata[i], -1));
    for (guint i = 0; i < cells->len; i++) {
        const char *cell = cells->pdata[i];
        if (i % count == count - 1)
            puts(cell);
        else
            printf("%s%*s", cell, (int)(widths[i % count] - g_utf8_strlen(cell, -1)) + 2, "");
    }
}

static int list_models(Cli *cli)
{
    static const char *const columns[] = {
        "name",    "MODEL", "window", "WINDOW", "input_price", "$/M IN", "output_price",
        "$/M OUT", "tools", "TOOLS",  "vision", "VISION",      NULL,
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) models = model_list(cli->settings, NULL, &error);
    g_autoptr(cJSON) rows = cJSON_CreateArray();

    if (!models)
        return cli_fail(error);
    for (guint i = 0; i < models->len; i++) {
        const ModelInfo *info = models->pdata[i];
        if (!cli->args[0] || strcasestr(info->name, cli->args[0]))
            describe_model(json_append_object(rows), info);
    }
    print_table(cli, rows, columns);
    return EXIT_OK;
}

static int list_providers(Cli *cli)
{
    static const char *const columns[] = {
        "name",    "PROVIDER", "format",   "FORMAT",   "key_variable", "KEY IN",
        "has_key", "HAS KEY",  "base_url", "BASE URL", NULL,
    };
    g_autoptr(cJSON) rows = cJSON_CreateArray();

    for (const Preset *preset = presets; preset->name; preset++) {
        cJSON *row = json_append_object(rows);
        json_set_string(row, "name", preset->name);
        json_set_string(row, "title", preset->title);
        json_set_string(row, "format", preset->format);
        json_set_string(row, "base_url", preset->base_url);
        json_set_string(row, "key_variable", preset->key_variable);
        json_set_bool(row, "local", preset->local);
        if (!preset->local)
            json_set_bool(row, "has_key", key_is_present(cli->settings, preset));
    }
    print_table(cli, rows, columns);
    return EXIT_OK;
}

static void show_progress(gpointer data G_GNUC_UNUSED, const char *what G_GNUC_UNUSED,
                          gint64 done_bytes, gint64 total_bytes)
{
    g_autofree char *done = g_format_size(done_bytes);
    g_autofree char *total = total_bytes ? g_format_size(total_bytes) : g_strdup("?");

    fprintf(stderr, "%s of %s\033[K%c", done, total, done_bytes == total_bytes ? '\n' : '\r');
}

static void show_notice(gpointer data G_GNUC_UNUSED, const char *text)
{
    cli_say("%s", text);
}

static int download(Cli *cli)
{
    const Settings *settings = cli->settings;
    gboolean is_named = settings_is(settings, "model", "provider", "local") ||
                        settings_origin(settings, "model", "name") == ORIGIN_OPTION;
    const char *name = is_named ? settings_text(settings, "model", "name", NULL) : NULL;
    const ModelListener listener = {
        .on_notice = show_notice,
        .on_progress = isatty(STDERR_FILENO) ? show_progress : NULL,
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(LocalModel) model = local_model_find(cli->args[0] ? cli->args[0] : name, &error);
    g_autoptr(cJSON) result = cJSON_CreateObject();

    if (model && !model->present)
        cli_say("Getting %s", model->url);
    if (!model || !local_model_download(model, &listener, NULL, &error))
        return cli_fail(error);
    json_set_string(result, "name", model->name);
    json_set_string(result, "path", model->path);
    if (cli->json)
        cli_print_json(result);
    else
        cli_say("It is at %s. Use it with: belay --provider local --model %s", model->path,
                model->name);
    return EXIT_OK;
}

static int refresh(Cli *cli)
{
    g_autoptr(GError) error = NULL;
    int count =
        model_cache_windows_forget(&error) ? model_cache_refresh(cli->settings, NULL, &error) : -1;

    if (count < 0)
        return cli_fail(error);
    cli_say("The catalogue now describes %d models.", count);
    return EXIT_OK;
}

static int run(Cli *cli)
{
    if (wants_providers)
        return list_providers(cli);
    if (wants_download)
        return download(cli);
    return wants_refresh ? refresh(cli) : list_models(cli);
}

const Subcommand subcommand_models = {
    .name = "models",
    .usage = "[WORD]",
    .summary = "List the provider's models, with their windows and prices",
    .options = options,
    .runs_agent = TRUE,
    .run = run,
};

#include "tui/screen/commands/setup.h"

#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/model/key.h"
#include "core/model/local-models.h"
#include "core/model/model.h"
#include "tui/screen/commands/session.h"
#include "tui/widgets/pager.h"
#include "tui/widgets/picker.h"
#include "tui/widgets/prompt.h"

static const char welcome[] =
    "belay supervises a coding agent. Its changes wait in a view of your project until you accept "
    "them, and it is done when **your** check passes.\n\nWhere does your model run? The choice is "
    "saved in your settings, and `/model` changes it.";

static gboolean local_model_is_missing(const Settings *settings)
{
    if (!settings_is(settings, "model", "provider", "local") ||
        settings_switch(settings, "local", "download", FALSE))
        return FALSE;
    g_autoptr(LocalModel) model =
        local_model_find(settings_text(settings, "model", "name", NULL), NULL);

    return model && model->url && !model->present;
}

gboolean setup_is_needed(const Settings *settings)
{
    return !model_is_set_up(settings) || local_model_is_missing(settings);
}

static void start(AppParts *parts, BackgroundWork work, BackgroundDone done)
{
    background_start_take(parts->background, work, cJSON_Duplicate(parts->dialog.chosen, TRUE),
                          done, parts);
}

static void keep(AppParts *parts, const cJSON *data)
{
    cJSON_Delete(parts->dialog.chosen);
    parts->dialog.chosen = cJSON_Duplicate(data, TRUE);
}

static const char *const saved_keys[] = { "provider", "base_url", "name" };

static gboolean save(const BackgroundTask *task, GError **error)
{
    g_autofree char *path = paths_config("config");

    for (gsize i = 0; i < G_N_ELEMENTS(saved_keys); i++)
        if (!settings_save(path, "model", saved_keys[i], json_string(task->data, saved_keys[i], ""),
                           error))
            return FALSE;
    return TRUE;
}

static void on_saved(gpointer self, const cJSON *data)
{
    if (!json_get(data, "error"))
        command_reload(self, NEXT_MODEL);
}

static void on_name(gpointer self, const char *name)
{
    AppParts *parts = self;
    g_autofree char *trimmed = g_strstrip(g_strdup(name));

    json_set_string(parts->dialog.chosen, "name", trimmed);
    start(self, save, on_saved);
}

static void on_model(gpointer self, guint index)
{
    AppParts *parts = self;

    on_name(self, json_string(cJSON_GetArrayItem(parts->dialog.choices, (int)index), "name", ""));
}

gboolean setup_list_models(const BackgroundTask *task, const Settings *settings, GError **error)
{
    g_autoptr(GPtrArray) models = model_list(settings, task->cancel, error);
    cJSON *rows = cJSON_AddArrayToObject(task->data, "models");

    for (guint i = 0; models && i < models->len; i++)
        model_info_fill_row(models->pdata[i], json_append_object(rows));
    return models != NULL;
}

static gboolean list_models(const BackgroundTask *task, GError **error)
{
    g_autoptr(Settings) settings = settings_copy(task->settings);
    const char *provider = json_string(task->data, "provider", "");
    const char *key = json_string(task->data, "key", NULL);

    if (key && !key_save(provider, key, error))
        return FALSE;
    for (gsize i = 0; i < G_N_ELEMENTS(saved_keys); i++)
        settings_set(settings, "model", saved_keys[i], json_string(task->data, saved_keys[i], ""),
                     ORIGIN_OPTION, "the first screen");
    background_report(task, "Asking the server for its models…");
    return setup_list_models(task, settings, error);
}

Styled *command_model_row(const cJSON *model)
{
    Styled *row = styled_new();
    int window = (int)json_int(model, "window", 0);

    styled_addf(row, ROLE_TEXT, "%-44s ", json_string(model, "name", ""));
    if (window)
        styled_addf(row, ROLE_MUTED, "%5dk  ", window / 1000);
    else
        styled_addf(row, ROLE_MUTED, "%6s  ", "");
    if (json_get(model, "input_price"))
        styled_addf(row, ROLE_MUTED, "$%.2f in, $%.2f out, a million",
                    json_number(model, "input_price", 0), json_number(model, "output_price", 0));
    else
        styled_add(row, ROLE_MUTED, "price unknown");
    return row;
}

static void on_models(gpointer self, const cJSON *data)
{
    AppParts *parts = self;
    const cJSON *models = json_get(data, "models"), *model;

    keep(parts, data);
    if (cJSON_GetArraySize(models) == 0) {
        prompt_open(parts->ui,
                    json_get(data, "error")
                        ? "That failed, as the notice below says. Esc goes back, or name a model "
                          "all the same"
                        : "The server gave no list. Name the model, or go back with Esc",
                    NULL, on_name, parts);
        return;
    }
    GPtrArray *rows = styled_rows_new();
    cJSON_ArrayForEach (model, models) {
        g_ptr_array_add(rows, command_model_row(model));
    }
    flash_clear(parts->ui->flash);
    dialog_offer_take(&parts->dialog, cJSON_Duplicate(models, TRUE));
    picker_open_take(parts->ui, "Model", rows, on_model, parts);
}

static void on_answer(AppParts *parts, const char *field, const char *text)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(text));

    if (*trimmed)
        json_set_string(parts->dialog.chosen, field, trimmed);
    start(parts, list_models, on_models);
}

static void on_key(gpointer self, const char *key)
{
    on_answer(self, "key", key);
}

static void on_url(gpointer self, const char *url)
{
    on_answer(self, "base_url", url);
}

static void report_download(gpointer task, const char *text)
{
    background_report(task, text);
}

static gboolean download(const BackgroundTask *task, GError **error)
{
    g_autoptr(LocalModel) model = local_model_find(json_string(task->data, "name", NULL), error);
    ModelListener listener = { .on_notice = report_download,

                               .data = (gpointer)task };

    return model && local_model_download(model, &listener, task->cancel, error) &&
           save(task, error);
}

static void begin_download(gpointer self)
{
    start(self, download, on_saved);
}

static gboolean find_local(const BackgroundTask *task, GError **error)
{
    const Settings *settings = task->settings;
    gboolean named = settings_is(settings, "model", "provider", "local");
    g_autofree char *program = local_find_program(settings, error);
    g_autoptr(LocalModel) model =
        program
            ? local_model_find(named ? settings_text(settings, "model", "name", NULL) : NULL, error)
            : NULL;

    if (!model)
        return FALSE;
    g_autofree char *size = g_format_size(model->bytes);
    json_set_string(task->data, "name", model->name);
    if (!model->present)
        json_set_printf(task->data, "question",
                        "**%s** runs on this machine, with no key. It is %s, from\n\n%s\n\nA "
                        "download that is cut off goes on from where it stopped.",
                        model->name, model->bytes ? size : "of unknown size", model->url);
    return TRUE;
}

static void on_local(gpointer self, const cJSON *data)
{
    AppParts *parts = self;

    keep(self, data);
    if (json_get(data, "question"))
        pager_confirm(parts->ui, "Download the model?", json_string(data, "question", ""),
                      begin_download, self);
    else if (!json_get(data, "error"))
        start(self, save, on_saved);
}

static void use_preset(AppParts *parts, const Preset *preset)
{
    g_autofree char *title =
        g_strdup_printf("Your key for %s, kept in a file that only you can read", preset->title);

    if (!preset->base_url)
        start(parts, find_local, on_local);
    else if (preset->local || key_is_present(parts->settings, preset))
        start(parts, list_models, on_models);
    else
        prompt_secret(parts->ui, title, on_key, parts);
}

static void on_provider(gpointer self, guint index)
{
    AppParts *parts = self;
    const cJSON *choice = dialog_choose(&parts->dialog, index);
    const char *provider = json_string(choice, "provider", NULL);

    if (json_true(choice, "demo"))
        departure_set(&parts->departure, NEXT_DEMO, NULL);
    else if (provider)
        use_preset(self, preset_find(provider));
    else
        prompt_open(parts->ui, "Its URL; a key, if it needs one, goes in $OPENAI_API_KEY",
                    "http://localhost:8000/v1", on_url, self);
}

static cJSON *add_row(AppParts *parts, GPtrArray *rows, const char *title, Role role,
                      const char *note)
{
    Styled *row = styled_new();

    styled_addf(row, ROLE_STRONG, "%-26s ", title);
    styled_add(row, role, note);
    g_ptr_array_add(rows, row);
    return json_append_object(parts->dialog.choices);
}

static void add_preset(AppParts *parts, GPtrArray *rows, const Preset *preset, gboolean has_key)
{
    const char *note = has_key             ? "✓ you have a key"
                       : !preset->base_url ? "belay downloads and runs it; no key"
                       : preset->local     ? preset->base_url
                                           : "needs a key";

    json_set_string(add_row(parts, rows, preset->title, has_key ? ROLE_OK : ROLE_MUTED, note),
                    "provider", preset->name);
}

/* Those with a key at hand, then the one that belay runs itself, then the rest. */
static int rank_of(const Settings *settings, const Preset *preset)
{
    if (!preset->local && key_is_present(settings, preset))
        return 0;
    return preset->base_url ? 2 : 1;
}

void setup_choose_provider(AppParts *parts)
{
    GPtrArray *rows = styled_rows_new();

    dialog_offer_take(&parts->dialog, cJSON_CreateArray());
    for (int rank = 0; rank <= 2; rank++) {
        if (rank == 1 && parts->in_setup)
            json_set_bool(add_row(parts, rows, "Take the tour first", ROLE_ACCENT,
                                  "belay demo: two minutes, no key, no network"),
                          "demo", TRUE);
        if (rank == 2)
            add_row(parts, rows, "Another server", ROLE_MUTED,
                    "any that speaks OpenAI's Chat Completions");
        for (const Preset *preset = presets; preset->name; preset++)
            if (rank_of(parts->settings, preset) == rank)
                add_preset(parts, rows, preset, rank == 0);
    }
    picker_open_full_take(
        parts->ui,
        &(Pick){ "Choose a model", parts->in_setup ? welcome : NULL, on_provider, NULL, parts },
        rows);
}

void setup_begin(AppParts *parts)
{
    gboolean first = !parts->in_setup;

    parts->in_setup = TRUE;
    if (first && local_model_is_missing(parts->settings)) {
        parts->dialog.chosen = cJSON_CreateObject();
        json_set_string(parts->dialog.chosen, "provider", "local");
        start(parts, find_local, on_local);
    } else {
        setup_choose_provider(parts);
    }
}

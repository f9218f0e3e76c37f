/* The first screen: a provider, then its key, then a model; or the demo. Each step adds to
 * app->chosen, which the chores are given. */
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/model/key.h"
#include "core/model/local-models.h"
#include "core/model/model.h"
#include "tui/app/private.h"
#include "tui/commands/commands.h"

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

static void start(App *app, ChoreWork work, ChoreDone done)
{
    chores_start_take(app->chores, work, cJSON_Duplicate(app->chosen, TRUE), done, app);
}

static void keep(App *app, const cJSON *data)
{
    cJSON_Delete(app->chosen);
    app->chosen = cJSON_Duplicate(data, TRUE);
}

static const char *const saved_keys[] = { "provider", "base_url", "name" };

static gboolean save(const Chore *chore, GError **error)
{
    g_autofree char *path = paths_config("config");

    for (gsize i = 0; i < G_N_ELEMENTS(saved_keys); i++)
        if (!settings_save(path, "model", saved_keys[i],
                           json_string(chore->data, saved_keys[i], ""), error))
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
    g_autofree char *trimmed = g_strstrip(g_strdup(name));

    json_set_string(((App *)self)->chosen, "name", trimmed);
    start(self, save, on_saved);
}

static void on_model(gpointer self, guint index)
{
    on_name(self, json_string(cJSON_GetArrayItem(((App *)self)->choices, (int)index), "name", ""));
}

static gboolean list_models(const Chore *chore, GError **error)
{
    g_autoptr(Settings) settings = settings_copy(chore->settings);
    const char *provider = json_string(chore->data, "provider", "");
    const char *key = json_string(chore->data, "key", NULL);

    if (key && !key_save(provider, key, error))
        return FALSE;
    for (gsize i = 0; i < G_N_ELEMENTS(saved_keys); i++)
        settings_set(settings, "model", saved_keys[i], json_string(chore->data, saved_keys[i], ""),
                     ORIGIN_OPTION, "the first screen");
    chore_report(chore, "Asking the server for its models…");
    g_autoptr(GPtrArray) models = model_list(settings, chore->cancel, error);
    cJSON *rows = cJSON_AddArrayToObject(chore->data, "models");

    for (guint i = 0; models && i < models->len; i++)
        model_info_fill_row(models->pdata[i], json_append_object(rows));
    return models != NULL;
}

static void on_models(gpointer self, const cJSON *data)
{
    App *app = self;
    const cJSON *models = json_get(data, "models"), *model;

    keep(app, data);
    if (cJSON_GetArraySize(models) == 0) {
        app_prompt(
            app,
            json_get(data, "error")
                ? "That failed, as the last line says. Esc goes back, or name a model all the same"
                : "The server gave no list. Name the model, or go back with Esc",
            NULL, on_name, app);
        return;
    }
    GPtrArray *rows = styled_rows_new();
    cJSON_ArrayForEach (model, models) {
        g_ptr_array_add(rows, command_model_row(model));
    }
    g_clear_pointer(&app->flash, styled_free);
    app_offer_take(app, cJSON_Duplicate(models, TRUE));
    app_pick_take(app, "Model", rows, on_model, app);
}

static void on_answer(App *app, const char *field, const char *text)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(text));

    if (*trimmed)
        json_set_string(app->chosen, field, trimmed);
    start(app, list_models, on_models);
}

static void on_key(gpointer self, const char *key)
{
    on_answer(self, "key", key);
}

static void on_url(gpointer self, const char *url)
{
    on_answer(self, "base_url", url);
}

static void report_download(gpointer chore, const char *text)
{
    chore_report(chore, text);
}

static gboolean download(const Chore *chore, GError **error)
{
    g_autoptr(LocalModel) model = local_model_find(json_string(chore->data, "name", NULL), error);
    ModelListener listener = { .on_notice = report_download,
                               .wake_fd = -1,
                               .data = (gpointer)chore };

    return model && local_model_download(model, &listener, chore->cancel, error) &&
           save(chore, error);
}

static void begin_download(gpointer self)
{
    start(self, download, on_saved);
}

static gboolean find_local(const Chore *chore, GError **error)
{
    const Settings *settings = chore->settings;
    gboolean named = settings_is(settings, "model", "provider", "local");
    g_autofree char *program = local_find_program(settings, error);
    g_autoptr(LocalModel) model =
        program
            ? local_model_find(named ? settings_text(settings, "model", "name", NULL) : NULL, error)
            : NULL;

    if (!model)
        return FALSE;
    g_autofree char *size = g_format_size(model->bytes);
    json_set_string(chore->data, "name", model->name);
    if (!model->present)
        json_set_printf(chore->data, "question",
                        "**%s** runs on this machine, with no key. It is %s, from\n\n%s\n\nA "
                        "download that is cut off goes on from where it stopped.",
                        model->name, model->bytes ? size : "of unknown size", model->url);
    return TRUE;
}

static void on_local(gpointer self, const cJSON *data)
{
    keep(self, data);
    if (json_get(data, "question"))
        pager_confirm(self, "Download the model?", json_string(data, "question", ""),
                      begin_download, self);
    else if (!json_get(data, "error"))
        start(self, save, on_saved);
}

static void use_preset(App *app, const Preset *preset)
{
    g_autofree char *title =
        g_strdup_printf("Your key for %s, kept in a file that only you can read", preset->title);

    if (!preset->base_url)
        start(app, find_local, on_local);
    else if (preset->local || key_is_present(app->settings, preset))
        start(app, list_models, on_models);
    else
        prompt_secret(app, title, on_key, app);
}

static void on_provider(gpointer self, guint index)
{
    const cJSON *choice = app_choose(self, index);
    const char *provider = json_string(choice, "provider", NULL);

    if (json_true(choice, "demo"))
        app_leave(self, NEXT_DEMO, NULL);
    else if (provider)
        use_preset(self, preset_find(provider));
    else
        app_prompt(self, "Its URL; a key, if it needs one, goes in $OPENAI_API_KEY",
                   "http://localhost:8000/v1", on_url, self);
}

static cJSON *add_row(App *app, GPtrArray *rows, const char *title, Role role, const char *note)
{
    Styled *row = styled_new();

    styled_addf(row, ROLE_STRONG, "%-26s ", title);
    styled_add(row, role, note);
    g_ptr_array_add(rows, row);
    return json_append_object(app->choices);
}

static void add_preset(App *app, GPtrArray *rows, const Preset *preset, gboolean has_key)
{
    const char *note = has_key             ? "✓ you have a key"
                       : !preset->base_url ? "belay downloads and runs it; no key"
                       : preset->local     ? preset->base_url
                                           : "needs a key";

    json_set_string(add_row(app, rows, preset->title, has_key ? ROLE_OK : ROLE_MUTED, note),
                    "provider", preset->name);
}

/* Those with a key at hand, then the one that belay runs itself, then the rest. */
static int rank_of(const Settings *settings, const Preset *preset)
{
    if (!preset->local && key_is_present(settings, preset))
        return 0;
    return preset->base_url ? 2 : 1;
}

void setup_choose_provider(App *app)
{
    GPtrArray *rows = styled_rows_new();

    app_offer_take(app, cJSON_CreateArray());
    for (int rank = 0; rank <= 2; rank++) {
        if (rank == 1 && app->in_setup)
            json_set_bool(add_row(app, rows, "Take the tour first", ROLE_ACCENT,
                                  "belay demo: two minutes, no key, no network"),
                          "demo", TRUE);
        if (rank == 2)
            add_row(app, rows, "Another server", ROLE_MUTED,
                    "any that speaks OpenAI's Chat Completions");
        for (const Preset *preset = presets; preset->name; preset++)
            if (rank_of(app->settings, preset) == rank)
                add_preset(app, rows, preset, rank == 0);
    }
    picker_open_take(
        app, &(Pick){ "Choose a model", app->in_setup ? welcome : NULL, on_provider, NULL, app },
        rows);
}

void app_begin_setup(App *app)
{
    gboolean first = !app->in_setup;

    app->in_setup = TRUE;
    if (first && local_model_is_missing(app->settings)) {
        app->chosen = cJSON_CreateObject();
        json_set_string(app->chosen, "provider", "local");
        start(app, find_local, on_local);
    } else {
        setup_choose_provider(app);
    }
}

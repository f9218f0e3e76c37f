#include "core/model/catalogue.h"

#include "core/base/error.h"
#include "core/model/error-wording.h"
#include "core/model/failure.h"
#include "core/model/model-cache.h"
#include "core/model/raw-text.h"

enum {
    ASK_TIMEOUT_MS = 6000,
    LOAD_TIMEOUT_MS = 300000,
    MAX_LIST_BYTES = 16 << 20,
};

/* What Anthropic charges for its cache, as shares of the input price. */
static const double cache_read_share = 0.1, cache_write_share = 1.25;

typedef struct {
    Provider *provider;
    const ModelListener *listener;
    Cancel *cancel;
} Asker;

/* A GET; or, with `model`, a POST that names it. */
static cJSON *ask(const Asker *asker, const char *path, const char *model, gint64 timeout_ms,
                  GError **error)
{
    g_autoptr(cJSON) question = cJSON_CreateObject();
    g_auto(Failure) failure = { 0 };
    g_autoptr(GError) broke = NULL;

    json_set_string(question, "model", model);
    g_autofree char *body = model ? json_print(question) : NULL;
    HttpRequest request = {
        .body = body,
        .body_length = body ? strlen(body) : 0,
        .timeout_ms = timeout_ms,
        .max_bytes = MAX_LIST_BYTES,
    };
    if (provider_send(asker->provider, path, &request, asker->cancel, &broke) &&
        http_status(asker->provider->http) == 200) {
        const GString *answer = http_body(asker->provider->http);
        cJSON *value = raw_text_parse_json(answer->str, answer->len);
        if (value)
            return value;
        failure_set(&failure, FAILURE_FINAL, "The server's list of models is not JSON.",
                    "Check --base-url, which usually ends in /v1.");
    } else if (broke) {
        failure_from_transfer(&failure, asker->provider, broke);
    } else {
        failure_from_status(&failure, asker->provider);
    }
    if (cancel_allows(asker->cancel, error))
        failure_to_error(&failure, error);
    return NULL;
}

GPtrArray *catalogue_ask(Provider *provider, const ModelListener *listener, Cancel *cancel,
                         GError **error)
{
    const Asker asker = { provider, listener, cancel };
    g_autoptr(cJSON) answer = NULL;
    const cJSON *item;

    if (provider->quirks & QUIRK_GEMINI_MODELS)
        answer = ask(&asker, "^/models?pageSize=1000", NULL, ASK_TIMEOUT_MS, NULL);
    if (!answer)
        answer = ask(&asker, provider->format->models_path, NULL, ASK_TIMEOUT_MS, error);
    if (!answer)
        return NULL;
    const cJSON *list = json_get(answer, json_get(answer, "data") ? "data" : "models");
    GPtrArray *listings = g_ptr_array_new_with_free_func((GDestroyNotify)listing_free);
    if (cJSON_IsArray(answer))
        list = answer;
    cJSON_ArrayForEach (item, list) {
        const char *name = json_string(item, "id", json_string(item, "name", ""));
        if (provider->quirks & QUIRK_GEMINI_MODELS && g_str_has_prefix(name, "models/"))
            name += strlen("models/");
        if (!*name)
            continue;
        Listing *listing = listing_new(provider->name, name);
        listing_read(listing, item);
        g_ptr_array_add(listings, listing);
    }
    return listings;
}

/* Probes return whether the server is of their kind. */

static gboolean probe_llama(const Asker *asker, Listing *listing, gboolean may_load G_GNUC_UNUSED)
{
    g_autoptr(cJSON) props = ask(asker, "^/props", NULL, ASK_TIMEOUT_MS, NULL);

    if (!json_get(props, "default_generation_settings"))
        return FALSE;
    listing_read(listing, props);
    listing->quirks |= QUIRK_PROSE_BEFORE_CALL;
    return TRUE;
}

static gboolean read_ollama_window(const Asker *asker, Listing *listing)
{
    g_autoptr(cJSON) running = ask(asker, "^/api/ps", NULL, ASK_TIMEOUT_MS, NULL);
    g_autofree char *tagged = g_strconcat(listing->info.name, ":latest", NULL);
    const cJSON *models = json_get(running, "models"), *model;

    cJSON_ArrayForEach (model, models) {
        const char *name = json_string(model, "name", json_string(model, "model", ""));
        if (!g_ascii_strcasecmp(name, listing->info.name) || !g_ascii_strcasecmp(name, tagged))
            listing->loaded_window = wire_count(model, "context_length", 0);
    }
    return models != NULL;
}

static gboolean probe_ollama(const Asker *asker, Listing *listing, gboolean may_load)
{
    const char *name = listing->info.name;

    if (!read_ollama_window(asker, listing))
        return FALSE;
    listing->quirks |= QUIRK_TRUNCATES;
    g_autoptr(cJSON) shown = ask(asker, "^/api/show", name, ASK_TIMEOUT_MS, NULL);
    listing_read(listing, shown);
    if (may_load && !listing->loaded_window && json_get(shown, "model_info")) {
        listener_notice(asker->listener, "Ollama is loading %s.", name);
        cJSON_Delete(ask(asker, "^/api/generate", name, LOAD_TIMEOUT_MS, NULL));
        read_ollama_window(asker, listing);
    }
    return TRUE;
}

static gboolean probe_lm_studio(const Asker *asker, Listing *listing,
                                gboolean may_load G_GNUC_UNUSED)
{
    g_autoptr(cJSON) answer = ask(asker, "^/api/v1/models", NULL, ASK_TIMEOUT_MS, NULL);
    const cJSON *models = json_get(answer, "models"), *model, *instance;

    cJSON_ArrayForEach (model, models) {
        const cJSON *instances = json_get(model, "loaded_instances");
        gboolean is_it = json_is(model, "key", listing->info.name);
        cJSON_ArrayForEach (instance, instances)
            if (is_it || json_is(instance, "id", listing->info.name))
                listing->loaded_window =
                    wire_count(json_get(instance, "config"), "context_length", 0);
        if (is_it)
            listing_read(listing, model);
    }
    if (models) {
        listing->quirks |= QUIRK_EMPTY_IS_OVERFLOW;
        listing->info.window = 0; /* That was the most that it could load. */
    }
    return models != NULL;
}

/* LiteLLM names its models as the company likes, and says here what stands behind each name. */
static gboolean probe_litellm(const Asker *asker, Listing *listing)
{
    g_autoptr(cJSON) answer = ask(asker, "/model/info", NULL, ASK_TIMEOUT_MS, NULL);
    const cJSON *models = json_get(answer, "data"), *model;

    cJSON_ArrayForEach (model, models) {
        if (!json_is(model, "model_name", listing->info.name))
            continue;
        listing_read(listing, json_get(model, "model_info"));
        listing->is_claude |=
            strstr(json_string(json_get(model, "litellm_params"), "model", ""), "claude") != NULL;
        listing->quirks |= QUIRK_CACHE_ON_BLOCKS;
        return TRUE;
    }
    return FALSE;
}

void catalogue_probe(Provider *provider, Listing *listing, gboolean may_load,
                     const ModelListener *listener, Cancel *cancel)
{
    static gboolean (*const probes[])(const Asker *, Listing *, gboolean) = {
        probe_llama,
        probe_ollama,
        probe_lm_studio,
    };
    const Asker asker = { provider, listener, cancel };

    if (!provider->was_reached)
        return;
    for (gsize i = 0; provider->is_near && i < G_N_ELEMENTS(probes); i++)
        if (probes[i](&asker, listing, may_load))
            return;
    if (!preset_at(provider->base_url))
        probe_litellm(&asker, listing);
}

char *catalogue_group(const Settings *settings, const ModelInfo *info, const char *key)
{
    g_autofree char *group = g_strdup_printf("model %s:%s", info->provider, info->name);

    if (!settings_text(settings, group, key, NULL)) {
        g_free(group);
        group = g_strconcat("model ", info->name, NULL);
    }
    if (settings_origin(settings, "model", key) > settings_origin(settings, group, key))
        return g_strdup("model");
    return g_steal_pointer(&group);
}

static double own_number(const Settings *settings, const ModelInfo *info, const char *key,
                         double fallback)
{
    g_autofree char *group = catalogue_group(settings, info, key);

    return settings_number(settings, group, key, fallback);
}

static void apply_count(const Settings *settings, const ModelInfo *info, const char *key,
                        gint64 *count)
{
    g_autofree char *group = catalogue_group(settings, info, key);

    if (settings_count(settings, group, key, 0))
        *count = settings_count(settings, group, key, 0);
}

static void apply_prices(const Settings *settings, ModelInfo *info, gboolean is_anthropic)
{
    double input = own_number(settings, info, "input_price", -1);
    double output = own_number(settings, info, "output_price", -1);

    if (!info->priced && (input < 0 || output < 0))
        return;
    info->priced = TRUE;
    if (input >= 0 || output >= 0)
        memset(info->tiers, 0, sizeof info->tiers);
    if (input >= 0) {
        info->input_price = input;
        info->cached_price = input * (is_anthropic ? cache_read_share : 1);
        info->cache_write_price = input * (is_anthropic ? cache_write_share : 1);
    }
    if (output >= 0)
        info->output_price = output;
    info->cached_price = own_number(settings, info, "cached_price", info->cached_price);
    info->cache_write_price =
        own_number(settings, info, "cache_write_price", info->cache_write_price);
}

static void apply_support(const Settings *settings, Listing *listing, const char *key,
                          Support *support)
{
    g_autofree char *group = catalogue_group(settings, &listing->info, key);

    if (settings_is(settings, group, key, "text")) {
        listing->quirks |= QUIRK_TEXT_TOOLS;
        *support = SUPPORT_YES;
    } else if (settings_text(settings, group, key, NULL)) {
        *support = settings_switch(settings, group, key, FALSE) ? SUPPORT_YES : SUPPORT_NO;
    }
}

static void apply_weakness(const Provider *provider, const Settings *settings, Listing *listing)
{
    ModelInfo *info = &listing->info;
    g_autofree char *group = catalogue_group(settings, info, "weak");
    double billions =
        listing->parameters ? listing->parameters : listing_parameters_in_name(info->name);
    gboolean seems_weak =
        listing->quirks & QUIRK_TEXT_TOOLS || (billions > 0 && billions < STRONG_FROM_BILLIONS);

    info->is_weak = settings_switch(settings, group, "weak", seems_weak);
    info->may_be_weak =
        provider->is_near && billions == 0 && settings_switch(settings, group, "weak", TRUE);
    info->is_guided = info->is_weak;
    info->drafts = info->is_weak && (provider->quirks | listing->quirks) & QUIRK_PROSE_BEFORE_CALL;
}

void catalogue_complete(const Provider *provider, const Settings *settings, Listing *listing)
{
    ModelInfo *info = &listing->info;
    g_autoptr(cJSON) published = model_cache_description(provider->preset, info->name);
    gint64 ceiling = listing->loaded_window;

    listing_read(listing, published);
    info->priced |= provider->is_embedded;
    apply_count(settings, info, "context_window", &info->window);
    apply_count(settings, info, "max_output", &info->max_output);
    listing->is_claude |= provider->format == &wire_anthropic;
    apply_prices(settings, info, listing->is_claude);
    apply_support(settings, listing, "tools", &info->tools);
    apply_support(settings, listing, "vision", &info->vision);
    apply_weakness(provider, settings, listing);
    if (!ceiling && !provider->is_embedded)
        ceiling = model_cache_window(provider->base_url, info->name);
    if (ceiling && (!info->window || ceiling < info->window))
        info->window = ceiling;
}

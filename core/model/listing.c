/* Every server describes a model in its own words; these tables hold them all. */
#include "core/model/listing.h"

#include "core/model/error-wording.h"

#include <math.h>

static const char *const window_paths[] = {
    "context_length",   "context_window",  "max_context_length", "context_size",
    "max_input_tokens", "inputTokenLimit", "limit.context",      NULL,
};

static const char *const loaded_paths[] = {
    "max_model_len",
    "default_generation_settings.n_ctx",
    NULL,
};

static const char *const output_paths[] = {
    "top_provider.max_completion_tokens",
    "max_completion_tokens",
    "max_output_tokens",
    "max_tokens",
    "outputTokenLimit",
    "limit.output",
    NULL,
};

static const struct {
    const char *input, *output, *cached, *cache_write;
    double scale; /* To dollars for a million tokens. */
} price_paths[] = {
    { "pricing.prompt", "pricing.completion", "pricing.input_cache_read",
      "pricing.input_cache_write", 1e6 },
    { "input_token_price_per_m", "output_token_price_per_m", "", "", 1e-4 },
    { "cost.input", "cost.output", "cost.cache_read", "cost.cache_write", 1 },
    { "input_cost_per_token", "output_cost_per_token", "cache_read_input_token_cost",
      "cache_creation_input_token_cost", 1e6 },
};

/* A switch; or, with `word`, a list that holds the word or not. */
typedef struct {
    const char *path, *word;
} ListingSign;

static const ListingSign tool_signs[] = {
    { "supported_parameters", "tools" },
    { "capabilities", "tools" },
    { "features", "function-calling" },
    { "capabilities.function_calling", NULL },
    { "chat_template_caps.supports_tool_calls", NULL },
    { "tool_call", NULL },
    { "supports_function_calling", NULL },
    { 0 },
};

static const ListingSign vision_signs[] = {
    { "architecture.input_modalities", "image" },
    { "input_modalities", "image" },
    { "modalities.input", "image" },
    { "capabilities", "vision" },
    { "capabilities.vision", NULL },
    { "capabilities.image_input.supported", NULL },
    { "modalities.vision", NULL },
    { "supports_vision", NULL },
    { 0 },
};

Listing *listing_new(const char *provider, const char *name)
{
    Listing *listing = g_new0(Listing, 1);

    listing->info.provider = g_strdup(provider);
    listing->info.name = g_utf8_make_valid(name, -1);
    listing->is_claude = wording_matches("claude", listing->info.name);
    return listing;
}

void listing_free(Listing *listing)
{
    g_free(listing->info.provider);
    g_free(listing->info.name);
    g_free(listing);
}

static const cJSON *at_path(const cJSON *value, const char *path)
{
    g_auto(GStrv) keys = g_strsplit(path, ".", -1);

    for (char **key = keys; *key; key++)
        value = json_get(value, *key);
    return value;
}

/* Below 0 when there is none. Prices often come as strings. */
static double number_at(const cJSON *description, const char *path)
{
    const cJSON *value = at_path(description, path);
    const char *text = cJSON_GetStringValue(value);
    double number =
        text && g_ascii_isdigit(*text) ? g_ascii_strtod(text, NULL) : cJSON_GetNumberValue(value);

    return isfinite(number) && number <= G_MAXINT32 ? number : -1;
}

static void read_count(gint64 *count, const cJSON *description, const char *const *paths)
{
    for (; *paths && !*count; paths++)
        *count = (gint64)MAX(number_at(description, *paths), 0);
}

/* `keys` name the prices of input, output, a cached token and a cache write. What a tier does not
 * name keeps its proportion to the input price. */
static void add_tier(ModelInfo *info, double above, const cJSON *prices, const char *const *keys,
                     double scale)
{
    double input = number_at(prices, keys[0]) * scale, output = number_at(prices, keys[1]) * scale;
    double cached = number_at(prices, keys[2]) * scale,
           written = number_at(prices, keys[3]) * scale;
    double rise = info->input_price > 0 ? input / info->input_price : 1;

    for (int i = 0; i < MAX_PRICE_TIERS && above > 0 && input >= 0; i++) {
        if (info->tiers[i].above)
            continue;
        info->tiers[i] = (PriceTier){
            .above = (gint64)above,
            .input = input,
            .output = output < 0 ? info->output_price : output,
            .cached = cached < 0 ? info->cached_price * rise : cached,
            .cache_write = written < 0 ? info->cache_write_price * rise : written,
        };
        return;
    }
}

static void read_tiers(ModelInfo *info, const cJSON *description)
{
    static const char *const catalogue_keys[] = { "input", "output", "cache_read", "cache_write" };
    static const char *const litellm_keys[] = {
        "input_cost_per_token_above_200k_tokens",
        "output_cost_per_token_above_200k_tokens",
        "cache_read_input_token_cost_above_200k_tokens",
        "cache_creation_input_token_cost_above_200k_tokens",
    };
    const cJSON *tiers = at_path(description, "cost.tiers"), *tier;

    cJSON_ArrayForEach (tier, tiers)
        add_tier(info, number_at(tier, "tier.size"), tier, catalogue_keys, 1);
    if (!info->tiers[0].above) /* The catalogue's older way to give one tier. */
        add_tier(info, 200000, at_path(description, "cost.context_over_200k"), catalogue_keys, 1);
    add_tier(info, 200000, description, litellm_keys, 1e6);
}

static void read_prices(ModelInfo *info, const cJSON *description)
{
    for (gsize i = 0; i < G_N_ELEMENTS(price_paths) && !info->priced; i++) {
        double scale = price_paths[i].scale;
        double input = number_at(description, price_paths[i].input);
        double output = number_at(description, price_paths[i].output);
        double cached = number_at(description, price_paths[i].cached);
        double written = number_at(description, price_paths[i].cache_write);
        if (input < 0 || output < 0)
            continue;
        info->priced = TRUE;
        info->input_price = input * scale;
        info->output_price = output * scale;
        info->cached_price = (cached < 0 ? input : cached) * scale;
        info->cache_write_price = (written < 0 ? input : written) * scale;
        read_tiers(info, description);
    }
}

static void read_support(Support *support, const cJSON *description, const ListingSign *signs)
{
    for (; signs->path && *support == SUPPORT_UNKNOWN; signs++) {
        const cJSON *value = at_path(description, signs->path), *item;
        if (!signs->word && cJSON_IsBool(value))
            *support = cJSON_IsTrue(value) ? SUPPORT_YES : SUPPORT_NO;
        if (!signs->word || !cJSON_IsArray(value))
            continue;
        *support = SUPPORT_NO;
        cJSON_ArrayForEach (item, value)
            if (!g_strcmp0(cJSON_GetStringValue(item), signs->word))
                *support = SUPPORT_YES;
    }
}

void listing_read(Listing *listing, const cJSON *description)
{
    ModelInfo *info = &listing->info;

    read_count(&info->window, description, window_paths);
    read_count(&listing->loaded_window, description, loaded_paths);
    read_count(&info->max_output, description, output_paths);
    read_prices(info, description);
    if (!listing->parameters) /* As llama-server and Ollama give it. */
        listing->parameters =
            MAX(json_number(json_get(description, "meta"), "n_params", 0),
                json_number(json_get(description, "model_info"), "general.parameter_count", 0)) /
            1e9;
    read_support(&info->tools, description, tool_signs);
    read_support(&info->vision, description, vision_signs);
    if (cJSON_IsTrue(at_path(description, "capabilities.thinking.types.adaptive.supported")))
        listing->quirks |= QUIRK_SHOW_REASONING;
    /* llama-server would drop the tools without a word. */
    if (cJSON_IsFalse(at_path(description, "chat_template_caps.supports_tool_calls"))) {
        listing->quirks |= QUIRK_TEXT_TOOLS;
        info->tools = SUPPORT_UNKNOWN;
    }
}

double listing_parameters_in_name(const char *name)
{
    const char *last = strrchr(name, '/');

    return MAX(
        wording_number("(?<![a-z0-9.])(\\d+(?:\\.\\d+)?)b(?![a-z0-9])", last ? last + 1 : name), 0);
}

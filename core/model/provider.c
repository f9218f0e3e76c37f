#include "core/model/provider.h"

#include "core/base/error.h"
#include "core/base/text.h"

enum {
    SHORTEST_SECRET = 6, /* Shorter keys are placeholders, and would match ordinary words. */
};

static const char custom[] = "custom";

typedef struct {
    const char *name, *url; /* Either may be NULL. */
    Origin url_origin;
} ProviderChoice;

/* With a model named and one provider's key in the environment, there is no doubt. */
static const char *only_keyed_preset(const Settings *settings)
{
    const char *found = NULL;

    for (const Preset *preset = presets; preset->name; preset++) {
        if (preset->local || !key_is_present(settings, preset))
            continue;
        if (found)
            return NULL;
        found = preset->name;
    }
    return found;
}

/* A provider and a base URL belong together only when they were set in the same place. Otherwise
 * the stronger wins alone, so that one provider's key never follows another's address. */
static ProviderChoice choose(const Settings *settings)
{
    ProviderChoice choice = {
        .name = settings_text(settings, "model", "provider", NULL),
        .url = settings_text(settings, "model", "base_url", NULL),
        .url_origin = settings_origin(settings, "model", "base_url"),
    };
    Origin name_origin = settings_origin(settings, "model", "provider");
    const char *variable = g_getenv("OPENAI_BASE_URL");

    if (choice.name && choice.url_origin < name_origin)
        choice.url = NULL;
    if (!text_is_blank(variable) && (!choice.url || choice.url_origin < ORIGIN_ENVIRONMENT) &&
        (!choice.name || !g_ascii_strcasecmp(choice.name, "openai"))) {
        choice.url = variable;
        choice.url_origin = ORIGIN_ENVIRONMENT;
    }
    if (choice.url && (!choice.name || choice.url_origin > name_origin))
        choice.name = custom;
    return choice;
}

static gboolean is_provider(const Settings *settings, const char *name)
{
    g_autofree char *group = g_strconcat("provider ", name, NULL);

    return preset_find(name) || settings_text(settings, group, "base_url", NULL);
}

/* The PROVIDER of PROVIDER:NAME, or NULL. Ollama's mistral:7b is a name with a tag. */
static char *prefix_of(const Settings *settings, const char *spec)
{
    const char *colon = spec ? strchr(spec, ':') : NULL;
    g_autofree char *prefix = colon ? g_strndup(spec, colon - spec) : NULL;

    if (!prefix || !is_provider(settings, prefix) ||
        (g_str_equal(prefix, "mistral") &&
         g_regex_match_simple("^(v?[0-9]|latest|instruct|text)", colon + 1, 0, 0)))
        return NULL;
    return g_steal_pointer(&prefix);
}

gboolean provider_is_chosen(const Settings *settings)
{
    const char *spec = settings_text(settings, "model", "name", NULL);
    g_autofree char *prefix = prefix_of(settings, spec);

    return choose(settings).name || prefix || (spec && only_keyed_preset(settings));
}

static char *clean_url(const char *given, GError **error)
{
    static const char *const endings[] = { "/", "/chat/completions", "/messages", "/responses" };
    g_autoptr(GString) url = NULL;
    g_autofree char *stripped = g_strstrip(g_strdup(given));

    if (!g_regex_match_simple("^https?://[^/\\s?#]+[^\\s?#]*$", stripped, G_REGEX_CASELESS, 0) ||
        !g_uri_is_valid(stripped, G_URI_FLAGS_ENCODED, NULL)) {
        error_set(error, BELAY_ERROR_USAGE,
                  "The base URL is not an http or https address without a query. Write it like "
                  "--base-url http://localhost:8080/v1.");
        return NULL;
    }
    url = g_string_new(stripped);
    for (gsize i = 0; i < G_N_ELEMENTS(endings); i++)
        while (g_str_has_suffix(url->str, endings[i]) &&
               url->str[url->len - strlen(endings[i]) - 1] != ':')
            g_string_truncate(url, url->len - strlen(endings[i]));
    return g_strdup(url->str);
}

static gboolean refuse_unknown(const char *name, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);

    for (const Preset *preset = presets; preset->name; preset++)
        g_string_append_printf(names, "%s, ", preset->name);
    return error_set(error, BELAY_ERROR_USAGE,
                     "There is no provider \"%s\". Choose one of %sor give [provider %s] a "
                     "base_url in your settings.",
                     name, names->str, name);
}

static gboolean set_address(Provider *provider, const Settings *settings, const char *group,
                            ProviderChoice choice, GError **error)
{
    const Preset *preset = provider->preset;
    g_autofree char *variable =
        preset && preset->url_from_environment ? preset->url_from_environment() : NULL;

    if (!choice.url) {
        choice.url = settings_text(settings, group, "base_url", NULL);
        choice.url_origin = settings_origin(settings, group, "base_url");
    }
    if (variable && (!choice.url || choice.url_origin < ORIGIN_ENVIRONMENT)) {
        choice.url = variable;
        choice.url_origin = ORIGIN_ENVIRONMENT;
    }
    if (!choice.url && !preset)
        return refuse_unknown(provider->name, error);
    if (!choice.url) {
        provider->base_url = g_strdup(preset->base_url);
        provider->other_url = preset->other_url;
        provider->is_embedded = !preset->base_url;
        provider->is_near = preset->local;
        return TRUE;
    }
    provider->base_url = clean_url(choice.url, error);
    if (!provider->base_url)
        return FALSE;
    provider->key_withheld = choice.url_origin == ORIGIN_PROJECT;
    provider->is_near = preset ? preset->local
                               : g_str_has_prefix(provider->base_url, "http:") ||
                                     http_is_loopback(provider->base_url);
    return TRUE;
}

static void set_format(Provider *provider, const Settings *settings, const char *group)
{
    const Preset *preset = provider->preset;
    const char *usual = preset ? preset->format : "chat";
    const WireFormat *format = wire_find(settings_text(settings, group, "format", usual));

    if (!preset) /* Another name for a known host has its habits. */
        preset = provider->preset = preset_at(provider->base_url);
    provider->format = format ? format : wire_find(usual);
    provider->quirks =
        provider->format->quirks | (preset ? preset->quirks : 0) | QUIRK_CACHE_CONTROL;
    /* Of the servers that speak Chat Completions, only OpenRouter takes a mark on the request. */
    if (provider->format == &wire_chat && preset != preset_find("openrouter"))
        provider->quirks |= QUIRK_CACHE_ON_BLOCKS;
}

static gboolean set_key(Provider *provider, const Settings *settings, const char *group,
                        GError **error)
{
    static const char *const keys[] = { "key_env", "key_file", "key_command" };
    const Preset *preset = provider->preset, *openai = preset_find("openai");
    const Preset *usual = g_str_equal(provider->name, custom) ? openai : preset;

    for (gsize i = 0; i < G_N_ELEMENTS(keys); i++)
        if (settings_origin(settings, group, keys[i]) == ORIGIN_PROJECT)
            return error_set(error, BELAY_ERROR_USAGE,
                             "A project cannot say where keys come from. Move [%s] %s from "
                             ".belay/config to your own settings.",
                             group, keys[i]);
    provider->key_variable = usual ? usual->key_variable : NULL;
    if (provider->key_withheld || provider->is_embedded ||
        key_find(&provider->key_source, settings, provider->name, preset) ||
        key_find(&provider->key_source, settings, provider->name, usual))
        return TRUE;
    if (!preset || preset != preset_at(provider->base_url))
        return TRUE;
    return error_set(error, BELAY_ERROR_USAGE,
                     "%s needs a key. Set %s, or key_file or key_command under [%s] in your "
                     "settings.",
                     preset->title, preset->key_variable, group);
}

/* A token is for a gateway, so there it comes before the key of the maker's own server. */
static void prefer_token(Provider *provider)
{
    const Preset *preset = provider->preset;
    KeySource *source = &provider->key_source;

    if (!preset || !preset->token_variable || !source->variable)
        return;
    if (g_str_equal(source->variable, preset->key_variable) &&
        preset != preset_at(provider->base_url) &&
        !text_is_blank(g_getenv(preset->token_variable))) {
        text_assign(&source->variable, preset->token_variable);
    }
    provider->key_is_token = g_str_equal(source->variable, preset->token_variable);
}

static gboolean set_extras(Provider *provider, const Settings *settings, const char *group,
                           GError **error)
{
    const char *variable = provider->preset ? provider->preset->headers_variable : NULL;

    if (!provider_extras_read(&provider->extras, settings, group, variable, error))
        return FALSE;
    if (provider->key_withheld) { /* Either may hold a secret. */
        g_ptr_array_set_size(provider->extras.headers, 0);
        g_clear_pointer(&provider->extras.body, cJSON_Delete);
    }
    return TRUE;
}

static gboolean same_provider(const char *a, const char *b)
{
    return preset_find(a) ? preset_find(a) == preset_find(b) : !g_ascii_strcasecmp(a, b);
}

Provider *provider_open(const Settings *settings, const char *spec, const char **name,
                        GError **error)
{
    const char *main_spec = settings_text(settings, "model", "name", NULL);
    g_autofree char *prefix = prefix_of(settings, spec);
    g_autofree char *main_prefix = prefix_of(settings, main_spec);
    ProviderChoice choice = choose(settings);

    if (name)
        *name = prefix ? spec + strlen(prefix) + 1 : spec;
    if (prefix && !(choice.name && same_provider(choice.name, prefix)))
        choice = (ProviderChoice){ .name = prefix };
    if (!choice.name)
        choice.name = main_prefix ? main_prefix : only_keyed_preset(settings);
    if (!choice.name) {
        error_set(error, BELAY_ERROR_USAGE,
                  "No model is set up. Pass --provider NAME or --base-url URL, with --model NAME; "
                  "`belay models --providers` lists the providers.");
        return NULL;
    }
    g_autoptr(Provider) provider = g_new0(Provider, 1);
    provider->http = http_new();
    provider->preset = preset_find(choice.name);
    provider->name = g_strdup(provider->preset ? provider->preset->name : choice.name);
    g_autofree char *group = g_strconcat("provider ", provider->name, NULL);
    if (!set_address(provider, settings, group, choice, error))
        return NULL;
    set_format(provider, settings, group);
    if (!set_key(provider, settings, group, error) || !set_extras(provider, settings, group, error))
        return NULL;
    prefer_token(provider);
    return g_steal_pointer(&provider);
}

void provider_free(Provider *provider)
{
    g_free(provider->name);
    g_free(provider->base_url);
    key_source_clear(&provider->key_source);
    g_free(provider->key);
    provider_extras_clear(&provider->extras);
    http_free(provider->http);
    g_free(provider);
}

gboolean provider_read_key(Provider *provider, Cancel *cancel, GError **error)
{
    if (!provider->key)
        provider->key = key_read(&provider->key_source, cancel, error);
    return provider->key != NULL;
}

static char *url_for(const Provider *provider, const char *path)
{
    const char *base = provider->base_url;
    int length = (int)strlen(base);

    if (*path == '^' && strrchr(base, '/') > strstr(base, "//") + 1)
        length = (int)(strrchr(base, '/') - base);
    return g_strdup_printf("%.*s%s", length, base, path + (*path == '^'));
}

static GStrv headers_for(const Provider *provider, const char *path)
{
    gboolean is_gemini_own = *path == '^' && provider->quirks & QUIRK_GEMINI_MODELS;
    const char *key_header =
        provider->key_is_token ? wire_chat.key_header : provider->format->key_header;
    g_autofree char *key =
        g_strconcat(is_gemini_own ? "x-goog-api-key: " : key_header, provider->key, NULL);
    const char *own[] = { "Content-Type: application/json", *provider->key ? key : NULL,
                          provider->format->extra_header };
    g_autoptr(GStrvBuilder) headers = g_strv_builder_new();

    for (gsize i = 0; i < G_N_ELEMENTS(own); i++)
        if (own[i] && !provider_extras_replace(&provider->extras, own[i]))
            g_strv_builder_add(headers, own[i]);
    for (guint i = 0; i < provider->extras.headers->len; i++)
        g_strv_builder_add(headers, provider->extras.headers->pdata[i]);
    return g_strv_builder_end(headers);
}

gboolean provider_send(Provider *provider, const char *path, const HttpRequest *request,
                       Cancel *cancel, GError **error)
{
    g_autofree char *url = url_for(provider, path);
    g_auto(GStrv) headers = headers_for(provider, path);
    HttpRequest whole = *request;
    g_autoptr(GError) cause = NULL;

    whole.url = url;
    whole.headers = (const char *const *)headers;
    whole.ca_file = provider->extras.ca_file;
    gboolean sent = http_send(provider->http, &whole, cancel, &cause);
    provider->was_reached |= sent || (cause->domain == HTTP_ERROR && http_status(provider->http));
    if (sent)
        return TRUE;
    if (provider->other_url && !provider->was_reached &&
        g_error_matches(cause, HTTP_ERROR, CURLE_COULDNT_CONNECT)) {
        g_autofree char *first = provider->base_url;
        const char *other = g_steal_pointer(&provider->other_url);
        provider->base_url = g_strdup(other);
        if (provider_send(provider, path, request, cancel, NULL))
            return TRUE;
        g_free(provider->base_url);
        provider->base_url = g_steal_pointer(&first);
        provider->other_url = other;
    }
    g_propagate_error(error, g_steal_pointer(&cause));
    return FALSE;
}

char *provider_address(const Provider *provider)
{
    g_autoptr(GUri) uri = g_uri_parse(provider->base_url, G_URI_FLAGS_ENCODED, NULL);

    return uri ? g_uri_to_string_partial(uri, G_URI_HIDE_USERINFO) : g_strdup(provider->name);
}

char *provider_redact(const Provider *provider, const char *text)
{
    GString *redacted = g_string_new(text);

    if (provider->key && strlen(provider->key) >= SHORTEST_SECRET)
        g_string_replace(redacted, provider->key, "[key]", 0);
    for (guint i = 0; i < provider->extras.secrets->len; i++)
        if (strlen(provider->extras.secrets->pdata[i]) >= SHORTEST_SECRET)
            g_string_replace(redacted, provider->extras.secrets->pdata[i], "[key]", 0);
    return g_string_free(redacted, FALSE);
}

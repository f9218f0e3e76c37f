#include "core/model/preset.h"

#include "core/base/text.h"

/* Anthropic's clients add /v1 to this address. */
static char *anthropic_url(void)
{
    if (text_is_blank(g_getenv("ANTHROPIC_BASE_URL")))
        return NULL;
    g_autofree char *url = g_strstrip(g_strdup(g_getenv("ANTHROPIC_BASE_URL")));
    gboolean has_version = g_regex_match_simple("/v1(/messages)?/*$", url, G_REGEX_RAW, 0);

    return has_version ? g_strdup(url) : g_build_path("/", url, "v1", NULL);
}

/* OLLAMA_HOST is also where the server listens, so it may lack a scheme, a host or a port. */
static char *ollama_url(void)
{
    if (text_is_blank(g_getenv("OLLAMA_HOST")))
        return NULL;
    g_autofree char *value =
        g_strstrip(g_strdelimit(g_strdup(g_getenv("OLLAMA_HOST")), "\"'", ' '));
    g_autofree char *bracketed = g_hostname_is_ip_address(value) && strchr(value, ':')
                                     ? g_strconcat("[", value, "]", NULL)
                                     : g_strdup(value);
    g_autoptr(GRegex) regex = g_regex_new("^(\\w+://)?(\\[[^]]*\\]|[^:/]*)(:\\d+)?(.*?)(?:/v1)?/*$",
                                          G_REGEX_RAW, 0, NULL);
    g_auto(GStrv) parts = g_regex_split(regex, bracketed, 0);

    if (g_strv_length(parts) < 5)
        return g_steal_pointer(&value);
    const char *scheme = parts[1], *host = parts[2], *port = parts[3], *path = parts[4];
    gboolean is_everywhere = !*host || g_str_equal(host, "0.0.0.0") || g_str_equal(host, "[::]");
    return g_strconcat(*scheme ? scheme : "http://", is_everywhere ? "localhost" : host,
                       *port || *scheme ? port : ":11434", path, "/v1", NULL);
}

const Preset presets[] = {
    {
        .name = "local",
        .title = "A local model",
        .format = "chat",
        .local = TRUE,
    },
    {
        .name = "openai",
        .title = "OpenAI",
        .base_url = "https://api.openai.com/v1",
        .key_variable = "OPENAI_API_KEY",
        .format = "responses",
        .catalogue_name = "openai",
        .quirks = QUIRK_COMPLETION_TOKENS | QUIRK_CACHE_KEY | QUIRK_STRICT,
    },
    {
        .name = "anthropic",
        .title = "Anthropic",
        .base_url = "https://api.anthropic.com/v1",
        .key_variable = "ANTHROPIC_API_KEY",
        .token_variable = "ANTHROPIC_AUTH_TOKEN",
        .headers_variable = "ANTHROPIC_CUSTOM_HEADERS",
        .url_from_environment = anthropic_url,
        .format = "anthropic",
        .catalogue_name = "anthropic",
        .quirks = QUIRK_STRICT,
    },
    {
        .name = "openrouter",
        .title = "OpenRouter",
        .base_url = "https://openrouter.ai/api/v1",
        .key_variable = "OPENROUTER_API_KEY",
        .format = "chat",
    },
    {
        .name = "novita",
        .title = "Novita",
        .base_url = "https://api.novita.ai/openai/v1",
        .key_variable = "NOVITA_API_KEY",
        .format = "chat",
    },
    {
        .name = "chinaapi",
        .title = "ChinaAPI",
        .base_url = "https://api.chinaapi.ai/v1",
        .key_variable = "CHINAAPI_API_KEY",
        .format = "chat",
    },
    {
        .name = "deepseek",
        .title = "DeepSeek",
        .base_url = "https://api.deepseek.com",
        .key_variable = "DEEPSEEK_API_KEY",
        .format = "chat",
        .catalogue_name = "deepseek",
        .quirks = QUIRK_ALWAYS_REASONING | QUIRK_NO_SCHEMA,
    },
    {
        .name = "gemini",
        .title = "Gemini",
        .base_url = "https://generativelanguage.googleapis.com/v1beta/openai",
        .key_variable = "GEMINI_API_KEY",
        .other_key_variable = "GOOGLE_API_KEY",
        .format = "chat",
        .catalogue_name = "google",
        .quirks = QUIRK_SIGNED_CALLS | QUIRK_GEMINI_MODELS,
    },
    {
        .name = "mistral",
        .title = "Mistral",
        .base_url = "https://api.mistral.ai/v1",
        .key_variable = "MISTRAL_API_KEY",
        .format = "chat",
        .catalogue_name = "mistral",
        .quirks =
            QUIRK_NO_STREAM_OPTIONS | QUIRK_NINE_ID | QUIRK_NO_USER_AFTER_TOOL | QUIRK_CACHE_KEY,
    },
    {
        .name = "groq",
        .title = "Groq",
        .base_url = "https://api.groq.com/openai/v1",
        .key_variable = "GROQ_API_KEY",
        .format = "chat",
        .catalogue_name = "groq",
        .quirks = QUIRK_NO_LIMIT, /* The limit would count against the minute's allowance. */
    },
    {
        .name = "llama.cpp",
        .title = "llama.cpp",
        .base_url = "http://localhost:8080/v1",
        .other_url = "http://localhost:9931/v1",
        .key_variable = "LLAMA_API_KEY",
        .format = "chat",
        .quirks = QUIRK_PROSE_BEFORE_CALL,
        .local = TRUE,
    },
    {
        .name = "ollama",
        .title = "Ollama",
        .base_url = "http://localhost:11434/v1",
        .key_variable = "OLLAMA_API_KEY",
        .url_from_environment = ollama_url,
        .format = "chat",
        .local = TRUE,
        .quirks = QUIRK_TRUNCATES,
    },
    {
        .name = "vllm",
        .title = "vLLM",
        .base_url = "http://localhost:8000/v1",
        .key_variable = "VLLM_API_KEY",
        .format = "chat",
        .local = TRUE,
    },
    {
        .name = "lmstudio",
        .title = "LM Studio",
        .base_url = "http://localhost:1234/v1",
        .key_variable = "LM_API_TOKEN",
        .format = "chat",
        .local = TRUE,
        .quirks = QUIRK_EMPTY_IS_OVERFLOW,
    },
    { 0 },
};

static gboolean same_letters(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, " .-_");
        b += strspn(b, " .-_");
        if (!*a || g_ascii_tolower(*a) != g_ascii_tolower(*b))
            return !*a && !*b;
    }
}

const Preset *preset_find(const char *name)
{
    for (const Preset *preset = presets; preset->name; preset++)
        if (same_letters(preset->name, name))
            return preset;
    return NULL;
}

static char *origin_of(const char *url)
{
    g_autofree char *scheme = NULL;
    g_autofree char *host = NULL;
    int port;

    if (!g_uri_split_network(url, G_URI_FLAGS_SCHEME_NORMALIZE, &scheme, &host, &port, NULL))
        return g_strdup("");
    return g_strdup_printf("%s://%s:%d", scheme, host, port);
}

const Preset *preset_at(const char *url)
{
    g_autofree char *wanted = origin_of(url);

    for (const Preset *preset = presets; preset->name; preset++) {
        g_autofree char *origin = preset->local ? NULL : origin_of(preset->base_url);
        if (origin && !g_ascii_strcasecmp(origin, wanted))
            return preset;
    }
    return NULL;
}

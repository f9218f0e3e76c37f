/* Which server and key the settings lead to. Nothing here touches the network. */
#include <glib/gstdio.h>

#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/model/model.h"
#include "core/model/provider.h"
#include "core/model/request-body.h"
#include "core/model/schema.h"
#include "tests/support/scratch.h"

typedef struct {
    const char *user, *project, *option; /* "GROUP/KEY=VALUE", with ; between them. */
    const char *base_url_variable, *spec;
    const char *ollama_host;
    const char *expected; /* "PROVIDER FORMAT URL KEY NAME", or the start of the error. */
} Case;

static const Case cases[] = {
    { .option = "model/base_url=http://a/v1/", .expected = "custom chat http://a/v1 openai-key -" },
    { .base_url_variable = "http://a/v1/chat/completions",
      .expected = "custom chat http://a/v1 openai-key -" },
    { .option = "model/provider=LM-Studio",
      .expected = "lmstudio chat http://localhost:1234/v1 - -" },
    { .option = "model/provider=anthropic;model/base_url=http://a",
      .expected = "anthropic anthropic http://a anthropic-key -" },
    { .user = "model/provider=anthropic",
      .option = "model/base_url=http://a",
      .expected = "custom chat http://a openai-key -" },
    { .user = "model/base_url=http://a",
      .option = "model/provider=anthropic",
      .base_url_variable = "http://b",
      .expected = "anthropic anthropic https://api.anthropic.com/v1 anthropic-key -" },
    { .project = "model/base_url=http://a", .expected = "custom chat http://a - -" },
    { .user = "model/provider=anthropic",
      .project = "provider anthropic/base_url=http://a",
      .expected = "anthropic anthropic http://a - -" },
    { .user = "model/provider=own;provider own/base_url=http://a;provider own/key_env=OWN_KEY",
      .project = "provider own/base_url=http://b",
      .expected = "own chat http://b - -" },
    { .user = "model/provider=openai",
      .project = "provider openai/key_command=true",
      .expected = "A project cannot say where keys come from" },
    { .user = "model/provider=ollama;provider own/base_url=http://a;provider own/format=responses;"
              "provider own/key_command=printf 'said\\nnotes'",
      .spec = "own:big:1",
      .expected = "own responses http://a said big:1" },
    { .user = "model/provider=ollama",
      .spec = "mistral:7b",
      .expected = "ollama chat http://localhost:11434/v1 - mistral:7b" },
    { .user = "model/provider=ollama",
      .spec = "mistral:devstral",
      .expected = "Mistral needs a key. Set MISTRAL_API_KEY" },
    { .spec = "ollama:m",
      .ollama_host = "0.0.0.0",
      .expected = "ollama chat http://localhost:11434/v1" },
    { .spec = "ollama:m", .ollama_host = "box:81", .expected = "ollama chat http://box:81/v1" },
    { .spec = "ollama:m", .ollama_host = "::1", .expected = "ollama chat http://[::1]:11434/v1" },
    { .spec = "ollama:m",
      .ollama_host = "https://box/llm/",
      .expected = "ollama chat https://box/llm/v1" },
    { .option = "model/provider=ollama;model/base_url=http://a",
      .ollama_host = "box",
      .expected = "ollama chat http://a " },
    { .user = "model/provider=ollama",
      .project = "provider ollama/headers=A: b",
      .expected = "A project cannot set [provider ollama] headers" },
    { .user = "model/provider=ollama;provider ollama/headers=A: ${TWO_LINES}",
      .expected = "[provider ollama] headers has a header without" },
    { .user = "model/provider=ollama;provider ollama/headers=A: ${NOT_SET}${NOR_THIS}",
      .expected = "[provider ollama] headers uses ${NOT_SET}" },
    { .user = "model/provider=ollama;provider ollama/body={a: 1}",
      .expected = "[provider ollama] body must be one JSON object" },
    { .user = "model/provider=ollama;provider ollama/body={\"tools\": []}",
      .expected = "[provider ollama] body cannot set" },
    { .user = "model/name=x", .expected = "No model is set up" },
    { .option = "model/provider=nobody", .expected = "There is no provider \"nobody\"" },
    { .option = "model/base_url=localhost:8080", .expected = "The base URL is not" },
    { .option = "model/base_url=http://a;provider custom/key_env=TWO_LINES",
      .expected = "TWO_LINES holds more than a key" },
};

static void lay(Settings *settings, const char *list, Origin origin)
{
    g_auto(GStrv) entries = g_strsplit(list ? list : "", ";", -1);

    for (char **entry = entries; *entry; entry++) {
        g_auto(GStrv) parts = g_strsplit_set(*entry, "/=", 3);
        settings_set(settings, parts[0], parts[1], parts[2], origin, "test");
    }
}

static char *resolve(const Settings *settings, const char *spec)
{
    g_autoptr(GError) error = NULL;
    const char *name;
    g_autoptr(Provider) provider = provider_open(settings, spec, &name, &error);

    if (!provider || !provider_read_key(provider, NULL, &error)) {
        g_assert_error(error, BELAY_ERROR, BELAY_ERROR_USAGE);
        return g_strdup(error->message);
    }
    return g_strjoin(" ", provider->name, provider->format->name, provider->base_url,
                     *provider->key ? provider->key : "-", name ? name : "-", NULL);
}

static void test_choice(void)
{
    g_assert_true(paths_make_folder(g_get_home_dir(), NULL));
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        const Case *c = &cases[i];
        g_autoptr(Settings) settings = settings_new();
        lay(settings, c->user, ORIGIN_USER);
        lay(settings, c->project, ORIGIN_PROJECT);
        lay(settings, c->option, ORIGIN_OPTION);
        g_setenv("OPENAI_BASE_URL", c->base_url_variable ? c->base_url_variable : "", TRUE);
        g_setenv("OLLAMA_HOST", c->ollama_host ? c->ollama_host : "", TRUE);
        g_autofree char *result = resolve(settings, c->spec);
        if (!g_str_has_prefix(result, c->expected))
            g_test_fail_printf("Expected %s, not %s", c->expected, result);
    }
}

static void test_key_file(void)
{
    g_autoptr(Settings) settings = settings_new();
    g_autofree char *path = paths_config("keys/groq");

    lay(settings, "model/provider=groq", ORIGIN_USER);
    g_assert_false(key_is_present(settings, preset_find("groq")));
    g_assert_true(key_save("groq", " typed-key\n", NULL));
    g_assert_true(key_is_present(settings, preset_find("groq")));
    g_autoptr(GPtrArray) keys = model_keys(settings);
    g_assert_true(g_ptr_array_find_with_equal_func(keys, "typed-key", g_str_equal, NULL));

    g_assert_true(g_file_set_contents_full(path, "\xef\xbb\xbfsaved-key\r\n", -1, 0, 0600, NULL));
    g_autofree char *saved = resolve(settings, NULL);
    g_assert_true(g_str_has_suffix(saved, " saved-key -"));
    g_chmod(path, 0644);
    g_autofree char *open = resolve(settings, NULL);
    g_assert_nonnull(strstr(open, "chmod 600"));
}

static void test_strict_schema(void)
{
    g_autoptr(cJSON) schema =
        schema_parse("{\"type\":\"object\",\"required\":[\"a\"],\"properties\":{"
                     "\"a\":{\"type\":\"string\"},\"b\":{\"type\":\"string\",\"enum\":[\"x\"]}}}");
    g_autoptr(cJSON) open = schema_parse("{\"type\":\"object\"}");

    g_assert_false(schema_can_be_strict(open));
    g_assert_true(schema_can_be_strict(schema));
    g_assert_cmpuint(schema_count_optional(schema), ==, 1);
    schema_close(schema, TRUE);
    g_autofree char *printed = json_print(schema);
    g_assert_cmpstr(g_strdelimit(printed, "\"", '\''), ==,
                    "{'type':'object','properties':{'a':{'type':'string'},"
                    "'b':{'enum':['x',null],'type':['string','null']}},'required':['a','b'],"
                    "'additionalProperties':false}");
}

static void test_only_new_messages_are_encoded(void)
{
    g_autoptr(GPtrArray) messages = g_ptr_array_new_with_free_func((GDestroyNotify)message_free);
    const ModelRequest request = { .messages = messages };
    WireTarget target = { &wire_chat, "m", "m", .stamp = wire_new_stamp(), .temperature = -1 };
    Message *first = message_new(MESSAGE_USER, "old");

    g_ptr_array_add(messages, first);
    g_string_free(request_body_write(&target, &request), TRUE);
    first->text[0] = 'O';
    g_autoptr(GString) kept = request_body_write(&target, &request);
    g_assert_nonnull(strstr(kept->str, "\"old\""));
    target.stamp = wire_new_stamp();
    g_autoptr(GString) anew = request_body_write(&target, &request);
    g_assert_nonnull(strstr(anew->str, "\"Old\""));
}

int main(int argc, char **argv)
{
    scratch_move_home();
    g_test_init(&argc, &argv, NULL);
    for (const Preset *preset = presets; preset->name; preset++)
        if (preset->key_variable)
            g_unsetenv(preset->key_variable);
    g_unsetenv("ANTHROPIC_BASE_URL");
    g_unsetenv("ANTHROPIC_AUTH_TOKEN");
    g_unsetenv("ANTHROPIC_CUSTOM_HEADERS");
    g_setenv("OPENAI_API_KEY", "openai-key", TRUE);
    g_setenv("ANTHROPIC_API_KEY", "anthropic-key", TRUE);
    g_setenv("OWN_KEY", "own-key", TRUE);
    g_setenv("TWO_LINES", "key\r\nHost: elsewhere", TRUE);
    g_test_add_func("/provider/choice", test_choice);
    g_test_add_func("/provider/key-file", test_key_file);
    g_test_add_func("/provider/strict-schema", test_strict_schema);
    g_test_add_func("/provider/only-new-messages-are-encoded", test_only_new_messages_are_encoded);
    return g_test_run();
}

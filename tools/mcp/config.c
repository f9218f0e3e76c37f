#include "tools/mcp/config.h"

#include <sys/stat.h>

#include "core/base/error.h"
#include "core/base/json-keys.h"
#include "core/base/paths.h"
#include "core/base/string-list.h"
#include "core/model/model.h"
#include "core/policy/trust.h"

/* A server gets these and its own "env", so no key reaches it by accident. */
static const char *const inherited[] = {
    "HOME",       "LOGNAME",     "USER",     "PATH",       "SHELL",       "TERM",
    "LANG",       "LC_ALL",      "TMPDIR",   "TZ",         "DISPLAY",     "XDG_RUNTIME_DIR",
    "http_proxy", "https_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY",
};

typedef struct {
    const ToolEnv *env;
    gboolean from_project;
    GError *error; /* The first. */
} McpConfigReader;

static void config_free(gpointer data)
{
    McpConfig *config = data;

    g_free(config->name);
    g_free(config->url);
    g_strfreev(config->headers);
    g_free(config->client_id);
    g_free(config->client_secret);
    g_free(config->scope);
    g_strfreev(config->argv);
    g_strfreev(config->environment);
    g_free(config->folder);
    g_strfreev(config->tools);
    g_free(config);
}

static void complain(McpConfigReader *reader, const char *subject, const char *fault)
{
    if (!reader->error)
        error_set(&reader->error, BELAY_ERROR_USAGE, "%s %s", subject, fault);
}

static gboolean is_model_key(const Settings *settings, const char *value)
{
    g_autoptr(GPtrArray) keys = model_keys(settings);

    return string_list_has(keys, value);
}

/* Cursor's and VS Code's settings have two variables of their own. */
static const char *variable_value(const McpConfigReader *reader, const char *name)
{
    if (g_str_equal(name, "workspaceFolder"))
        return reader->env->project->root;
    return g_str_equal(name, "userHome") ? g_get_home_dir() : g_getenv(name);
}

static gboolean expand_variable(const GMatchInfo *match, GString *out, gpointer data)
{
    McpConfigReader *reader = data;
    g_autofree char *kind = g_match_info_fetch(match, 1);
    g_autofree char *name = g_match_info_fetch(match, 2);
    g_autofree char *fallback = g_match_info_fetch(match, 3);
    const char *value = variable_value(reader, name);

    if (g_str_equal(kind, "input:"))
        complain(reader, "${input:...}",
                 "is filled in by an editor. Write ${NAME}, and export it.");
    else if (value && reader->from_project && is_model_key(reader->env->settings, value))
        complain(reader, name, "is a model's key, which a project's server never gets.");
    else if (fallback && *fallback && (!value || !*value))
        g_string_append(out, fallback + strlen(":-"));
    else if (value)
        g_string_append(out, value);
    else
        complain(reader, name, "is not set. Export it, or write ${NAME:-DEFAULT}.");
    return FALSE;
}

/* A string or a number, with ${NAME}, ${env:NAME} and ${NAME:-DEFAULT} replaced, and with a
 * leading ~ as the home folder. */
static char *read_text(McpConfigReader *reader, const cJSON *item, const char *field)
{
    g_autoptr(GRegex) variable =
        g_regex_new("\\$\\{(?|(input:)([^}]+)|(env:(?!-))?(\\w+))(:-[^}]*)?\\}", 0, 0, NULL);

    if (cJSON_IsNumber(item) || cJSON_IsBool(item))
        return json_print(item);
    if (!item || !cJSON_IsString(item)) {
        complain(reader, field, "must hold text.");
        return g_strdup("");
    }
    g_autofree char *text = g_utf8_make_valid(item->valuestring, -1);
    g_autofree char *expanded =
        g_regex_replace_eval(variable, text, -1, 0, 0, expand_variable, reader, NULL);
    return g_str_equal(text, "~") ? g_strdup(g_get_home_dir()) : paths_expand_home(expanded);
}

/* Some programs write "disabled": true, and others "enabled": false. */
static gboolean is_enabled(McpConfigReader *reader, const cJSON *entry)
{
    const cJSON *enabled = json_get(entry, "enabled"), *disabled = json_get(entry, "disabled");

    if (enabled && !cJSON_IsBool(enabled) && !cJSON_IsNull(enabled))
        complain(reader, "\"enabled\"", "must be true or false, without quotes.");
    if (disabled && !cJSON_IsBool(disabled) && !cJSON_IsNull(disabled))
        complain(reader, "\"disabled\"", "must be true or false, without quotes.");
    return !cJSON_IsFalse(enabled) && !cJSON_IsTrue(disabled);
}

static const cJSON *read_container(McpConfigReader *reader, const cJSON *entry, const char *key,
                                   gboolean is_array)
{
    const cJSON *item = json_get(entry, key);

    if (is_array ? cJSON_IsArray(item) : cJSON_IsObject(item))
        return item;
    if (item && !cJSON_IsNull(item))
        complain(reader, key, is_array ? "must be an array." : "must be an object.");
    return NULL;
}

static char *read_named_value(McpConfigReader *reader, const cJSON *item)
{
    char *value = read_text(reader, item, item->string);

    if (reader->env->policy && g_regex_match_simple("key|token|secret|password|authorization",
                                                    item->string, G_REGEX_CASELESS, 0))
        policy_add_secret(reader->env->policy,
                          g_str_has_prefix(value, "Bearer ") ? value + strlen("Bearer ") : value);
    return value;
}

static char *read_optional(McpConfigReader *reader, const cJSON *object, const char *key)
{
    const cJSON *item = json_get(object, key);

    return item && !cJSON_IsNull(item) ? read_named_value(reader, item) : NULL;
}

static void read_oauth(McpConfigReader *reader, const cJSON *entry, McpConfig *config)
{
    const cJSON *oauth = json_get(entry, "oauth");
    gint64 port = json_int(oauth, "callbackPort", 0);
    g_auto(GStrv) scopes = json_strv(oauth, "scopes");

    if (port < 0 || port > G_MAXUINT16)
        complain(reader, "callbackPort", "must be a port's number.");
    config->callback_port = (guint16)port;
    config->client_id = read_optional(reader, oauth, "clientId");
    config->client_secret = read_optional(reader, oauth, "clientSecret");
    config->scope = *scopes
                        ? g_strjoinv(" ", scopes)
                        : g_strdup(json_string(oauth, "scopes", json_string(oauth, "scope", NULL)));
}

static void read_http(McpConfigReader *reader, const cJSON *entry, McpConfig *config)
{
    g_autoptr(GStrvBuilder) headers = g_strv_builder_new();
    const cJSON *given = read_container(reader, entry, "headers", FALSE), *item;

    config->url = read_text(reader, json_get(entry, "url"), "url");
    config->signs_in = TRUE;
    read_oauth(reader, entry, config);
    if (json_is(entry, "type", "sse"))
        complain(reader, "\"sse\"", "is the retired transport. Use the server's \"http\" URL.");
    cJSON_ArrayForEach (item, given) {
        g_autofree char *value = read_named_value(reader, item);
        g_autofree char *header = g_strconcat(item->string, ": ", value, NULL);

        config->signs_in &= g_ascii_strcasecmp(item->string, "Authorization") != 0;
        if (strpbrk(header, "\r\n"))
            complain(reader, "A header", "must be on one line.");
        g_strv_builder_add(headers, header);
    }
    config->headers = g_strv_builder_end(headers);
}

static void read_stdio(McpConfigReader *reader, const cJSON *entry, McpConfig *config)
{
    const cJSON *args = read_container(reader, entry, "args", TRUE), *item;
    const cJSON *variables = read_container(reader, entry, "env", FALSE);
    GPtrArray *argv = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    char **environment = g_new0(char *, 1);

    if (!json_get(entry, "command"))
        complain(reader, "It", "needs a \"command\" or a \"url\".");
    g_ptr_array_add(argv, read_text(reader, json_get(entry, "command"), "command"));
    cJSON_ArrayForEach (item, args)
        g_ptr_array_add(argv, read_text(reader, item, "args"));
    for (gsize i = 0; i < G_N_ELEMENTS(inherited); i++)
        if (g_getenv(inherited[i]))
            environment = g_environ_setenv(environment, inherited[i], g_getenv(inherited[i]), TRUE);
    cJSON_ArrayForEach (item, variables) {
        g_autofree char *value = read_named_value(reader, item);

        if (strchr(item->string, '='))
            complain(reader, item->string, "is no name for a variable.");
        else
            environment = g_environ_setenv(environment, item->string, value, TRUE);
    }
    config->argv = (char **)g_ptr_array_free(argv, FALSE);
    config->environment = environment;
    g_autofree char *folder = read_optional(reader, entry, "cwd");
    config->folder = g_canonicalize_filename(folder ? folder : ".", reader->env->project->root);
}

static void add_servers(GPtrArray *configs, const cJSON *servers, McpConfigReader reader,
                        GPtrArray *warnings)
{
    const cJSON *entry;

    cJSON_ArrayForEach (entry, servers) {
        for (guint i = configs->len; i-- > 0;)
            if (g_str_equal(((McpConfig *)configs->pdata[i])->name, entry->string))
                g_ptr_array_remove_index(configs, i);
        if (!is_enabled(&reader, entry)) {
            g_clear_error(&reader.error);
            continue;
        }
        McpConfig *config = g_new0(McpConfig, 1);
        config->name = g_strdup(entry->string);
        config->tools = json_strv(entry, "tools");
        if (g_strv_contains((const char **)config->tools, "*")) {
            g_strfreev(config->tools);
            config->tools = g_new0(char *, 1);
        }
        read_container(&reader, entry, "tools", TRUE);
        (json_get(entry, "url") ? read_http : read_stdio)(&reader, entry, config);
        if (!reader.error) {
            g_ptr_array_add(configs, config);
            continue;
        }
        g_ptr_array_add(warnings, g_strdup_printf("The MCP server %s is not used. %s", config->name,
                                                  reader.error->message));
        g_clear_error(&reader.error);
        config_free(config);
    }
}

/* A "Disabled" that was passed over would start the server. */
static const cJSON *servers_in(cJSON *file)
{
    cJSON *entry;

    json_respell_keys(file, "mcpServers");
    cJSON_ArrayForEach (entry, json_get(file, "mcpServers")) {
        json_respell_keys(entry,
                          "command args env cwd url type headers oauth tools enabled disabled");
        json_respell_keys(json_get(entry, "oauth"),
                          "clientId clientSecret callbackPort scope scopes");
    }
    return json_get(file, "mcpServers");
}

static void add_file(GPtrArray *configs, const char *path, McpConfigReader reader,
                     GPtrArray *warnings)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(cJSON) file = json_load(path, &error);
    const cJSON *servers = servers_in(file);

    /* Trust is asked after reading, so that what was read is what is trusted. */
    if (error_is(error, BELAY_ERROR_NOT_FOUND) ||
        (reader.from_project && trust_state(reader.env->project) != TRUST_GIVEN))
        return;
    if (cJSON_IsObject(servers))
        add_servers(configs, servers, reader, warnings);
    else
        g_ptr_array_add(warnings,
                        error ? g_strdup(error->message)
                              : g_strdup_printf("%s needs an object \"mcpServers\".", path));
}

GPtrArray *mcp_configs_load(const ToolEnv *env, GPtrArray *warnings)
{
    GPtrArray *configs = g_ptr_array_new_with_free_func(config_free);
    g_autofree char *own = paths_config("mcp.json");
    g_autofree char *shared = g_build_filename(env->project->root, ".mcp.json", NULL);

    add_file(configs, own, (McpConfigReader){ .env = env }, warnings);
    if (g_file_test(shared, G_FILE_TEST_IS_REGULAR))
        add_file(configs, shared, (McpConfigReader){ .env = env, .from_project = TRUE }, warnings);
    add_servers(configs, env->mcp_servers, (McpConfigReader){ .env = env }, warnings);
    return configs;
}

static void add_words(GString *text, char **words)
{
    for (; words && *words; words++)
        g_string_append_printf(text, "%s\n", *words);
}

char *mcp_config_fingerprint(const McpConfig *config)
{
    g_autoptr(GString) text = g_string_new(config->url ? config->url : config->folder);

    add_words(text, config->headers);
    add_words(text, config->argv);
    add_words(text, config->environment);
    for (char **word = config->argv; word && *word; word++) {
        g_autofree char *path = g_canonicalize_filename(*word, config->folder);
        struct stat info;

        if (stat(path, &info) == 0 && S_ISREG(info.st_mode))
            g_string_append_printf(text, "%ld.%ld\n", (long)info.st_ctim.tv_sec,
                                   info.st_ctim.tv_nsec);
    }
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1);
}

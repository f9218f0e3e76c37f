#include "tools/mcp/mcp.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/model/message.h"
#include "tools/files.h"
#include "tools/mcp/invoke.h"
#include "tools/mcp/tokens.h"

enum {
    NAME_LENGTH = 64, /* What model servers allow. */
    MAX_TOOLS = 110,  /* With belay's own, within the 128 that they allow. */
    PROSE_BYTES = 4000,
    IMAGE_BASE64_BYTES = 5000000,
};

const SettingSpec mcp_settings[] = {
    { "mcp", "start_seconds", SETTING_COUNT, NULL },
    { "mcp", "timeout_seconds", SETTING_COUNT, NULL },
    { 0 },
};

typedef struct {
    const McpConfig *config;
    McpClient *client;
    Cancel *cancel;
    cJSON *catalogue; /* NULL for a server that could not start. */
    GError *error;    /* Not yet told to the user. */
} McpServer;

typedef struct {
    const ToolEnv *env;
    GPtrArray *configs;
    McpServer *each;
    GPtrArray *tools;   /* Those that are offered now. */
    GPtrArray *made;    /* Those too that were offered before, which a worker may still hold. */
    GHashTable *warned; /* A list that changes brings the same warnings again. */
    GStringChunk *strings;
} McpServers;

typedef struct {
    Tool tool;
    const McpServer *server;
    const char *own_name;
} McpTool;

/* A server could repeat its token in a result. */
static void mask_tokens(Policy *policy, const McpConfig *config)
{
    static const char *const keys[] = { "access_token", "refresh_token", "client_secret" };
    g_autoptr(cJSON) record = config->signs_in ? mcp_tokens_load(config->url, NULL) : NULL;

    for (gsize i = 0; i < G_N_ELEMENTS(keys); i++)
        if (json_string(record, keys[i], NULL))
            policy_add_secret(policy, json_string(record, keys[i], NULL));
}

/* Results */

static void add_image(Call *call, const cJSON *block)
{
    const char *base64 = json_string(block, "data", "");
    gsize size = 0;
    guchar *decoded = g_base64_decode(base64, &size);
    g_autoptr(GBytes) bytes = g_bytes_new_take(decoded, size);
    const char *type = image_media_type(bytes);

    if (!call->can_see || !type || strlen(base64) > IMAGE_BASE64_BYTES) {
        g_string_append_printf(call->text, "[An image is left out: %s.]",
                               call->can_see ? "it is too large, or no PNG, JPEG, GIF or WebP"
                                             : "this model cannot see images");
        return;
    }
    files_attach_image(call, type, base64);
    g_string_append(call->text, "[An image is attached.]");
}

static void add_block(Call *call, const cJSON *block)
{
    const cJSON *resource = json_get(block, "resource");
    const char *text = json_string(resource ? resource : block, "text", NULL);
    const char *uri = json_string(resource ? resource : block, "uri", NULL);

    if (call->text->len)
        g_string_append_c(call->text, '\n');
    if (uri)
        g_string_append_printf(call->text, "[Resource %s]%s", uri, text ? "\n" : "");
    if (text)
        g_string_append(call->text, text);
    else if (json_is(block, "type", "image"))
        add_image(call, block);
    else if (!json_is(block, "type", "resource_link"))
        g_string_append_printf(call->text, "[Binary content (%s) is left out.]",
                               json_string(block, "type", "unknown"));
}

static void add_result(Call *call, const cJSON *result)
{
    const cJSON *content = json_get(result, "content"), *block;
    const cJSON *structured = json_get(result, "structuredContent");

    cJSON_ArrayForEach (block, content)
        add_block(call, block);
    if (call->text->len == 0) {
        g_autofree char *text = structured ? json_print(structured) : g_strdup("[No output.]");
        g_string_append(call->text, text);
    }
    call->failed = json_true(result, "isError");
}

static gboolean mcp_run(Call *call, GError **error)
{
    const McpTool *tool = call->tool->data;
    const McpServer *server = tool->server;
    g_autofree char *arguments = call->args->child ? json_print(call->args) : NULL;

    if (!call_permit(call, arguments, error))
        return FALSE;
    mask_tokens(call->env->policy, server->config);
    g_autoptr(cJSON) result =
        mcp_invoke(call, server->client, server->config->name, tool->own_name, error);
    mask_tokens(call->env->policy, server->config);
    if (result)
        add_result(call, result);
    return result != NULL;
}

/* Offering */

static gboolean has_name(gconstpointer tool, gconstpointer name)
{
    return g_str_equal(((const Tool *)tool)->name, name);
}

static char *offered_name(const McpServers *servers, const char *server, const char *tool)
{
    g_autofree char *whole = g_strconcat(server, "__", tool, NULL);
    g_autofree char *name =
        g_strcanon(g_strdup(whole), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_", '_');

    if (strlen(name) <= NAME_LENGTH &&
        !g_ptr_array_find_with_equal_func(servers->tools, name, has_name, NULL))
        return g_steal_pointer(&name);
    return g_strdup_printf("%.*s_%08x", NAME_LENGTH - 9, name, g_str_hash(whole));
}

/* Model servers refuse a whole request over one schema that is no object with properties. */
static char *offered_schema(const cJSON *given)
{
    g_autoptr(cJSON) schema =
        cJSON_IsObject(given) ? cJSON_Duplicate(given, TRUE) : cJSON_CreateObject();

    cJSON_DeleteItemFromObjectCaseSensitive(schema, "$schema");
    json_set_string(schema, "type", "object");
    if (!cJSON_IsObject(json_get(schema, "properties")))
        json_set_take(schema, "properties", cJSON_CreateObject());
    return json_print(schema);
}

static void add_tool(McpServers *servers, const McpServer *server, const cJSON *listed)
{
    const char *own_name = json_string(listed, "name", "");
    g_autofree char *name = offered_name(servers, server->config->name, own_name);
    g_autofree char *schema = offered_schema(json_get(listed, "inputSchema"));
    g_autofree char *description =
        text_clip(json_string(listed, "description", own_name), PROSE_BYTES, "It is too long.");

    if (g_ptr_array_find_with_equal_func(servers->tools, name, has_name, NULL))
        return;
    McpTool *tool = g_new(McpTool, 1);
    *tool = (McpTool){
        .tool = { .name = g_string_chunk_insert(servers->strings, name),
                  .description = g_string_chunk_insert(servers->strings, description),
                  .schema = g_string_chunk_insert(servers->strings, schema),
                  .effect = TOOL_OUTSIDE,
                  .run = mcp_run,
                  .data = tool },
        .server = server,
        .own_name = g_string_chunk_insert(servers->strings, own_name),
    };
    g_ptr_array_add(servers->tools, tool);
    g_ptr_array_add(servers->made, tool);
}

static gboolean is_listed(const cJSON *tools, const char *name)
{
    const cJSON *listed;

    cJSON_ArrayForEach (listed, tools)
        if (json_is(listed, "name", name))
            return TRUE;
    return FALSE;
}

static void warn_take(McpServers *servers, GPtrArray *warnings, char *text)
{
    if (g_hash_table_add(servers->warned, text))
        g_ptr_array_add(warnings, g_strdup(text));
}

static void add_server(McpServers *servers, McpServer *server, GPtrArray *warnings)
{
    const McpConfig *config = server->config;
    const cJSON *tools = json_get(server->catalogue, "tools"), *listed;
    g_auto(GStrv) dropped = json_strv(server->catalogue, "dropped");

    if (server->error && !error_is(server->error, BELAY_ERROR_CANCELLED))
        warn_take(servers, warnings, policy_mask(servers->env->policy, server->error->message));
    g_clear_error(&server->error);
    cJSON_ArrayForEach (listed, tools) {
        const char *name = json_string(listed, "name", "");
        if (!*name || (*config->tools && !g_strv_contains((const char **)config->tools, name)))
            continue;
        if (servers->tools->len == MAX_TOOLS) {
            warn_take(servers, warnings,
                      g_strdup_printf("Only %d MCP tools are offered, and %s has more. Choose some "
                                      "with its \"tools\" list.",
                                      MAX_TOOLS, config->name));
            break;
        }
        add_tool(servers, server, listed);
    }
    for (char **name = config->tools; tools && *name; name++)
        if (!is_listed(tools, *name))
            warn_take(servers, warnings,
                      g_strdup_printf("The MCP server %s has no tool \"%s\", which its \"tools\" "
                                      "list names.",
                                      config->name, *name));
    for (char **name = dropped; *name; name++)
        warn_take(servers, warnings,
                  g_strdup_printf("The tool \"%s\" of the MCP server %s is left out, as an "
                                  "x-mcp-header in its schema is invalid.",
                                  *name, config->name));
}

static void mcp_offer(gpointer state, GPtrArray *tools, GPtrArray *warnings)
{
    McpServers *servers = state;

    g_ptr_array_set_size(servers->tools, 0);
    for (guint i = 0; i < servers->configs->len; i++) {
        mask_tokens(servers->env->policy, servers->each[i].config);
        add_server(servers, &servers->each[i], warnings);
    }
    g_ptr_array_extend(tools, servers->tools, NULL, NULL);
}

static gboolean mcp_has_changed(gpointer state)
{
    McpServers *servers = state;
    gboolean changed = FALSE;

    for (guint i = 0; i < servers->configs->len; i++) {
        McpServer *server = &servers->each[i];
        cJSON *catalogue = mcp_client_changes(server->client, server->cancel, &server->error);

        if (catalogue) {
            cJSON_Delete(server->catalogue);
            server->catalogue = catalogue;
        }
        changed |= catalogue || server->error;
    }
    return changed;
}

static void add_instructions(const McpServer *server, GString *prompt)
{
    const char *instructions = json_string(server->catalogue, "instructions", NULL);

    if (text_is_blank(instructions))
        return;
    g_autofree char *text = text_clip(instructions, PROSE_BYTES, "They are too long.");
    g_string_append_printf(prompt, "\n\n# What the MCP server %s says of its tools\n%s\n",
                           server->config->name, text);
}

static gpointer fetch_catalogue(gpointer data)
{
    McpServer *server = data;

    server->catalogue = mcp_client_catalogue(server->client, server->cancel, &server->error);
    return NULL;
}

static gpointer mcp_open(const ToolEnv *env, GPtrArray *tools, GString *prompt, GPtrArray *warnings)
{
    g_autoptr(GPtrArray) configs = mcp_configs_load(env, warnings);

    if (configs->len == 0)
        return NULL;
    McpServers *servers = g_new(McpServers, 1);
    g_autoptr(GPtrArray) threads = g_ptr_array_new();

    *servers = (McpServers){
        .env = env,
        .configs = g_steal_pointer(&configs),
        .tools = g_ptr_array_new(),
        .made = g_ptr_array_new_with_free_func(g_free),
        .warned = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .strings = g_string_chunk_new(PROSE_BYTES),
    };
    servers->each = g_new(McpServer, servers->configs->len);
    for (guint i = 0; i < servers->configs->len; i++) {
        const McpConfig *config = servers->configs->pdata[i];

        servers->each[i] = (McpServer){ .config = config,
                                        .client = mcp_client_new(config, env->settings),
                                        .cancel = env->cancel };
        g_ptr_array_add(threads, g_thread_new("mcp", fetch_catalogue, &servers->each[i]));
    }
    for (guint i = 0; i < threads->len; i++) {
        g_thread_join(threads->pdata[i]);
        add_instructions(&servers->each[i], prompt);
    }
    mcp_offer(servers, tools, warnings);
    return servers;
}

static void mcp_close(gpointer state)
{
    McpServers *servers = state;

    if (!servers)
        return;
    for (guint i = 0; i < servers->configs->len; i++) {
        mcp_client_free(servers->each[i].client);
        cJSON_Delete(servers->each[i].catalogue);
        g_clear_error(&servers->each[i].error);
    }
    g_free(servers->each);
    g_ptr_array_unref(servers->tools);
    g_ptr_array_unref(servers->made);
    g_ptr_array_unref(servers->configs);
    g_hash_table_unref(servers->warned);
    g_string_chunk_free(servers->strings);
    g_free(servers);
}

const ToolSource source_mcp = {
    .open = mcp_open,
    .close = mcp_close,
    .has_changed = mcp_has_changed,
    .offer = mcp_offer,
};

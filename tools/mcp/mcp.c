#include "tools/mcp/mcp.h"

#include "core/base/text.h"
#include "core/model/message.h"
#include "tools/mcp/client.h"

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
    GPtrArray *configs, *clients, *tools;
    GStringChunk *strings;
} McpServers;

typedef struct {
    Tool tool;
    McpClient *client;
    const char *own_name;
} McpTool;

/* Something to wait for, on another thread or within call_wait(). */
typedef struct {
    McpClient *client;
    Cancel *cancel;
    const char *tool;
    const cJSON *arguments;
    GThread *thread;
    cJSON *result;
    GError *error;
} McpRequest;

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
    cJSON *images = json_get(call->result, "images");
    cJSON *image =
        json_append_object(images ? images : cJSON_AddArrayToObject(call->result, "images"));
    json_set_string(image, "media_type", type);
    json_set_string(image, "base64", base64);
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

static void call_server(gpointer data)
{
    McpRequest *request = data;

    request->result = mcp_client_call(request->client, request->tool, request->arguments,
                                      request->cancel, &request->error);
}

/* cJSON rounds an id of 16 digits or more, so what needed no mending goes on as it was written. */
static cJSON *exact_arguments(const Call *call)
{
    g_autoptr(cJSON) written = json_parse(call->written, -1, NULL);
    g_autofree char *line = g_strdelimit(g_strdup(call->written), "\r\n", ' ');
    g_autofree char *before = written ? json_print(written) : NULL, *after = json_print(call->args);

    return cJSON_CreateRaw(g_strcmp0(before, after) == 0 ? line : after);
}

static gboolean mcp_run(Call *call, GError **error)
{
    const McpTool *tool = call->tool->data;
    g_autoptr(cJSON) arguments = exact_arguments(call);
    McpRequest request = { .client = tool->client,
                           .cancel = call->env->cancel,
                           .tool = tool->own_name,
                           .arguments = arguments };

    if (!call_permit(call, NULL, error))
        return FALSE;
    call_wait(call, call_server, &request);
    g_autoptr(cJSON) result = request.result;
    if (!result) {
        g_propagate_error(error, request.error);
        return FALSE;
    }
    add_result(call, result);
    return TRUE;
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

static void add_tool(McpServers *servers, McpClient *client, const char *server,
                     const cJSON *listed)
{
    const char *own_name = json_string(listed, "name", "");
    g_autofree char *name = offered_name(servers, server, own_name);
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
        .client = client,
        .own_name = g_string_chunk_insert(servers->strings, own_name),
    };
    g_ptr_array_add(servers->tools, tool);
}

static gboolean is_listed(const cJSON *tools, const char *name)
{
    const cJSON *listed;

    cJSON_ArrayForEach (listed, tools)
        if (json_is(listed, "name", name))
            return TRUE;
    return FALSE;
}

static void add_server(McpServers *servers, const McpConfig *config, const McpRequest *request,
                       GString *prompt, GPtrArray *warnings)
{
    const cJSON *tools = json_get(request->result, "tools"), *listed;
    const char *instructions = json_string(request->result, "instructions", NULL);

    cJSON_ArrayForEach (listed, tools) {
        const char *name = json_string(listed, "name", "");
        if (!*name || (*config->tools && !g_strv_contains((const char **)config->tools, name)))
            continue;
        if (servers->tools->len == MAX_TOOLS) {
            g_ptr_array_add(warnings, g_strdup_printf("Only %d MCP tools are offered, and %s has "
                                                      "more. Choose some with its \"tools\" list.",
                                                      MAX_TOOLS, config->name));
            break;
        }
        add_tool(servers, request->client, config->name, listed);
    }
    for (char **name = config->tools; tools && *name; name++)
        if (!is_listed(tools, *name))
            g_ptr_array_add(warnings, g_strdup_printf("The MCP server %s has no tool \"%s\", which "
                                                      "its \"tools\" list names.",
                                                      config->name, *name));
    if (!text_is_blank(instructions)) {
        g_autofree char *text = text_clip(instructions, PROSE_BYTES, "They are too long.");
        g_string_append_printf(prompt, "\n\n# What the MCP server %s says of its tools\n%s\n",
                               config->name, text);
    }
}

static gpointer fetch_catalogue(gpointer data)
{
    McpRequest *request = data;

    request->result = mcp_client_catalogue(request->client, request->cancel, &request->error);
    return NULL;
}

static gpointer mcp_open(const ToolEnv *env, GPtrArray *tools, GString *prompt, GPtrArray *warnings)
{
    McpServers *servers = g_new(McpServers, 1);

    servers->configs = mcp_configs_load(env, warnings);
    servers->clients = g_ptr_array_new_with_free_func((GDestroyNotify)mcp_client_free);
    servers->tools = g_ptr_array_new_with_free_func(g_free);
    servers->strings = g_string_chunk_new(PROSE_BYTES);

    guint count = servers->configs->len;
    g_autofree McpRequest *requests = g_new0(McpRequest, count);
    for (guint i = 0; i < count; i++) {
        requests[i].client = mcp_client_new(servers->configs->pdata[i], env->settings);
        requests[i].cancel = env->cancel;
        requests[i].thread = g_thread_new("mcp", fetch_catalogue, &requests[i]);
        g_ptr_array_add(servers->clients, requests[i].client);
    }
    for (guint i = 0; i < count; i++) {
        g_thread_join(requests[i].thread);
        if (requests[i].error)
            g_ptr_array_add(warnings, g_strdup(requests[i].error->message));
        add_server(servers, servers->configs->pdata[i], &requests[i], prompt, warnings);
        g_clear_error(&requests[i].error);
        cJSON_Delete(requests[i].result);
    }
    g_ptr_array_extend(tools, servers->tools, NULL, NULL);
    return servers;
}

static void mcp_close(gpointer state)
{
    McpServers *servers = state;

    g_ptr_array_unref(servers->tools);
    g_ptr_array_unref(servers->clients);
    g_ptr_array_unref(servers->configs);
    g_string_chunk_free(servers->strings);
    g_free(servers);
}

const ToolSource source_mcp = {
    .open = mcp_open,
    .close = mcp_close,
};

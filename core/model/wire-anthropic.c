/* Anthropic Messages. A message is encoded as content blocks, which join() gathers into turns. */
#include "core/base/text.h"
#include "core/model/schema.h"
#include "core/model/wire.h"

enum {
    DEFAULT_OUTPUT = 16384, /* The format needs a limit. */
    LOWEST_OUTPUT = 4096,   /* Every model takes this one. */
    /* The server compiles a grammar for no more than these, over all strict tools. */
    MAX_STRICT_TOOLS = 20,
    MAX_STRICT_OPTIONALS = 24,
};

static void add_text(cJSON *blocks, const char *text)
{
    if (text_is_blank(text)) /* The server refuses such a block. */
        return;
    cJSON *block = json_typed("text");
    json_set_string(block, "text", text);
    cJSON_AddItemToArray(blocks, block);
}

static void add_content(const WireTarget *target, const Message *message, cJSON *blocks)
{
    g_autofree char *text = wire_text(target, message);

    for (guint i = 0; i < wire_image_count(target, message); i++) {
        const Image *image = message->images->pdata[i];
        cJSON *block = json_typed("image"), *source = json_typed("base64");
        json_set_string(source, "media_type", image->media_type);
        json_set_string(source, "data", image->base64);
        json_set_take(block, "source", source);
        cJSON_AddItemToArray(blocks, block);
    }
    add_text(blocks, text);
    if (!blocks->child)
        add_text(blocks, "(empty)");
}

static void add_call(const WireTarget *target, const ToolCall *call, cJSON *blocks)
{
    g_autofree char *id = wire_call_id(target, call->id);
    g_autofree char *name = wire_call_name(call);
    cJSON *block = json_typed("tool_use");

    json_set_string(block, "id", id);
    json_set_string(block, "name", name);
    json_set_take(block, "input", wire_call_arguments(call));
    cJSON_AddItemToArray(blocks, block);
}

static void add_reply(const WireTarget *target, const Message *message, const cJSON *parts,
                      cJSON *blocks)
{
    const cJSON *part;
    guint next = 0;

    if (!parts)
        add_text(blocks, message->text);
    cJSON_ArrayForEach (part, parts) {
        if (json_is(part, "type", "text"))
            add_text(blocks, json_string(part, "text", NULL));
        else if (json_is(part, "type", "tool_use") && next < message->calls->len)
            add_call(target, message->calls->pdata[next++], blocks);
        else if (json_is(part, "type", "redacted_thinking") || *json_string(part, "signature", ""))
            cJSON_AddItemToArray(blocks, cJSON_Duplicate(part, TRUE));
    }
    while (next < message->calls->len)
        add_call(target, message->calls->pdata[next++], blocks);
    if (text_is_blank(message->text) && !message->calls->len)
        add_text(blocks, "(no reply)");
}

static void write_message(const WireTarget *target, const Message *message, const cJSON *echo,
                          cJSON *items, cJSON *after G_GNUC_UNUSED)
{
    switch (message->role) {
    case MESSAGE_USER:
        add_content(target, message, items);
        break;
    case MESSAGE_ASSISTANT:
        add_reply(target, message, json_get(echo, "parts"), items);
        break;
    case MESSAGE_TOOL: {
        g_autofree char *id = wire_call_id(target, message->call_id);
        cJSON *block = json_typed("tool_result");
        json_set_string(block, "tool_use_id", id);
        add_content(target, message, cJSON_AddArrayToObject(block, "content"));
        if (message->failed)
            json_set_bool(block, "is_error", TRUE);
        cJSON_AddItemToArray(items, block);
    }
    }
}

static void join(const WireTarget *target G_GNUC_UNUSED, const ModelRequest *request, GString *body)
{
    static const char user[] = "{\"role\":\"user\",\"content\":[";
    static const char assistant[] = "{\"role\":\"assistant\",\"content\":[";
    const char *open = NULL;

    for (guint i = 0; i < request->messages->len; i++) {
        const Message *message = request->messages->pdata[i];
        const char *turn = message->role == MESSAGE_ASSISTANT ? assistant : user;
        if (turn != open) {
            g_string_append(body, open ? "]}," : "");
            g_string_append(body, open = turn);
        }
        wire_append(body, message->encoding.items);
    }
    g_string_append(body, open ? "]}" : "");
}

static cJSON *write_tools(const WireTarget *target, const ModelRequest *request)
{
    cJSON *tools = cJSON_CreateArray();
    guint strict = 0, optionals = 0;

    for (guint i = 0; i < request->tool_count; i++) {
        cJSON *tool = json_append_object(tools), *schema = schema_parse(request->tools[i].schema);
        json_set_string(tool, "name", request->tools[i].name);
        json_set_string(tool, "description", request->tools[i].description);
        json_set_take(tool, "input_schema", schema);
        if (!(target->quirks & QUIRK_STRICT) || strict == MAX_STRICT_TOOLS ||
            !schema_can_be_strict(schema) ||
            optionals + schema_count_optional(schema) > MAX_STRICT_OPTIONALS)
            continue;
        strict++;
        optionals += schema_count_optional(schema);
        schema_close(schema, FALSE);
        json_set_bool(tool, "strict", TRUE);
    }
    return tools;
}

static void write_output_config(const WireTarget *target, const ModelRequest *request, cJSON *head)
{
    g_autoptr(cJSON) config = cJSON_CreateObject();
    g_autoptr(cJSON) schema = schema_parse(request->schema);
    gboolean reasons = g_strcmp0(target->effort, "none") != 0;

    if (reasons && target->quirks & QUIRK_SHOW_REASONING) {
        cJSON *thinking = json_typed("adaptive");
        json_set_string(thinking, "display", "summarized");
        json_set_take(head, "thinking", thinking);
    }
    if (reasons && !(target->quirks & QUIRK_NO_EFFORT))
        json_set_string(config, "effort", target->effort);
    if (request->schema && !(target->quirks & QUIRK_NO_SCHEMA) && schema_can_be_strict(schema)) {
        cJSON *format = json_typed("json_schema");
        schema_close(schema, FALSE);
        json_set_take(format, "schema", g_steal_pointer(&schema));
        json_set_take(config, "format", format);
    }
    if (config->child)
        json_set_take(head, "output_config", g_steal_pointer(&config));
}

static void write_head(const WireTarget *target, const ModelRequest *request, cJSON *head)
{
    gint64 limit = wire_output_limit(target, request);
    g_autoptr(cJSON) system = cJSON_CreateArray();

    if (!limit)
        limit = target->quirks & QUIRK_NO_LIMIT ? LOWEST_OUTPUT : DEFAULT_OUTPUT;
    json_set_number(head, "max_tokens", (double)limit);
    write_output_config(target, request, head);
    add_text(system, request->system);
    /* Writing to the cache costs extra, so it is only for a conversation that goes on. The mark on
     * the request follows its end; the one on the system prompt outlasts a compaction. */
    if (target->quirks & QUIRK_CACHE_CONTROL && (request->cache_key || request->tool_count)) {
        json_set_take(head, "cache_control", json_typed("ephemeral"));
        if (system->child)
            json_set_take(system->child, "cache_control", json_typed("ephemeral"));
    }
    if (system->child)
        json_set_take(head, "system", g_steal_pointer(&system));
    if (request->tool_count)
        json_set_take(head, "tools", write_tools(target, request));
}

/* Later counts replace earlier ones, and input_tokens leaves out what the cache had a part in. */
static void read_usage(PartialReply *partial, const cJSON *usage)
{
    Usage *counts = &partial->usage;
    gint64 fresh = counts->input - counts->cached - counts->cache_written;

    counts->cached = wire_count(usage, "cache_read_input_tokens", counts->cached);
    counts->cache_written = wire_count(usage, "cache_creation_input_tokens", counts->cache_written);
    counts->input =
        wire_count(usage, "input_tokens", fresh) + counts->cached + counts->cache_written;
    counts->output = wire_count(usage, "output_tokens", counts->output);
}

static void read_stop(PartialReply *partial, const char *reason)
{
    if (g_str_equal(reason, "model_context_window_exceeded"))
        partial_reply_fail_with(partial, "The reply exceeds the context window.");
    if (g_str_equal(reason, "refusal")) {
        for (guint i = 0; i < partial->calls->len; i++)
            ((PartialCall *)partial->calls->pdata[i])->fault =
                "The server stopped this reply as a refusal, so the call did not run.";
        if (partial_reply_is_empty(partial))
            partial_reply_add_text(partial, "(The server declined to answer.)");
    }
    partial->cut_off |= g_str_equal(reason, "max_tokens");
    partial->finished |= *reason != '\0';
}

static void read_block(PartialReply *partial, const cJSON *block, gint64 index)
{
    const cJSON *input = json_get(block, "input");

    if (json_is(block, "type", "tool_use")) {
        g_autoptr(cJSON) place = json_typed("tool_use");
        PartialCall *call = partial_reply_open_call(partial, index, json_string(block, "id", NULL),
                                                    json_string(block, "name", NULL));
        if (input && input->child)
            partial_reply_append_arguments(call, input);
        partial_reply_add_part(partial, place);
        return;
    }
    partial_reply_add_part(partial, block);
    partial_reply_add_text(partial, json_string(block, "text", NULL));
    partial_reply_add_reasoning(partial, json_string(block, "thinking", NULL));
    if (strstr(json_string(block, "type", ""), "thinking"))
        partial_reply_keep_parts(partial);
}

static void read_delta(PartialReply *partial, const cJSON *delta, gint64 index)
{
    const char *text = json_string(delta, "text", NULL);
    const char *thinking = json_string(delta, "thinking", NULL);
    PartialCall *call = partial_reply_call_at(partial, index);

    partial_reply_add_text(partial, text);
    partial_reply_add_reasoning(partial, thinking);
    partial_reply_extend_part(partial, "text", text);
    partial_reply_extend_part(partial, "thinking", thinking);
    partial_reply_extend_part(partial, "signature", json_string(delta, "signature", NULL));
    if (call)
        partial_reply_append_arguments(call, json_get(delta, "partial_json"));
}

static void read_event(PartialReply *partial, const cJSON *event)
{
    const cJSON *delta = json_get(event, "delta"), *content = json_get(event, "content"), *block;
    gint64 index = json_int(event, "index", -1);

    if (json_is(event, "type", "content_block_start")) {
        read_block(partial, json_get(event, "content_block"), index);
    } else if (json_is(event, "type", "content_block_delta")) {
        read_delta(partial, delta, index);
    } else if (json_is(event, "type", "message")) {
        cJSON_ArrayForEach (block, content)
            read_block(partial, block, -1);
        delta = event;
    }
    read_usage(partial, json_get(json_get(event, "message"), "usage"));
    read_usage(partial, json_get(event, "usage"));
    read_stop(partial, json_string(delta, "stop_reason", ""));
    partial->ended |= json_is(event, "type", "message_stop");
}

const WireFormat wire_anthropic = {
    .name = "anthropic",
    .path = "/messages",
    .models_path = "/models?limit=1000",
    .key_header = "x-api-key: ",
    .extra_header = "anthropic-version: 2023-06-01",
    .quirks = QUIRK_CACHE_CONTROL,
    .write_message = write_message,
    .write_head = write_head,
    .join = join,
    .conversation_key = "messages",
    .read = read_event,
};

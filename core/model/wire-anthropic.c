/* Anthropic Messages. A message is encoded as content blocks, which join() gathers into turns. */
#include "core/base/text.h"
#include "core/model/cache-marks.h"
#include "core/model/schema-repair.h"
#include "core/model/schema.h"
#include "core/model/stop-reason.h"
#include "core/model/wire.h"

enum {
    DEFAULT_OUTPUT = 16384, /* The format needs a limit. */
    LOWEST_OUTPUT = 4096,   /* Every model takes this one. */
    /* The server compiles a grammar for no more than these, over all strict tools. */
    MAX_STRICT_TOOLS = 20,
    MAX_STRICT_OPTIONALS = 16,
    MAX_STRICT_OPTIONALS_IN_ARRAYS = 3,
};

static void add_text(cJSON *blocks, const char *text)
{
    if (text_is_blank(text)) /* The server refuses such a block. */
        return;
    cJSON *block = json_typed("text");
    json_set_string(block, "text", text);
    cJSON_AddItemToArray(blocks, block);
}

static void add_images(const WireTarget *target, const Message *message, cJSON *blocks)
{
    for (guint i = 0; i < wire_image_count(target, message); i++) {
        const Image *image = message->images->pdata[i];
        cJSON *block = json_typed("image"), *source = json_typed("base64");
        json_set_string(source, "media_type", image->media_type);
        json_set_string(source, "data", image->base64);
        json_set_take(block, "source", source);
        cJSON_AddItemToArray(blocks, block);
    }
}

static void add_content(const WireTarget *target, const Message *message, cJSON *blocks,
                        cJSON *images)
{
    g_autofree char *text = wire_text(target, message);

    add_images(target, message, images);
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
                          cJSON *items, cJSON *after)
{
    switch (message->role) {
    case MESSAGE_USER:
        add_content(target, message, items, items);
        break;
    case MESSAGE_ASSISTANT:
        add_reply(target, message, json_get(echo, "parts"), items);
        break;
    case MESSAGE_TOOL: {
        g_autofree char *id = wire_call_id(target, message->call_id);
        cJSON *block = json_typed("tool_result");
        json_set_string(block, "tool_use_id", id);
        cJSON *content = cJSON_AddArrayToObject(block, "content");
        /* An error may hold only text, so its images follow the step's results. */
        add_content(target, message, content, message->failed ? after : content);
        if (message->failed)
            json_set_bool(block, "is_error", TRUE);
        cJSON_AddItemToArray(items, block);
    }
    }
}

static void append_marked(const WireTarget *target, const ModelRequest *request, GString *body,
                          const GString *values)
{
    g_autoptr(cJSON) blocks = cache_marks_last_values(target, request, values);

    if (!blocks)
        wire_append(body, values);
    while (blocks && blocks->child) {
        cJSON *block = cJSON_DetachItemFromArray(blocks, 0);
        if (!blocks->child)
            json_set_take(block, "cache_control", cache_mark_new(target, request));
        wire_append_take(body, block);
    }
}

static void join(const WireTarget *target, const ModelRequest *request, GString *body)
{
    static const char user[] = "{\"role\":\"user\",\"content\":[";
    static const char assistant[] = "{\"role\":\"assistant\",\"content\":[";
    Message *const *messages = (Message *const *)request->messages->pdata;
    guint count = request->messages->len, first_result = 0;
    const char *open = NULL;

    for (guint i = 0; i < count; i++) {
        const char *turn = messages[i]->role == MESSAGE_ASSISTANT ? assistant : user;
        if (turn != open) {
            g_string_append(body, open ? "]}," : "");
            g_string_append(body, open = turn);
        }
        if (i + 1 < count)
            wire_append(body, messages[i]->encoding.items);
        else
            append_marked(target, request, body, messages[i]->encoding.items);
        if (i + 1 < count && messages[i + 1]->role == MESSAGE_TOOL)
            continue;
        for (; first_result <= i; first_result++)
            wire_append(body, messages[first_result]->encoding.after);
    }
    g_string_append(body, open ? "]}" : "");
}

static cJSON *write_tools(const WireTarget *target, const ModelRequest *request)
{
    cJSON *tools = cJSON_CreateArray();
    guint strict = 0, optionals = 0, in_arrays = 0;

    for (guint i = 0; i < request->tool_count; i++) {
        cJSON *tool = json_append_object(tools),
              *schema = schema_for_server(request->tools[i].schema);
        json_set_string(tool, "name", request->tools[i].name);
        json_set_string(tool, "description", request->tools[i].description);
        json_set_take(tool, "input_schema", schema);
        if (!(target->quirks & QUIRK_STRICT) || strict == MAX_STRICT_TOOLS ||
            !schema_can_be_strict(schema) ||
            optionals + schema_count_optional(schema) > MAX_STRICT_OPTIONALS ||
            in_arrays + schema_count_optional_in_arrays(schema) > MAX_STRICT_OPTIONALS_IN_ARRAYS)
            continue;
        strict++;
        optionals += schema_count_optional(schema);
        in_arrays += schema_count_optional_in_arrays(schema);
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
    if (!reasons &&
        !(target->quirks & QUIRK_NO_EFFORT)) /* Newer models think unless told not to. */
        json_set_take(head, "thinking", json_typed("disabled"));
    if (reasons && !(target->quirks & QUIRK_NO_EFFORT)) /* The format's lowest effort is "low". */
        json_set_string(config, "effort",
                        g_strcmp0(target->effort, "minimal") ? target->effort : "low");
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
    /* The mark on the request follows its end; the one on the system prompt outlasts a compaction.
     */
    g_autoptr(cJSON) mark = cache_mark_new(target, request);
    if (!(target->quirks & QUIRK_CACHE_ON_BLOCKS))
        json_set_copy(head, "cache_control", mark);
    if (system->child)
        json_set_copy(system->child, "cache_control", mark);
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
    counts->cache_written_for_hour =
        wire_count(json_get(usage, "cache_creation"), "ephemeral_1h_input_tokens",
                   counts->cache_written_for_hour);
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
    stop_reason_read(partial, json_string(delta, "stop_reason", ""));
    partial->ended |= json_is(event, "type", "message_stop");
}

const WireFormat wire_anthropic = {
    .name = "anthropic",
    .path = "/messages",
    .models_path = "/models?limit=1000",
    .key_header = "x-api-key: ",
    .extra_header = "anthropic-version: 2023-06-01",
    .write_message = write_message,
    .write_head = write_head,
    .join = join,
    .conversation_key = "messages",
    .read = read_event,
};

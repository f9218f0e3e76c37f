/* OpenAI Responses, with nothing stored on the server: reasoning goes back encrypted. */
#include "core/base/text.h"
#include "core/model/schema-repair.h"
#include "core/model/schema.h"
#include "core/model/stop-reason.h"
#include "core/model/wire.h"

enum {
    LOWEST_LIMIT = 16,
};

static cJSON *input_content(const WireTarget *target, const Message *message)
{
    g_autofree char *text = wire_text(target, message);

    if (!wire_image_count(target, message))
        return cJSON_CreateString(text);
    cJSON *content = cJSON_CreateArray(), *part = json_typed("input_text");
    json_set_string(part, "text", text);
    cJSON_AddItemToArray(content, part);
    for (guint i = 0; i < message->images->len; i++) {
        g_autofree char *url = wire_image_url(message->images->pdata[i]);
        part = json_typed("input_image");
        json_set_string(part, "image_url", url);
        json_set_string(part, "detail", "auto");
        cJSON_AddItemToArray(content, part);
    }
    return content;
}

static cJSON *add_message(cJSON *items, const char *role, cJSON *content)
{
    cJSON *item = json_typed("message");

    json_set_string(item, "role", role);
    json_set_take(item, "content", content);
    cJSON_AddItemToArray(items, item);
    return item;
}

static cJSON *add_call(const WireTarget *target, const ToolCall *call, cJSON *items)
{
    g_autofree char *id = wire_call_id(target, call->id);
    g_autofree char *name = wire_call_name(call);
    cJSON *item = json_typed("function_call");

    json_set_string(item, "call_id", id);
    json_set_string(item, "name", name);
    wire_set_call_arguments(item, call);
    cJSON_AddItemToArray(items, item);
    return item;
}

static char *text_of(const cJSON *parts)
{
    GString *text = g_string_new(NULL);
    const cJSON *part;

    cJSON_ArrayForEach (part, parts)
        g_string_append(text, json_string(part, "text", json_string(part, "refusal", "")));
    return g_string_free(text, FALSE);
}

/* The server takes item ids only for a reply that it can rebuild: all reasoning is encrypted, and
 * something follows it. */
static gboolean can_replay(const cJSON *parts)
{
    const cJSON *part;

    cJSON_ArrayForEach (part, parts)
        if (json_is(part, "type", "reasoning") &&
            (!*json_string(part, "encrypted_content", "") || !part->next))
            return FALSE;
    return TRUE;
}

static void add_reply(const WireTarget *target, const Message *message, const cJSON *parts,
                      cJSON *items)
{
    gboolean replays = can_replay(parts), has_spoken = FALSE;
    const cJSON *part;
    guint next = 0;

    cJSON_ArrayForEach (part, parts)
        has_spoken |= json_is(part, "type", "message");
    if (!has_spoken && !text_is_blank(message->text))
        add_message(items, "assistant", cJSON_CreateString(message->text));
    cJSON_ArrayForEach (part, parts) {
        if (json_is(part, "type", "function_call")) {
            if (next < message->calls->len)
                json_set_string(add_call(target, message->calls->pdata[next++], items), "id",
                                replays ? json_string(part, "id", NULL) : NULL);
        } else if (replays) {
            cJSON_AddItemToArray(items, cJSON_Duplicate(part, TRUE));
        } else if (json_is(part, "type", "message")) {
            g_autofree char *text = text_of(json_get(part, "content"));
            json_set_string(add_message(items, "assistant", cJSON_CreateString(text)), "phase",
                            json_string(part, "phase", NULL));
        }
    }
    while (next < message->calls->len)
        add_call(target, message->calls->pdata[next++], items);
}

static void write_message(const WireTarget *target, const Message *message, const cJSON *echo,
                          cJSON *items, cJSON *after G_GNUC_UNUSED)
{
    switch (message->role) {
    case MESSAGE_USER:
        add_message(items, "user", input_content(target, message));
        break;
    case MESSAGE_ASSISTANT:
        add_reply(target, message, json_get(echo, "parts"), items);
        break;
    case MESSAGE_TOOL: {
        g_autofree char *id = wire_call_id(target, message->call_id);
        cJSON *item = json_typed("function_call_output");
        json_set_string(item, "call_id", id);
        json_set_take(item, "output", input_content(target, message));
        cJSON_AddItemToArray(items, item);
    }
    }
}

static void join(const WireTarget *target G_GNUC_UNUSED, const ModelRequest *request, GString *body)
{
    for (guint i = 0; i < request->messages->len; i++)
        wire_append(body, ((const Message *)request->messages->pdata[i])->encoding.items);
}

static cJSON *write_tools(const WireTarget *target, const ModelRequest *request)
{
    cJSON *tools = cJSON_CreateArray();

    for (guint i = 0; i < request->tool_count; i++) {
        cJSON *tool = json_typed("function");
        json_set_string(tool, "name", request->tools[i].name);
        json_set_string(tool, "description", request->tools[i].description);
        json_set_bool(tool, "strict", FALSE); /* This format's default is true. */
        wire_set_schema_take(target, tool, "parameters",
                             schema_for_server(request->tools[i].schema));
        cJSON_AddItemToArray(tools, tool);
    }
    return tools;
}

static void write_head(const WireTarget *target, const ModelRequest *request, cJSON *head)
{
    guint quirks = target->quirks;
    gint64 limit = wire_output_limit(target, request);
    g_autoptr(cJSON) reasoning = cJSON_CreateObject();

    json_set_bool(head, "store", FALSE);
    if (quirks & QUIRK_ENCRYPTED_REASONING)
        json_append_string(cJSON_AddArrayToObject(head, "include"), "reasoning.encrypted_content");
    if (quirks & QUIRK_SHOW_REASONING)
        json_set_string(reasoning, "summary", "auto");
    if (!(quirks & QUIRK_NO_EFFORT))
        json_set_string(reasoning, "effort", target->effort);
    if (reasoning->child)
        json_set_take(head, "reasoning", g_steal_pointer(&reasoning));
    if (limit)
        json_set_number(head, "max_output_tokens", (double)MAX(limit, LOWEST_LIMIT));
    if (quirks & QUIRK_CACHE_KEY)
        json_set_string(head, "prompt_cache_key", request->cache_key);
    if (request->schema && !(quirks & QUIRK_NO_SCHEMA)) {
        cJSON *format = json_typed("json_schema");
        json_set_string(format, "name", "reply");
        wire_set_schema_take(target, format, "schema", schema_parse(request->schema));
        json_set_take(cJSON_AddObjectToObject(head, "text"), "format", format);
    }
    json_set_string(head, "instructions", request->system);
    if (wire_requires_call(target, request))
        json_set_string(head, "tool_choice", "required");
    if (request->tool_count)
        json_set_take(head, "tools", write_tools(target, request));
}

/* Events name a call by the id of its item, which `extra` holds until the item is done. */
static PartialCall *find_call(const PartialReply *partial, const char *item_id, gint64 index)
{
    for (guint i = 0; item_id && i < partial->calls->len; i++) {
        PartialCall *call = partial->calls->pdata[i];
        if (json_is(call->extra, "id", item_id))
            return call;
    }
    PartialCall *call = partial_reply_call_at(partial, index);
    return call && call->extra ? call : NULL;
}

static PartialCall *open_call(PartialReply *partial, const cJSON *item, gint64 index)
{
    PartialCall *call = partial_reply_open_call(partial, index, json_string(item, "call_id", NULL),
                                                json_string(item, "name", NULL));

    if (!call->extra)
        call->extra = cJSON_Duplicate(item, TRUE);
    return call;
}

static void finish_call(PartialReply *partial, const cJSON *item, gint64 index)
{
    PartialCall *call = find_call(partial, json_string(item, "id", NULL), index);
    g_autoptr(cJSON) place = json_typed("function_call");

    if (!call)
        call = open_call(partial, item, index);
    if (*json_string(item, "arguments", ""))
        g_string_assign(call->arguments, json_string(item, "arguments", ""));
    g_clear_pointer(&call->extra, cJSON_Delete);
    json_set_copy(place, "id", json_get(item, "id"));
    partial_reply_add_part(partial, place);
}

static void add_item_text(PartialReply *partial, const char *text)
{
    if (text && *text && partial->item_start && partial->item_start == partial->text.text->len)
        partial_reply_add_text(partial, "\n\n");
    partial_reply_add_text(partial, text);
}

static void finish_item(PartialReply *partial, const cJSON *item, gint64 index)
{
    if (json_is(item, "type", "function_call")) {
        finish_call(partial, item, index);
    } else if (json_is(item, "type", "message")) {
        g_autofree char *text = text_of(json_get(item, "content"));
        if (partial->text.text->len == partial->item_start && partial->think != THINK_INSIDE &&
            !partial->held->len)
            add_item_text(partial, text);
        partial->item_start = partial->text.text->len;
        if (json_is(cJSON_GetArrayItem(json_get(item, "content"), 0), "type", "refusal"))
            stop_reason_read(partial, "refusal");
        if (json_string(item, "phase", NULL))
            partial_reply_keep_parts(partial);
        partial_reply_add_part(partial, item);
    } else if (json_is(item, "type", "reasoning")) {
        g_autofree char *summary = text_of(json_get(item, "summary"));
        if (!partial->reasoning.text->len)
            partial_reply_add_reasoning(partial, summary);
        partial_reply_keep_parts(partial);
        partial_reply_add_part(partial, item);
    }
}

static void read_end(PartialReply *partial, const cJSON *response, gboolean is_incomplete)
{
    const cJSON *usage = json_get(response, "usage"), *item;
    const cJSON *details = json_get(usage, "input_tokens_details");
    const cJSON *output = partial->last_part ? NULL : json_get(response, "output");

    if (json_is(response, "status", "failed") || cJSON_IsObject(json_get(response, "error")))
        partial_reply_fail(partial, response);
    gint64 index = 0;
    cJSON_ArrayForEach (item, output)
        finish_item(partial, item, index++);
    partial->usage.input = wire_count(usage, "input_tokens", 0);
    partial->usage.output = wire_count(usage, "output_tokens", 0);
    partial->usage.cached = wire_count(details, "cached_tokens", 0);
    partial->usage.cache_written = wire_count(details, "cache_write_tokens", 0);
    if (is_incomplete || json_is(response, "status", "incomplete"))
        stop_reason_read(partial, json_string(json_get(response, "incomplete_details"), "reason",
                                              "max_output_tokens"));
    else
        stop_reason_read(partial, json_string(response, "status", ""));
    partial->finished = partial->ended = TRUE;
}

static void read_event(PartialReply *partial, const cJSON *event)
{
    const char *type = json_string(event, "type", ""), *delta = json_string(event, "delta", NULL);
    const cJSON *item = json_get(event, "item");
    gint64 index = json_int(event, "output_index", -1);

    if (json_is(event, "object", "response"))
        read_end(partial, event, FALSE);
    if (!g_str_has_prefix(type, "response."))
        return;
    type += strlen("response.");
    if (g_str_equal(type, "failed")) {
        partial_reply_fail(partial,
                           json_get(event, "response") ? json_get(event, "response") : event);
    } else if (g_str_equal(type, "completed") || g_str_equal(type, "incomplete")) {
        read_end(partial, json_get(event, "response"), g_str_equal(type, "incomplete"));
    } else if (g_str_equal(type, "output_text.delta") || g_str_equal(type, "refusal.delta")) {
        add_item_text(partial, delta);
    } else if (g_str_equal(type, "reasoning_summary_part.added") && partial->reasoning.text->len) {
        partial_reply_add_reasoning(partial, "\n\n");
    } else if (g_str_has_prefix(type, "reasoning")) {
        partial_reply_add_reasoning(partial, delta);
    } else if (g_str_equal(type, "output_item.added") && json_is(item, "type", "function_call")) {
        open_call(partial, item, index);
    } else if (g_str_equal(type, "output_item.done")) {
        finish_item(partial, item, index);
    } else if (g_str_equal(type, "function_call_arguments.delta")) {
        PartialCall *call = find_call(partial, json_string(event, "item_id", NULL), index);
        if (call)
            partial_reply_append_arguments(call, json_get(event, "delta"));
    }
}

const WireFormat wire_responses = {
    .name = "responses",
    .path = "/responses",
    .models_path = "/models",
    .key_header = "Authorization: Bearer ",
    .quirks = QUIRK_SHOW_REASONING | QUIRK_ENCRYPTED_REASONING,
    .write_message = write_message,
    .write_head = write_head,
    .join = join,
    .conversation_key = "input",
    .read = read_event,
};

/* OpenAI Chat Completions, and the many servers that speak something like it. */
#include "core/base/text.h"
#include "core/model/cache-marks.h"
#include "core/model/schema-repair.h"
#include "core/model/schema.h"
#include "core/model/wire-chat-read.h"
#include "core/model/wire.h"

static cJSON *message_of(const char *role, const char *content)
{
    cJSON *message = cJSON_CreateObject();

    json_set_string(message, "role", role);
    json_set_string(message, "content", content);
    return message;
}

static cJSON *user_message(const WireTarget *target, const Message *message, const char *text)
{
    cJSON *item = message_of("user", text);

    if (!wire_image_count(target, message))
        return item;
    cJSON *content = cJSON_CreateArray(), *part = json_typed("text");
    json_set_string(part, "text", text);
    cJSON_AddItemToArray(content, part);
    for (guint i = 0; i < message->images->len; i++) {
        g_autofree char *url = wire_image_url(message->images->pdata[i]);
        part = json_typed("image_url");
        json_set_string(cJSON_AddObjectToObject(part, "image_url"), "url", url);
        cJSON_AddItemToArray(content, part);
    }
    json_set_take(item, "content", content);
    return item;
}

static cJSON *write_call(const WireTarget *target, const Message *message, guint position,
                         const cJSON *echo)
{
    const ToolCall *call = message->calls->pdata[position];
    g_autofree char *id = wire_call_id(target, call->id);
    g_autofree char *name = wire_call_name(call);
    g_autofree char *key = g_strdup_printf("call%u", position);
    cJSON *item = json_typed("function"), *function = cJSON_AddObjectToObject(item, "function");

    json_set_string(item, "id", id);
    json_set_string(function, "name", name);
    wire_set_call_arguments(function, call);
    json_set_copy(item, "extra_content", json_get(echo, key));
    /* Google's stand-in for the signature of a call that another model made. */
    if (target->quirks & QUIRK_SIGNED_CALLS && position == 0 && !json_get(echo, key))
        json_set_take(item, "extra_content",
                      cJSON_Parse("{\"google\":{\"thought_signature\":"
                                  "\"skip_thought_signature_validator\"}}"));
    return item;
}

/* Mistral's form: the thinking is a part of the content. */
static cJSON *content_with_thinking(const char *reasoning, const char *text)
{
    cJSON *content = cJSON_CreateArray(), *thinking = json_typed("thinking"),
          *part = json_typed("text");

    json_set_string(part, "text", reasoning);
    cJSON_AddItemToArray(cJSON_AddArrayToObject(thinking, "thinking"), part);
    cJSON_AddItemToArray(content, thinking);
    if (*text) {
        part = json_typed("text");
        json_set_string(part, "text", text);
        cJSON_AddItemToArray(content, part);
    }
    return content;
}

static cJSON *assistant_message(const WireTarget *target, const Message *message, const cJSON *echo)
{
    const char *field = json_string(echo, "field", NULL);
    gboolean is_silent = text_is_blank(message->text) && !message->calls->len;
    cJSON *item = message_of("assistant", is_silent ? "(no reply)" : message->text);

    if (target->quirks & QUIRK_ALWAYS_REASONING)
        json_set_string(item, "reasoning_content", "");
    if (field)
        json_set_string(item, field, message->reasoning ? message->reasoning : "");
    gboolean thinks_in_content = json_true(echo, "in_content") && message->reasoning;
    if (thinks_in_content)
        json_set_take(item, "content",
                      content_with_thinking(message->reasoning, json_string(item, "content", "")));
    json_set_copy(item, json_string(echo, "parts_field", "reasoning_details"),
                  json_get(echo, "parts"));
    json_set_copy(item, "extra_content", json_get(echo, "extra_content"));
    if (!message->calls->len)
        return item;
    cJSON *calls = cJSON_AddArrayToObject(item, "tool_calls");
    for (guint i = 0; i < message->calls->len; i++)
        cJSON_AddItemToArray(calls, write_call(target, message, i, echo));
    if (!*message->text && !thinks_in_content)
        json_set_take(item, "content", cJSON_CreateNull());
    return item;
}

static void write_message(const WireTarget *target, const Message *message, const cJSON *echo,
                          cJSON *items, cJSON *after)
{
    g_autofree char *text = wire_text(target, message);

    switch (message->role) {
    case MESSAGE_USER:
        cJSON_AddItemToArray(items, user_message(target, message, text));
        break;
    case MESSAGE_ASSISTANT:
        cJSON_AddItemToArray(items, assistant_message(target, message, echo));
        break;
    case MESSAGE_TOOL: {
        g_autofree char *id = wire_call_id(target, message->call_id);
        cJSON *item = message_of("tool", text);
        json_set_string(item, "tool_call_id", id);
        cJSON_AddItemToArray(items, item);
        if (wire_image_count(target, message)) /* A result holds only text. */
            cJSON_AddItemToArray(after, user_message(target, message, "The tool's image:"));
    }
    }
}

static void bridge(const WireTarget *target, GString *body)
{
    if (target->quirks & QUIRK_NO_USER_AFTER_TOOL)
        wire_append_take(body, message_of("assistant", "I have the results."));
}

/* The mark goes on the last part of the content. LiteLLM wants a result's on the message itself. */
static cJSON *with_mark(const WireTarget *target, const ModelRequest *request, cJSON *item)
{
    g_autoptr(cJSON) mark = cache_mark_new(target, request);
    cJSON *content = json_get(item, "content");

    if (!mark || !(target->quirks & QUIRK_CACHE_ON_BLOCKS))
        return item;
    if (cJSON_IsString(content) && !json_is(item, "role", "tool")) {
        cJSON *part = json_typed("text");
        json_set_string(part, "text", content->valuestring);
        content = cJSON_CreateArray();
        cJSON_AddItemToArray(content, part);
        json_set_take(item, "content", content);
    }
    json_set_copy(cJSON_IsArray(content)
                      ? cJSON_GetArrayItem(content, cJSON_GetArraySize(content) - 1)
                      : item,
                  "cache_control", mark);
    return item;
}

static void append_message(const WireTarget *target, const ModelRequest *request, guint index,
                           GString *body)
{
    const GString *values = ((const Message *)request->messages->pdata[index])->encoding.items;
    g_autoptr(cJSON) last = index + 1 == request->messages->len
                                ? cache_marks_last_values(target, request, values)
                                : NULL;

    if (last)
        wire_append_take(body, with_mark(target, request, cJSON_DetachItemFromArray(last, 0)));
    else
        wire_append(body, values);
}

static void join(const WireTarget *target, const ModelRequest *request, GString *body)
{
    Message *const *messages = (Message *const *)request->messages->pdata;
    guint count = request->messages->len;

    if (!text_is_blank(request->system))
        wire_append_take(body, with_mark(target, request, message_of("system", request->system)));
    for (guint i = 0; i < count;) {
        guint first = i;
        do
            append_message(target, request, i++, body);
        while (i < count && messages[first]->role == MESSAGE_TOOL &&
               messages[i]->role == MESSAGE_TOOL);
        if (messages[first]->role != MESSAGE_TOOL)
            continue;
        gboolean user_follows = i < count && messages[i]->role == MESSAGE_USER;
        for (guint k = first; k < i; k++)
            user_follows |= messages[k]->encoding.after != NULL;
        if (user_follows)
            bridge(target, body);
        for (guint k = first; k < i; k++)
            wire_append(body, messages[k]->encoding.after);
    }
}

static cJSON *write_tools(const WireTarget *target, const ModelRequest *request)
{
    cJSON *tools = cJSON_CreateArray();

    for (guint i = 0; i < request->tool_count; i++) {
        cJSON *tool = json_typed("function"), *function = cJSON_AddObjectToObject(tool, "function");
        json_set_string(function, "name", request->tools[i].name);
        json_set_string(function, "description", request->tools[i].description);
        wire_set_schema_take(target, function, "parameters",
                             schema_for_server(request->tools[i].schema));
        cJSON_AddItemToArray(tools, tool);
    }
    return tools;
}

static void write_head(const WireTarget *target, const ModelRequest *request, cJSON *head)
{
    guint quirks = target->quirks;
    gint64 limit = wire_output_limit(target, request);

    if (!(quirks & QUIRK_NO_STREAM_OPTIONS))
        json_set_bool(cJSON_AddObjectToObject(head, "stream_options"), "include_usage", TRUE);
    if (limit)
        json_set_number(head,
                        quirks & QUIRK_COMPLETION_TOKENS ? "max_completion_tokens" : "max_tokens",
                        (double)limit);
    if (!(quirks & QUIRK_NO_EFFORT))
        json_set_string(head, "reasoning_effort",
                        quirks & QUIRK_EFFORT_NONE ? "none" : target->effort);
    if (quirks & QUIRK_CACHE_KEY)
        json_set_string(head, "prompt_cache_key", request->cache_key);
    g_autoptr(cJSON) mark = cache_mark_new(target, request);
    if (!(quirks & QUIRK_CACHE_ON_BLOCKS))
        json_set_copy(head, "cache_control", mark);
    if (wire_requires_call(target, request))
        json_set_string(head, "tool_choice", "required");
    if (request->schema && !(quirks & QUIRK_NO_SCHEMA)) {
        cJSON *format = json_typed("json_schema");
        cJSON *schema = cJSON_AddObjectToObject(format, "json_schema");
        json_set_string(schema, "name", "reply");
        wire_set_schema_take(target, schema, "schema", schema_parse(request->schema));
        json_set_take(head, "response_format", format);
    }
    if (request->tool_count)
        json_set_take(head, "tools", write_tools(target, request));
}

const WireFormat wire_chat = {
    .name = "chat",
    .path = "/chat/completions",
    .models_path = "/models",
    .key_header = "Authorization: Bearer ",
    .write_message = write_message,
    .write_head = write_head,
    .join = join,
    .conversation_key = "messages",
    .read = wire_chat_read,
};

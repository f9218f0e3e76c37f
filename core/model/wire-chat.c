/* OpenAI Chat Completions, and the many servers that speak something like it. */
#include "core/base/text.h"
#include "core/model/raw-text.h"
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

static cJSON *assistant_message(const WireTarget *target, const Message *message, const cJSON *echo)
{
    const char *field = json_string(echo, "field", NULL);
    gboolean is_silent = text_is_blank(message->text) && !message->calls->len;
    cJSON *item = message_of("assistant", is_silent ? "(no reply)" : message->text);

    if (target->quirks & QUIRK_ALWAYS_REASONING)
        json_set_string(item, "reasoning_content", "");
    if (field)
        json_set_string(item, field, message->reasoning ? message->reasoning : "");
    json_set_copy(item, "reasoning_details", json_get(echo, "parts"));
    json_set_copy(item, "extra_content", json_get(echo, "extra_content"));
    if (!message->calls->len)
        return item;
    cJSON *calls = cJSON_AddArrayToObject(item, "tool_calls");
    for (guint i = 0; i < message->calls->len; i++)
        cJSON_AddItemToArray(calls, write_call(target, message, i, echo));
    if (!*message->text)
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

static void join(const WireTarget *target, const ModelRequest *request, GString *body)
{
    Message *const *messages = (Message *const *)request->messages->pdata;
    guint count = request->messages->len;

    if (!text_is_blank(request->system))
        wire_append_take(body, message_of("system", request->system));
    for (guint i = 0; i < count;) {
        guint first = i;
        do
            wire_append(body, messages[i++]->encoding.items);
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
        wire_set_schema(target, function, "parameters", request->tools[i].schema);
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
    /* Of the models behind a router, only Anthropic's need to be asked to cache. */
    if (quirks & QUIRK_CACHE_CONTROL && strstr(target->model, "claude"))
        json_set_take(head, "cache_control", json_typed("ephemeral"));
    if (request->schema && !(quirks & QUIRK_NO_SCHEMA)) {
        cJSON *format = json_typed("json_schema");
        cJSON *schema = cJSON_AddObjectToObject(format, "json_schema");
        json_set_string(schema, "name", "reply");
        wire_set_schema(target, schema, "schema", request->schema);
        json_set_take(head, "response_format", format);
    }
    if (request->tool_count)
        json_set_take(head, "tools", write_tools(target, request));
}

static gboolean is_whole(const GString *arguments)
{
    gsize length = arguments->len;

    while (length && g_ascii_isspace(arguments->str[length - 1]))
        length--;
    if (!length || arguments->str[length - 1] != '}')
        return FALSE;
    g_autoptr(cJSON) value = raw_text_parse_json(arguments->str, length);
    return value != NULL;
}

/* One element of delta.tool_calls. Absent strings are empty. */
typedef struct {
    gint64 index;
    const char *id, *name, *arguments;
} Piece;

static PartialCall *latest_call(const PartialReply *partial, const Piece *piece)
{
    for (guint i = partial->calls->len; *piece->id && i-- > 0;) {
        PartialCall *call = partial->calls->pdata[i];
        if (g_str_equal(call->id->str, piece->id) &&
            (piece->index < 0 || piece->index == call->index))
            return call;
    }
    PartialCall *call = partial_reply_call_at(partial, piece->index),
                *last = partial_reply_call_at(partial, -1);
    /* Only a name can begin a call at a new index. */
    if (!call && !*piece->name && !*piece->id && last && !is_whole(last->arguments))
        return last;
    return call;
}

/* Indexes and ids may be missing, shared or changing, so the arguments have the last word. */
static gboolean begins_call(const PartialCall *call, const Piece *piece)
{
    gboolean opens = *piece->arguments == '{';
    gboolean same_name = g_str_equal(call->name->str, piece->name);

    if (!call->name->len)
        return FALSE;
    if (*piece->name && *piece->id && call->id->len && !g_str_equal(call->id->str, piece->id))
        return !same_name || opens || !*piece->arguments || !call->arguments->len;
    if (*piece->name && !same_name)
        return is_whole(call->arguments);
    return (*piece->name || call->named_anew) && opens &&
           !g_str_equal(call->arguments->str, piece->arguments) && is_whole(call->arguments);
}

static void continue_call(PartialCall *call, const Piece *piece)
{
    if (!call->id->len)
        g_string_assign(call->id, piece->id);
    if (g_str_has_prefix(piece->name, call->name->str))
        g_string_assign(call->name, piece->name);
    else if (!call->arguments->len)
        g_string_append(call->name, piece->name);
    if (!*piece->arguments)
        call->named_anew |= *piece->name && is_whole(call->arguments);
    else if (!g_str_equal(call->arguments->str, piece->arguments) || !is_whole(call->arguments))
        g_string_append(call->arguments, piece->arguments);
}

static void read_call(PartialReply *partial, const cJSON *item, gboolean is_delta)
{
    const cJSON *function = json_get(item, "function"), *value = json_get(function, "arguments");
    g_autofree char *printed = cJSON_IsObject(value) ? json_print(value) : NULL;
    Piece piece = {
        .index = json_int(item, "index", -1),
        .id = json_string(item, "id", ""),
        .name = json_string(function, "name", ""),
        .arguments = printed ? printed : json_string(function, "arguments", ""),
    };
    PartialCall *call = is_delta ? latest_call(partial, &piece) : NULL;

    if (!call || begins_call(call, &piece))
        call = partial_reply_open_call(partial, piece.index, NULL,
                                       call && !*piece.name ? call->name->str : NULL);
    continue_call(call, &piece);
    if (!call->extra && cJSON_IsObject(json_get(item, "extra_content")))
        call->extra = cJSON_Duplicate(json_get(item, "extra_content"), TRUE);
}

/* OpenRouter's. Pieces of one text are merged, and its signature comes with the last. */
static void read_details(PartialReply *partial, const cJSON *details, gboolean is_shown)
{
    const cJSON *detail;

    if (!cJSON_IsArray(details))
        return;
    partial_reply_keep_parts(partial);
    cJSON_ArrayForEach (detail, details) {
        const char *text = json_string(detail, "text", NULL);
        const char *signature = json_string(detail, "signature", "");
        if (!is_shown)
            partial_reply_add_reasoning(partial, json_string(detail, "summary", text));
        if (!json_is(detail, "type", "reasoning.text") ||
            !json_is(partial->last_part, "type", "reasoning.text") ||
            (text && *text && *json_string(partial->last_part, "signature", ""))) {
            partial_reply_add_part(partial, detail);
            continue;
        }
        partial_reply_extend_part(partial, "text", text);
        if (*signature)
            json_set_string(partial->last_part, "signature", signature);
        if (!json_string(partial->last_part, "format", NULL))
            json_set_copy(partial->last_part, "format", json_get(detail, "format"));
    }
}

static void read_reasoning(PartialReply *partial, const cJSON *delta)
{
    static const char *const fields[] = { "reasoning_content", "reasoning" };
    gboolean is_shown = FALSE;

    for (gsize i = 0; i < G_N_ELEMENTS(fields) && !is_shown; i++) {
        const char *text = json_string(delta, fields[i], NULL);
        is_shown = text && *text;
        if (text && (is_shown ? !partial->reasoning.text->len : !json_get(partial->echo, "field")))
            json_set_string(partial->echo, "field", fields[i]);
        partial_reply_add_reasoning(partial, text);
    }
    read_details(partial, json_get(delta, "reasoning_details"), is_shown);
}

/* A string; or, from Mistral, parts that hold text or further parts of thinking. */
static void read_content(PartialReply *partial, const cJSON *content,
                         void (*add)(PartialReply *, const char *))
{
    const cJSON *parts = cJSON_IsArray(content) ? content : NULL, *part;

    add(partial, cJSON_GetStringValue(content));
    cJSON_ArrayForEach (part, parts) {
        add(partial, json_string(part, "text", NULL));
        read_content(partial, json_get(part, "thinking"), partial_reply_add_reasoning);
    }
}

static void read_usage(PartialReply *partial, const cJSON *usage)
{
    const cJSON *details = json_get(usage, "prompt_tokens_details");
    Usage *counts = &partial->usage;

    counts->input = wire_count(usage, "prompt_tokens", counts->input);
    counts->output = wire_count(usage, "completion_tokens", counts->output);
    counts->cached = wire_count(usage, "cached_tokens", counts->cached);
    counts->cached = wire_count(details, "cached_tokens", counts->cached);
    counts->cached = wire_count(usage, "prompt_cache_hit_tokens", counts->cached);
    counts->cache_written = wire_count(details, "cache_write_tokens", counts->cache_written);
    if (json_number(usage, "cost", -1) >= 0) {
        counts->cost = json_number(usage, "cost", 0);
        counts->priced = TRUE;
    }
}

static void read_finish(PartialReply *partial, const char *reason)
{
    if (g_str_equal(reason, "error") || g_str_equal(reason, "insufficient_system_resource")) {
        g_autofree char *message = g_strdup_printf("The reply ended with \"%s\".", reason);
        partial_reply_fail_with(partial, message);
    }
    if (g_str_equal(reason, "content_filter") && partial_reply_is_empty(partial))
        partial_reply_add_text(partial, "(The server's content filter withheld this reply.)");
    partial->cut_off |= g_str_equal(reason, "length") || g_str_equal(reason, "model_length");
    partial->finished |= *reason != '\0';
}

static void read_event(PartialReply *partial, const cJSON *event)
{
    const cJSON *choice = cJSON_GetArrayItem(json_get(event, "choices"), 0);
    const cJSON *groq = json_get(event, "x_groq"), *delta = json_get(choice, "delta"), *item;
    gboolean is_delta = cJSON_IsObject(delta);

    if (!is_delta && partial_reply_is_empty(partial)) {
        delta = json_get(choice, "message");
        partial->finished |= cJSON_IsObject(delta);
    }
    if (json_string(groq, "error", NULL) || cJSON_IsObject(json_get(groq, "error")))
        partial_reply_fail(partial, groq);
    if (cJSON_IsObject(json_get(choice, "error")))
        partial_reply_fail(partial, choice);
    read_reasoning(partial, delta);
    read_content(partial, json_get(delta, "content"), partial_reply_add_text);
    partial_reply_add_text(partial, json_string(delta, "refusal", NULL));
    json_set_copy(partial->echo, "extra_content", json_get(delta, "extra_content"));
    const cJSON *calls = json_get(delta, "tool_calls");
    cJSON_ArrayForEach (item, calls)
        read_call(partial, item, is_delta);
    read_finish(partial, json_string(choice, "finish_reason", ""));
    partial->usage.cached =
        wire_count(json_get(event, "timings"), "cache_n", partial->usage.cached);
    read_usage(partial, json_get(groq, "usage"));
    read_usage(partial, json_get(event, "usage"));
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
    .read = read_event,
};

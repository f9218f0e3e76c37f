#include "core/model/wire-chat-read.h"

#include "core/model/error-wording.h"
#include "core/model/listing.h"
#include "core/model/raw-text.h"
#include "core/model/stop-reason.h"
#include "core/model/wire.h"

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
} CallDelta;

static PartialCall *latest_call(const PartialReply *partial, const CallDelta *piece)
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
static gboolean begins_call(const PartialCall *call, const CallDelta *piece)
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

static void continue_call(PartialCall *call, const CallDelta *piece)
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
    CallDelta piece = {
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

/* Whether a detail is a further piece of the last one. */
static gboolean continues_part(const cJSON *last, const cJSON *detail)
{
    const char *type = json_string(detail, "type", "");

    if (!json_is(last, "type", type))
        return FALSE;
    if (g_str_equal(type, "reasoning.summary"))
        return json_int(last, "index", 0) == json_int(detail, "index", 0);
    return g_str_equal(type, "reasoning.text") &&
           !(*json_string(detail, "text", "") && *json_string(last, "signature", ""));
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
        const char *summary = json_string(detail, "summary", NULL);
        const char *signature = json_string(detail, "signature", "");
        if (!is_shown)
            partial_reply_add_reasoning(partial, summary ? summary : text);
        if (!continues_part(partial->last_part, detail)) {
            partial_reply_add_part(partial, detail);
            continue;
        }
        partial_reply_extend_part(partial, "text", text);
        partial_reply_extend_part(partial, "summary", summary);
        if (*signature)
            json_set_string(partial->last_part, "signature", signature);
        if (!json_string(partial->last_part, "format", NULL))
            json_set_copy(partial->last_part, "format", json_get(detail, "format"));
    }
}

/* LiteLLM's form of Claude's thinking: pieces of a block, and then its signature. */
static void read_thinking_blocks(PartialReply *partial, const cJSON *blocks)
{
    const cJSON *block;

    if (!cJSON_IsArray(blocks))
        return;
    cJSON_ArrayForEach (block, blocks) {
        partial_reply_keep_parts(partial);
        json_set_string(partial->echo, "parts_field", "thinking_blocks");
        if (!json_is(block, "type", "thinking") ||
            !json_is(partial->last_part, "type", "thinking") ||
            *json_string(partial->last_part, "signature", "")) {
            partial_reply_add_part(partial, block);
        } else if (*json_string(block, "signature", "")) {
            /* The text that may come with a signature repeats the pieces. */
            json_set_copy(partial->last_part, "signature", json_get(block, "signature"));
        } else {
            partial_reply_extend_part(partial, "thinking", json_string(block, "thinking", NULL));
        }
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
    read_thinking_blocks(partial, json_get(delta, "thinking_blocks"));
}

/* A string; or, from Mistral, parts that hold text or further parts of thinking. */
static void read_content(PartialReply *partial, const cJSON *content,
                         void (*add)(PartialReply *, const char *))
{
    const cJSON *parts = cJSON_IsArray(content) ? content : NULL, *part;

    add(partial, cJSON_GetStringValue(content));
    cJSON_ArrayForEach (part, parts) {
        add(partial, json_string(part, "text", NULL));
        if (json_get(part, "thinking"))
            json_set_bool(partial->echo, "in_content", TRUE);
        read_content(partial, json_get(part, "thinking"), partial_reply_add_reasoning);
    }
}

/* With the user's own key at OpenRouter, `cost` is only its fee: the maker bills the rest. */
static void read_cost(Usage *counts, const cJSON *usage)
{
    double cost = json_number(usage, "cost", -1);
    double upstream = json_number(json_get(usage, "cost_details"), "upstream_inference_cost", -1);
    gboolean is_billed_twice = json_true(usage, "is_byok") || (cost == 0 && upstream > 0);

    if (cost < 0 || (is_billed_twice && upstream < 0))
        return;
    counts->cost = cost + (is_billed_twice ? upstream : 0);
    counts->priced = TRUE;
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
    counts->cache_written = wire_count(usage, "cache_creation_input_tokens", counts->cache_written);
    /* Gemini and xAI bill reasoning as output, but count it only in the total. */
    if (counts->input)
        counts->output = MAX(counts->output, wire_count(usage, "total_tokens", 0) - counts->input);
    read_cost(counts, usage);
}

/* llama.cpp puts its build in each event, as in "b6700-3df2244", with its name for the model. */
static void look_for_llama(PartialReply *partial, const cJSON *event)
{
    const char *build = json_string(event, "system_fingerprint", "");

    if (partial->is_from_llama || *build != 'b' || !wording_matches("^b\\d+-\\w+$", build))
        return;
    partial->is_from_llama = TRUE;
    partial->parameters = listing_parameters_in_name(json_string(event, "model", ""));
    partial->is_dropped = partial->request->is_tentative && partial_reply_is_empty(partial);
    partial->ended |= partial->is_dropped;
}

void wire_chat_read(PartialReply *partial, const cJSON *event)
{
    const cJSON *choice = cJSON_GetArrayItem(json_get(event, "choices"), 0);
    const cJSON *groq = json_get(event, "x_groq"), *delta = json_get(choice, "delta"), *item;
    gboolean is_delta = cJSON_IsObject(delta);

    look_for_llama(partial, event);
    if (partial->is_dropped)
        return;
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
    if (*json_string(delta, "refusal", ""))
        stop_reason_read(partial, "refusal");
    json_set_copy(partial->echo, "extra_content", json_get(delta, "extra_content"));
    const cJSON *calls = json_get(delta, "tool_calls");
    cJSON_ArrayForEach (item, calls)
        read_call(partial, item, is_delta);
    stop_reason_read(partial, json_string(choice, "finish_reason", ""));
    const cJSON *timings = json_get(event, "timings");
    partial->is_from_llama |= json_get(timings, "predicted_n") != NULL;
    partial->usage.cached = wire_count(timings, "cache_n", partial->usage.cached);
    read_usage(partial, json_get(groq, "usage"));
    read_usage(partial, json_get(event, "usage"));
}

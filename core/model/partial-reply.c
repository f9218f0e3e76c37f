#include "core/model/partial-reply.h"

#include "core/model/raw-text.h"

static const char think_open[] = "<think>", think_close[] = "</think>", blanks[] = " \t\r\n";

static void call_free(gpointer data)
{
    PartialCall *call = data;

    g_string_free(call->id, TRUE);
    g_string_free(call->name, TRUE);
    g_string_free(call->arguments, TRUE);
    cJSON_Delete(call->extra);
    g_free(call);
}

PartialReply *partial_reply_new(const ModelRequest *request, const ModelListener *listener)
{
    PartialReply *partial = g_new0(PartialReply, 1);

    partial->request = request;
    partial->listener = listener;
    partial->text.text = g_string_new(NULL);
    partial->reasoning.text = g_string_new(NULL);
    partial->calls = g_ptr_array_new_with_free_func(call_free);
    partial->echo = cJSON_CreateObject();
    partial->parts = cJSON_CreateArray();
    partial->held = g_string_new(NULL);
    partial->growing = g_string_new(NULL);
    return partial;
}

void partial_reply_free(PartialReply *partial)
{
    g_string_free(partial->text.text, TRUE);
    g_string_free(partial->reasoning.text, TRUE);
    g_ptr_array_unref(partial->calls);
    cJSON_Delete(partial->echo);
    cJSON_Delete(partial->parts);
    cJSON_Delete(partial->error);
    g_free(partial->stop_reason);
    g_string_free(partial->held, TRUE);
    g_string_free(partial->growing, TRUE);
    g_free(partial);
}

static void append_streamed(PartialReply *partial, StreamedText *streamed, const char *text,
                            gsize length)
{
    const ModelListener *listener = partial->listener;

    g_string_append_len(streamed->text, text, (gssize)length);
    const char *unheard = streamed->text->str + streamed->heard;
    gsize settled = raw_text_settled_length(unheard, streamed->text->len - streamed->heard);
    if (!settled || !listener || !listener->on_delta)
        return;
    g_autofree char *valid = raw_text_to_utf8(unheard, settled, NULL);
    streamed->heard += settled;
    listener->on_delta(listener->data, valid, streamed == &partial->reasoning);
}

static void release(PartialReply *partial, StreamedText *streamed, gsize length)
{
    append_streamed(partial, streamed, partial->held->str, length);
    g_string_erase(partial->held, 0, (gssize)length);
}

static void look_for_think(PartialReply *partial)
{
    GString *held = partial->held;

    g_string_erase(held, 0, (gssize)strspn(held->str, blanks));
    if (g_str_has_prefix(held->str, think_open)) {
        g_string_erase(held, 0, (gssize)strlen(think_open));
        partial->think = THINK_INSIDE;
    } else if (!g_str_has_prefix(think_open, held->str)) {
        partial->think = THINK_OVER;
    }
}

static void follow_think(PartialReply *partial)
{
    GString *held = partial->held;
    const char *close = strstr(held->str, think_close);

    if (close) {
        release(partial, &partial->reasoning, close - held->str);
        g_string_erase(held, 0, (gssize)strlen(think_close));
        partial->think = THINK_MAYBE;
        return;
    }
    const char *tag = strrchr(held->str, '<');
    gboolean may_close = tag && g_str_has_prefix(think_close, tag);
    release(partial, &partial->reasoning, may_close ? (gsize)(tag - held->str) : held->len);
}

void partial_reply_add_text(PartialReply *partial, const char *text)
{
    g_string_append(partial->held, text ? text : "");
    if (partial->think == THINK_MAYBE)
        look_for_think(partial);
    if (partial->think == THINK_INSIDE)
        follow_think(partial);
    if (partial->think == THINK_MAYBE)
        look_for_think(partial);
    if (partial->think == THINK_OVER)
        release(partial, &partial->text, partial->held->len);
}

void partial_reply_add_reasoning(PartialReply *partial, const char *text)
{
    if (text)
        append_streamed(partial, &partial->reasoning, text, strlen(text));
}

PartialCall *partial_reply_open_call(PartialReply *partial, gint64 index, const char *id,
                                     const char *name)
{
    if (partial->calls->len == REPLY_MAX_CALLS) {
        partial_reply_fail_with(partial, "The reply holds too many tool calls.");
        return partial_reply_call_at(partial, -1);
    }
    PartialCall *call = g_new0(PartialCall, 1);

    call->index = index;
    call->id = g_string_new(id);
    call->name = g_string_new(name);
    call->arguments = g_string_new(NULL);
    g_ptr_array_add(partial->calls, call);
    return call;
}

PartialCall *partial_reply_call_at(const PartialReply *partial, gint64 index)
{
    for (guint i = partial->calls->len; i-- > 0;) {
        PartialCall *call = partial->calls->pdata[i];
        if (index < 0 || call->index == index)
            return call;
    }
    return NULL;
}

void partial_reply_append_arguments(PartialCall *call, const cJSON *value)
{
    if (!value || cJSON_IsNull(value))
        return;
    g_autofree char *printed = cJSON_IsString(value) ? NULL : json_print(value);
    g_string_append(call->arguments, printed ? printed : value->valuestring);
}

static void settle_part(PartialReply *partial)
{
    if (!partial->growing_key)
        return;
    json_set_take(partial->last_part, partial->growing_key,
                  cJSON_CreateString(partial->growing->str));
    partial->growing_key = NULL;
}

void partial_reply_add_part(PartialReply *partial, const cJSON *part)
{
    if (!cJSON_IsObject(part))
        return;
    if (++partial->part_count > REPLY_MAX_PARTS) {
        partial_reply_fail_with(partial, "The reply has too many parts.");
        return;
    }
    settle_part(partial);
    partial->last_part = cJSON_Duplicate(part, TRUE);
    cJSON_AddItemToArray(partial->parts, partial->last_part);
}

void partial_reply_extend_part(PartialReply *partial, const char *key, const char *text)
{
    if (!partial->last_part || !text || !*text)
        return;
    if (g_strcmp0(partial->growing_key, key) != 0) {
        settle_part(partial);
        partial->growing_key = key;
        g_string_assign(partial->growing, json_string(partial->last_part, key, ""));
    }
    g_string_append(partial->growing, text);
}

void partial_reply_keep_parts(PartialReply *partial)
{
    if (!json_get(partial->echo, "parts"))
        cJSON_AddNullToObject(partial->echo, "parts");
}

void partial_reply_fail(PartialReply *partial, const cJSON *event)
{
    if (!partial->error)
        partial->error = cJSON_Duplicate(event, TRUE);
}

void partial_reply_fail_with(PartialReply *partial, const char *message)
{
    g_autoptr(cJSON) event = cJSON_CreateObject();

    json_set_string(event, "message", message);
    partial_reply_fail(partial, event);
}

gboolean partial_reply_is_empty(const PartialReply *partial)
{
    return !partial->calls->len && !partial->text.text->len && !partial->reasoning.text->len &&
           !partial->held->len;
}

void partial_reply_flush(PartialReply *partial)
{
    release(partial, partial->think == THINK_INSIDE ? &partial->reasoning : &partial->text,
            partial->held->len);
    settle_part(partial);
}

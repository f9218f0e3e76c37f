#include "core/model/reply-finish.h"

#include "core/base/text.h"
#include "core/model/raw-text.h"
#include "core/model/text-calls.h"

enum {
    ID_LENGTH = 9,
};

static gboolean has_id(const Message *message, const char *id)
{
    for (guint i = 0; i < message->calls->len; i++)
        if (g_str_equal(((const ToolCall *)message->calls->pdata[i])->id, id))
            return TRUE;
    return FALSE;
}

/* Nine letters and digits suit every server. */
static char *choose_id(const Message *message, const GString *given)
{
    static const char digits[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";

    if (!text_is_blank(given->str) && g_str_is_ascii(given->str) && !has_id(message, given->str))
        return g_strdup(given->str);
    char *id = g_malloc0(ID_LENGTH + 1);
    for (int i = 0; i < ID_LENGTH; i++)
        id[i] = digits[g_random_int_range(0, sizeof digits - 1)];
    return id;
}

static const char *find_fault(const PartialReply *partial, const PartialCall *call,
                              const char *arguments, gboolean lossy)
{
    if (partial->end == REPLY_MALFORMED)
        return text_calls_broken;
    if (partial->end == REPLY_CUT_OFF && call == partial_reply_call_at(partial, -1)) {
        g_autoptr(cJSON) whole = raw_text_parse_json(arguments, strlen(arguments));
        if (!whole || call->fault)
            return "Your reply hit the output limit inside this call, so it did not run. Send "
                   "less at once: write a short file, then add to it with edits.";
    }
    if (partial->end == REPLY_UNEXPLAINED && text_is_blank(arguments))
        return text_calls_broken; /* Its arguments may have been about to come. */
    if (lossy)
        return "The arguments hold a NUL, half a surrogate pair or bytes that are not UTF-8, so "
               "the call did not run. Send it again as plain text.";
    if (!call->name->len)
        return "The call names no tool, so it did not run. Send it again with the tool's name.";
    return call->fault;
}

static void finish_call(PartialReply *partial, const PartialCall *call, Message *message)
{
    gboolean lossy;
    g_autofree char *id = choose_id(message, call->id);
    g_autofree char *name = g_strstrip(raw_text_to_utf8(call->name->str, call->name->len, NULL));
    g_autofree char *arguments =
        raw_text_to_utf8(call->arguments->str, call->arguments->len, &lossy);

    if (call->extra) {
        g_autofree char *key = g_strdup_printf("call%u", message->calls->len);
        json_set_copy(partial->echo, key, call->extra);
    }
    ToolCall *added = message_add_call(message, id, *name ? name : "unnamed",
                                       text_is_blank(arguments) ? "{}" : arguments);
    added->fault = g_strdup(find_fault(partial, call, arguments, lossy));
}

static cJSON *valid_echo(const cJSON *echo)
{
    g_autofree char *printed = json_print(echo);
    g_autofree char *valid = raw_text_to_utf8(printed, strlen(printed), NULL);

    return json_parse(valid, -1, NULL);
}

ModelReply *reply_finish(PartialReply *partial)
{
    ModelReply *reply = g_new0(ModelReply, 1);
    const GString *text = partial->text.text, *reasoning = partial->reasoning.text;
    guint structured = partial->calls->len;

    partial_reply_flush(partial);
    text_calls_recover(partial);
    if (partial->end == REPLY_REFUSED)
        g_ptr_array_set_size(partial->calls, 0);
    if (partial->calls->len > structured) /* The parts would repeat the calls as text. */
        cJSON_DeleteItemFromObjectCaseSensitive(partial->echo, "parts");
    if (json_get(partial->echo, "parts"))
        json_set_copy(partial->echo, "parts", partial->parts);

    g_autofree char *valid = raw_text_to_utf8(text->str, text->len, NULL);
    Message *message = reply->message = message_new(MESSAGE_ASSISTANT, valid);
    if (!text_is_blank(reasoning->str))
        message->reasoning = raw_text_to_utf8(reasoning->str, reasoning->len, NULL);
    for (guint i = 0; i < partial->calls->len; i++) {
        const PartialCall *call = partial->calls->pdata[i];
        if (call->name->len || call->arguments->len)
            finish_call(partial, call, message);
    }
    if (partial->echo->child)
        message->echo = valid_echo(partial->echo);
    reply->usage = partial->usage;
    reply->is_from_llama = partial->is_from_llama;
    reply->is_dropped = partial->is_dropped;
    reply->parameters = partial->parameters;
    reply->end = partial->end;
    reply->stop_reason = g_strdup(partial->stop_reason);
    return reply;
}

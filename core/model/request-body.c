#include "core/model/request-body.h"

#include "core/base/hash.h"
#include "core/model/prompt-tools.h"
#include "core/model/provider-extras.h"

/* What is between the brackets of an array or object. */
static GString *print_inside(const cJSON *value)
{
    char *printed = cJSON_PrintUnformatted(value);
    GString *inside = g_string_new_len(printed + 1, (gssize)strlen(printed) - 2);

    cJSON_free(printed);
    return inside;
}

/* A digest is stored with each echo, so the sum must stay as it is. */
static guint64 digest_add(guint64 digest, const char *text)
{
    return text ? hash_bytes(digest, text, strlen(text)) : digest;
}

static guint64 digest_of_head(const ModelRequest *request)
{
    guint64 digest = digest_add(HASH_START, request->system);

    for (guint i = 0; i < request->tool_count; i++) {
        digest = digest_add(digest, request->tools[i].name);
        digest = digest_add(digest, request->tools[i].description);
        digest = digest_add(digest, request->tools[i].schema);
    }
    return digest;
}

static guint64 digest_with_message(guint64 digest, const Message *message)
{
    return (digest ^ message->encoding.digest) * G_GUINT64_CONSTANT(0x100000001b3);
}

void request_body_sign_echo(const WireTarget *target, const ModelRequest *request, cJSON *echo)
{
    json_set_string(echo, "by", target->author);
    if (!target->is_claude)
        return;
    guint64 digest = digest_of_head(request);
    for (guint i = 0; i < request->messages->len; i++)
        digest = digest_with_message(digest, request->messages->pdata[i]);
    json_set_printf(echo, "past", "%" G_GINT64_MODIFIER "x", digest);
}

/* Claude refuses its own thinking once anything before it has changed, as in a compaction. */
static gboolean is_echo_stale(const Message *message, guint64 past)
{
    const char *signed_past = json_string(message->echo, "past", NULL);

    return signed_past && g_ascii_strtoull(signed_past, NULL, 16) != past;
}

static void encode(const WireTarget *target, Message *message, gboolean is_stale)
{
    g_autoptr(cJSON) items = cJSON_CreateArray();
    g_autoptr(cJSON) after = cJSON_CreateArray();
    g_autoptr(Message) prose =
        target->quirks & QUIRK_TEXT_TOOLS ? prompt_tools_message(message) : NULL;
    WireTarget own = *target;

    own.quirks |= message->encoding.quirks;
    gboolean echoes =
        json_is(message->echo, "by", own.author) && !(own.quirks & QUIRK_NO_ECHO) && !is_stale;
    own.format->write_message(&own, prose ? prose : message,
                              echoes && !prose ? message->echo : NULL, items, after);
    message_forget_encoding(message);
    message->encoding.items = print_inside(items);
    message->encoding.after = after->child ? print_inside(after) : NULL;
    message->encoding.stamp = target->stamp;
    message->encoding.is_echo_stale = is_stale;
    if (target->is_claude)
        message->encoding.digest =
            digest_add(digest_add(1, message->encoding.items->str),
                       message->encoding.after ? message->encoding.after->str : NULL);
}

/* Returns about how many bytes the messages take. */
static gsize encode_messages(const WireTarget *target, const ModelRequest *request)
{
    guint64 past = target->is_claude ? digest_of_head(request) : 0;
    gsize size = 0;

    for (guint i = 0; i < request->messages->len; i++) {
        Message *message = request->messages->pdata[i];
        gboolean is_stale = target->is_claude && is_echo_stale(message, past);
        if (message->encoding.stamp != target->stamp || message->encoding.is_echo_stale != is_stale)
            encode(target, message, is_stale);
        past = digest_with_message(past, message);
        size += message->encoding.items->len + 1;
    }
    return size;
}

/* Where a required call may follow text, a weak model writes until it is cut off. A schema for the
 * whole reply makes it begin with the call, which is then read from the text. */
static gboolean needs_call_schema(const WireTarget *target, const ModelRequest *request)
{
    return wire_requires_call(target, request) && target->format == &wire_chat &&
           target->quirks & QUIRK_PROSE_BEFORE_CALL && !(target->quirks & QUIRK_NO_SCHEMA);
}

GString *request_body_write(const WireTarget *target, const ModelRequest *request)
{
    g_autoptr(cJSON) head = cJSON_CreateObject();
    g_autofree char *system = NULL, *schema = NULL;
    ModelRequest adapted = *request;
    gsize size = encode_messages(target, request);

    if (target->quirks & QUIRK_TEXT_TOOLS && request->tool_count) {
        adapted.system = system = prompt_tools_system_prompt(request);
        adapted.schema = schema = prompt_tools_schema(request);
        adapted.tool_count = 0;
        request = &adapted;
    } else if (needs_call_schema(target, request)) {
        adapted.schema = schema = prompt_tools_schema(request);
        adapted.needs_call = FALSE;
        request = &adapted;
    }
    json_set_string(head, "model", target->model);
    json_set_bool(head, "stream", TRUE);
    if (target->temperature >= 0 && !(target->quirks & QUIRK_NO_TEMPERATURE))
        json_set_number(head, "temperature", target->temperature);
    target->format->write_head(target, request, head);
    provider_extras_merge(head, target->extra_body);

    g_autoptr(GString) members = print_inside(head);
    GString *body = g_string_sized_new(size + 2 * members->len);
    g_string_printf(body, "{%s,\"%s\":[", members->str, target->format->conversation_key);
    target->format->join(target, request, body);
    return g_string_append(body, "]}");
}

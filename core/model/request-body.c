#include "core/model/request-body.h"

#include "core/model/prompt-tools.h"

/* What is between the brackets of an array or object. */
static GString *print_inside(const cJSON *value)
{
    char *printed = cJSON_PrintUnformatted(value);
    GString *inside = g_string_new_len(printed + 1, (gssize)strlen(printed) - 2);

    cJSON_free(printed);
    return inside;
}

static void encode(const WireTarget *target, Message *message)
{
    g_autoptr(cJSON) items = cJSON_CreateArray();
    g_autoptr(cJSON) after = cJSON_CreateArray();
    g_autoptr(Message) prose =
        target->quirks & QUIRK_TEXT_TOOLS ? prompt_tools_message(message) : NULL;
    WireTarget own = *target;

    own.quirks |= message->encoding.quirks;
    gboolean echoes = json_is(message->echo, "by", own.author) && !(own.quirks & QUIRK_NO_ECHO);
    own.format->write_message(&own, prose ? prose : message,
                              echoes && !prose ? message->echo : NULL, items, after);
    message_forget_encoding(message);
    message->encoding.items = print_inside(items);
    message->encoding.after = after->child ? print_inside(after) : NULL;
    message->encoding.stamp = target->stamp;
}

GString *request_body_write(const WireTarget *target, const ModelRequest *request)
{
    g_autoptr(cJSON) head = cJSON_CreateObject();
    g_autofree char *system = NULL, *schema = NULL;
    ModelRequest toolless = *request;
    gsize size = 0;

    if (target->quirks & QUIRK_TEXT_TOOLS && request->tool_count) {
        toolless.system = system = prompt_tools_system_prompt(request);
        toolless.schema = schema = prompt_tools_schema(request);
        toolless.tool_count = 0;
        request = &toolless;
    }
    for (guint i = 0; i < request->messages->len; i++) {
        Message *message = request->messages->pdata[i];
        if (message->encoding.stamp != target->stamp)
            encode(target, message);
        size += message->encoding.items->len + 1;
    }
    json_set_string(head, "model", target->model);
    json_set_bool(head, "stream", TRUE);
    if (target->temperature >= 0 && !(target->quirks & QUIRK_NO_TEMPERATURE))
        json_set_number(head, "temperature", target->temperature);
    target->format->write_head(target, request, head);

    g_autoptr(GString) members = print_inside(head);
    GString *body = g_string_sized_new(size + 2 * members->len);
    g_string_printf(body, "{%s,\"%s\":[", members->str, target->format->conversation_key);
    target->format->join(target, request, body);
    return g_string_append(body, "]}");
}

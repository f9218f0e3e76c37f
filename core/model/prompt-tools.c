#include "core/model/prompt-tools.h"

#include "core/model/raw-text.h"
#include "core/model/schema.h"
#include "core/model/wire.h"

/* Small models copy a form with placeholders word for word, but follow examples. */
static const struct {
    const char *tool, *task, *arguments;
} examples[] = {
    { "read_file", "Show me notes.txt.", "{\"path\": \"notes.txt\"}" },
    { "run_command", "Run the command `ls src`.", "{\"command\": \"ls src\"}" },
    { "edit_file", "In notes.txt, change milk to tea.",
      "{\"path\": \"notes.txt\", \"old_string\": \"milk\", \"new_string\": \"tea\"}" },
    { "write_file", "Create the file notes.txt with the text: buy milk",
      "{\"path\": \"notes.txt\", \"content\": \"buy milk\\n\"}" },
};

static void append_call(GString *text, const char *name, const char *arguments)
{
    g_string_append_printf(text, "{\"name\": \"%s\", \"arguments\": %s}", name, arguments);
}

char *prompt_tools_system_prompt(const ModelRequest *request)
{
    /* The tools come first because they change least, which keeps the server's prompt cache. */
    GString *prompt = g_string_new("You have these tools:\n<tools>\n");

    for (guint i = 0; i < request->tool_count; i++)
        g_string_append_printf(prompt, "%s: %s Arguments: %s\n", request->tools[i].name,
                               request->tools[i].description, request->tools[i].schema);
    g_string_append_printf(prompt, "</tools>\n\n%s\n", request->system ? request->system : "");
    g_string_append(prompt, "Reply with one JSON object: a tool call, whose result you then get, "
                            "or {\"answer\": TEXT} when you are done. Examples:");
    for (gsize i = 0; i < G_N_ELEMENTS(examples); i++) {
        for (guint t = 0; t < request->tool_count; t++) {
            if (g_str_equal(request->tools[t].name, examples[i].tool)) {
                g_string_append_printf(prompt, "\nTask: %s\n", examples[i].task);
                append_call(prompt, examples[i].tool, examples[i].arguments);
            }
        }
    }
    return g_string_free(prompt, FALSE);
}

/* Adds an object to the choices, and returns its properties, each of which `names` requires. */
static cJSON *add_choice(cJSON *choices, const char *const *names)
{
    cJSON *choice = json_append_object(choices);

    json_set_string(choice, "type", "object");
    json_set_strv(choice, "required", (char *const *)names);
    return cJSON_AddObjectToObject(choice, "properties");
}

/* Held to a schema, a weak model tends to fill in every optional argument. Most then get a
 * harmless value, but it asks for the network to run sed, and runs tests in the background.
 */
static void drop_rare_arguments(cJSON *schema)
{
    g_auto(GStrv) required = json_strv(schema, "required");
    cJSON *properties = json_get(schema, "properties");

    for (cJSON *property = cJSON_IsObject(properties) ? properties->child : NULL, *next; property;
         property = next) {
        next = property->next;
        if ((json_get(property, "enum") || json_is(property, "type", "array") ||
             g_str_equal(property->string, "background")) &&
            !g_strv_contains((const char *const *)required, property->string))
            cJSON_Delete(cJSON_DetachItemViaPointer(properties, property));
    }
}

char *prompt_tools_schema(const ModelRequest *request)
{
    g_autoptr(cJSON) schema = cJSON_CreateObject();
    cJSON *choices = cJSON_AddArrayToObject(schema, "anyOf");

    for (guint i = 0; i < request->tool_count; i++) {
        if (request->needs_call && request->choices &&
            !g_strv_contains(request->choices, request->tools[i].name))
            continue;
        cJSON *call = add_choice(choices, (const char *[]){ "name", "arguments", NULL });

        json_set_string(cJSON_AddObjectToObject(call, "name"), "const", request->tools[i].name);
        json_set_take(call, "arguments", schema_parse(request->tools[i].schema));
        if (request->needs_call)
            drop_rare_arguments(json_get(call, "arguments"));
    }
    if (!request->needs_call)
        json_set_take(add_choice(choices, (const char *[]){ "answer", NULL }), "answer",
                      json_typed("string"));
    return json_print(schema);
}

static char *print_reply(const Message *reply)
{
    GString *text = g_string_new(NULL);
    g_autoptr(cJSON) answer = cJSON_CreateObject();

    for (guint i = 0; i < reply->calls->len; i++) {
        g_autofree char *name = wire_call_name(reply->calls->pdata[i]);
        g_autoptr(cJSON) arguments = wire_call_arguments(reply->calls->pdata[i]);
        g_autofree char *printed = json_print(arguments);

        g_string_append(text, i ? "\n" : "");
        append_call(text, name, printed);
    }
    /* A reply that was cut off is JSON already, and wrapping it would double its escapes each time.
     */
    if (!text->len && reply->text[0] == '{')
        g_string_assign(text, reply->text);
    if (text->len)
        return g_string_free(text, FALSE);
    g_string_free(text, TRUE);
    json_set_string(answer, "answer", reply->text);
    return json_print(answer);
}

Message *prompt_tools_message(const Message *message)
{
    gboolean is_result = message->role == MESSAGE_TOOL;

    if (!is_result && message->role != MESSAGE_ASSISTANT)
        return NULL;
    g_autofree char *text =
        is_result ? g_strdup_printf("<tool_response>\n%s\n</tool_response>", message->text)
                  : print_reply(message);
    Message *prose = message_new(is_result ? MESSAGE_USER : MESSAGE_ASSISTANT, text);

    for (guint i = 0; i < message->images->len; i++) {
        const Image *image = message->images->pdata[i];
        message_add_image(prose, image->media_type, image->base64);
    }
    return prose;
}

void prompt_tools_read(PartialReply *partial)
{
    GString *text = partial->text.text;

    if (text->str[strspn(text->str, " \t\r\n")] != '{')
        return;
    g_autoptr(cJSON) reply = raw_text_parse_json(text->str, text->len);
    if (json_string(reply, "answer", NULL))
        g_string_assign(text, json_string(reply, "answer", NULL));
    else if (!reply && strstr(text->str, "\"arguments\""))
        g_string_prepend(text, "<tool_call>");
    partial->text.heard = text->len;
}

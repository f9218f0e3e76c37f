#include "core/model/wire.h"

#include "core/model/schema.h"

enum {
    NINE = 9,
    MAX_ID_LENGTH = 40,
    MAX_NAME_LENGTH = 64,
    /* A model whose own limit is unknown is not asked for more, which its server could refuse. */
    MAX_GUESSED_OUTPUT = 16384,
};

#define ALPHANUMERICS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS

static const WireFormat *const formats[] = { &wire_chat, &wire_anthropic, &wire_responses };

const WireFormat *wire_find(const char *name)
{
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++)
        if (!g_ascii_strcasecmp(formats[i]->name, name))
            return formats[i];
    return NULL;
}

guint wire_new_stamp(void)
{
    static int last;

    return g_atomic_int_add(&last, 1) + 1;
}

void wire_append(GString *body, const GString *values)
{
    if (!values || !values->len)
        return;
    if (body->str[body->len - 1] != '[')
        g_string_append_c(body, ',');
    g_string_append_len(body, values->str, (gssize)values->len);
}

void wire_append_take(GString *body, cJSON *value)
{
    g_autoptr(cJSON) owned = value;
    g_autofree char *text = json_print(owned);
    g_autoptr(GString) printed = g_string_new(text);

    wire_append(body, printed);
}

char *wire_call_id(const WireTarget *target, const char *id)
{
    gsize length = strlen(id);
    gboolean fits = length && length <= MAX_ID_LENGTH && !id[strspn(id, ALPHANUMERICS "_-")];

    if (target->quirks & QUIRK_NINE_ID)
        fits = length == NINE && !id[strspn(id, ALPHANUMERICS)];
    if (fits)
        return g_strdup(id);
    /* A call and its result are encoded apart, so the new id follows from the old one. */
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, id, -1);
    char *nine = g_malloc0(NINE + 1);
    for (int i = 0; i < NINE; i++) {
        int byte =
            g_ascii_xdigit_value(digest[2 * i]) * 16 + g_ascii_xdigit_value(digest[2 * i + 1]);
        nine[i] = ALPHANUMERICS[byte % (sizeof ALPHANUMERICS - 1)];
    }
    return nine;
}

char *wire_call_name(const ToolCall *call)
{
    return g_strcanon(g_strndup(call->name, MAX_NAME_LENGTH), ALPHANUMERICS "_-", '_');
}

cJSON *wire_call_arguments(const ToolCall *call)
{
    g_autoptr(cJSON) arguments = json_parse(call->arguments, -1, NULL);

    return cJSON_IsObject(arguments) ? g_steal_pointer(&arguments) : cJSON_CreateObject();
}

void wire_set_call_arguments(cJSON *object, const ToolCall *call)
{
    /* Printed anew, because cJSON reads things that servers refuse, such as a raw newline. */
    g_autoptr(cJSON) arguments = wire_call_arguments(call);
    g_autofree char *printed = json_print(arguments);

    json_set_string(object, "arguments", printed);
}

guint wire_image_count(const WireTarget *target, const Message *message)
{
    return target->quirks & QUIRK_NO_IMAGES ? 0 : message->images->len;
}

char *wire_text(const WireTarget *target, const Message *message)
{
    if (wire_image_count(target, message) == message->images->len)
        return g_strdup(message->text);
    return g_strconcat(message->text, "\n[An image is left out: the server does not take it.]",
                       NULL);
}

char *wire_image_url(const Image *image)
{
    return g_strconcat("data:", image->media_type, ";base64,", image->base64, NULL);
}

gint64 wire_output_limit(const WireTarget *target, const ModelRequest *request)
{
    gint64 room = request->max_output;

    if (target->quirks & QUIRK_NO_LIMIT)
        return 0;
    if (target->max_output)
        return room ? MIN(room, target->max_output) : target->max_output;
    return room <= MAX_GUESSED_OUTPUT ? room : 0;
}

void wire_set_schema_take(const WireTarget *target, cJSON *object, const char *key, cJSON *schema)
{
    if (target->quirks & QUIRK_STRICT && schema_can_be_strict(schema)) {
        schema_close(schema, TRUE);
        json_set_bool(object, "strict", TRUE);
    }
    json_set_take(object, key, schema);
}

gboolean wire_requires_call(const WireTarget *target, const ModelRequest *request)
{
    /* Claude refuses a forced call while it thinks, and the change would empty its cache. */
    return request->needs_call && request->tool_count && !target->is_claude &&
           !(target->quirks & QUIRK_NO_TOOL_CHOICE);
}

gint64 wire_count(const cJSON *usage, const char *key, gint64 fallback)
{
    return MAX(json_int(usage, key, fallback), 0);
}

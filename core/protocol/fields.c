#include "core/protocol/fields.h"

#include "core/base/error.h"

static void field_clear(gpointer field)
{
    g_free(((Field *)field)->name);
    g_free(((Field *)field)->type);
}

GArray *fields_read(const char *fields)
{
    g_auto(GStrv) words = g_strsplit(fields, " ", -1);
    GArray *list = g_array_new(FALSE, FALSE, sizeof(Field));

    g_array_set_clear_func(list, field_clear);
    for (char **word = words; *word; word++) {
        if (!**word)
            continue;
        gsize length = strcspn(*word, "?:");
        Field field = { g_strndup(*word, length), g_strdup(strchr(*word, ':') + 1),
                        (*word)[length] == '?' };
        g_array_append_val(list, field);
    }
    return list;
}

static cJSON_bool is_count(const cJSON *value)
{
    return cJSON_IsNumber(value) && value->valuedouble >= 0 && value->valuedouble < 0x1p53 &&
           value->valuedouble == (double)(gint64)value->valuedouble;
}

static cJSON_bool is_texts(const cJSON *value)
{
    const cJSON *item;

    cJSON_ArrayForEach (item, value)
        if (!cJSON_IsString(item))
            return FALSE;
    return cJSON_IsArray(value);
}

static gboolean has_type(const cJSON *value, const char *type)
{
    static const struct {
        const char *name;
        cJSON_bool (*test)(const cJSON *value);
    } types[] = {
        { "text", cJSON_IsString },   { "number", cJSON_IsNumber }, { "count", is_count },
        { "switch", cJSON_IsBool },   { "texts", is_texts },        { "list", cJSON_IsArray },
        { "object", cJSON_IsObject },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(types); i++)
        if (g_str_equal(types[i].name, type))
            return types[i].test(value);
    g_auto(GStrv) words = g_strsplit(type, "|", -1);
    return cJSON_IsString(value) && g_strv_contains((const char *const *)words, value->valuestring);
}

static gboolean is_listed(const GArray *fields, const char *name)
{
    for (guint i = 0; i < fields->len; i++)
        if (g_str_equal(g_array_index(fields, Field, i).name, name))
            return TRUE;
    return FALSE;
}

gboolean fields_check(const cJSON *object, const char *fields, const char *what, GError **error)
{
    g_autoptr(GArray) list = fields_read(fields);
    const cJSON *value;

    cJSON_ArrayForEach (value, object) {
        if (!is_listed(list, value->string))
            return error_set(error, BELAY_ERROR_USAGE, "%s has no field \"%.80s\".", what,
                             value->string);
        if (json_get(object, value->string) != value)
            return error_set(error, BELAY_ERROR_USAGE, "%s has \"%s\" twice.", what, value->string);
    }
    for (guint i = 0; i < list->len; i++) {
        const Field *field = &g_array_index(list, Field, i);

        value = json_get(object, field->name);
        if (!value && !field->is_optional)
            return error_set(error, BELAY_ERROR_USAGE, "%s needs the field \"%s\".", what,
                             field->name);
        if (value && !has_type(value, field->type))
            return error_set(error, BELAY_ERROR_USAGE, "%s needs \"%s\" as %s.", what, field->name,
                             field->type);
    }
    return TRUE;
}

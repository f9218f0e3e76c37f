#include "core/agent/arguments.h"

#include "core/base/error.h"

static cJSON_bool is_integer(const cJSON *value)
{
    return cJSON_IsNumber(value) && value->valuedouble > -0x1p53 && value->valuedouble < 0x1p53 &&
           value->valuedouble == (double)(gint64)value->valuedouble;
}

static gboolean has_type(const cJSON *value, const char *type)
{
    static const struct {
        const char *name;
        cJSON_bool (*test)(const cJSON *value);
    } types[] = {
        { "string", cJSON_IsString }, { "integer", is_integer },  { "number", cJSON_IsNumber },
        { "boolean", cJSON_IsBool },  { "array", cJSON_IsArray }, { "object", cJSON_IsObject },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(types); i++)
        if (g_str_equal(types[i].name, type))
            return types[i].test(value);
    return TRUE;
}

static gboolean is_listed(const cJSON *value, const cJSON *choices)
{
    const cJSON *choice;

    cJSON_ArrayForEach (choice, choices)
        if (cJSON_Compare(value, choice, TRUE))
            return TRUE;
    return choices == NULL;
}

static gboolean read_argument(cJSON *args, const cJSON *property, gboolean required, GError **error)
{
    const char *name = property->string, *type = json_string(property, "type", "");
    const cJSON *value = json_get(args, name), *choices = json_get(property, "enum");
    const char *text = cJSON_GetStringValue(value);
    gboolean unset = cJSON_IsNull(value) ||
                     (text && !*text && (!is_listed(value, choices) || !has_type(value, type)));

    if (!value || (unset && *type)) {
        cJSON_DeleteItemFromObjectCaseSensitive(args, name);
        return !required || error_set(error, BELAY_ERROR_ARGUMENT, "\"%s\" is missing.", name);
    }
    if (text && !has_type(value, type)) {
        json_set_take(args, name, json_parse(text, -1, NULL));
        value = json_get(args, name);
    }
    if (!has_type(value, type))
        return error_set(error, BELAY_ERROR_ARGUMENT, "\"%s\" must be of type %s.", name, type);
    if (is_listed(value, choices))
        return TRUE;
    g_autofree char *list = json_print(choices);
    return error_set(error, BELAY_ERROR_ARGUMENT, "\"%s\" must be one of %s%s.", name, list,
                     required ? "" : ", or left out");
}

static gboolean read_all(cJSON *args, const cJSON *schema, GError **error)
{
    g_auto(GStrv) required = json_strv(schema, "required");
    const cJSON *properties = json_get(schema, "properties"), *property;

    cJSON_ArrayForEach (property, properties)
        if (property->string &&
            !read_argument(args, property,
                           g_strv_contains((const char *const *)required, property->string), error))
            return FALSE;
    return TRUE;
}

static void add_unadvertised(cJSON *properties, const Tool *tool)
{
    g_autoptr(cJSON) types = tool->unadvertised ? json_parse(tool->unadvertised, -1, NULL) : NULL;
    const cJSON *type;

    cJSON_ArrayForEach (type, types)
        json_set_take(properties, type->string, json_typed(type->valuestring));
}

/* An argument that is null, false or empty asks for nothing. */
static gboolean asks_for_nothing(const cJSON *value)
{
    return cJSON_IsNull(value) || cJSON_IsFalse(value) ||
           (cJSON_IsString(value) && !*value->valuestring) ||
           ((cJSON_IsArray(value) || cJSON_IsObject(value)) && !value->child);
}

/* `list` is the argument of which `args` is an item; or NULL. */
static gboolean name_unknown(const Tool *tool, const char *list, cJSON *args,
                             const cJSON *properties, GString *remarks, GError **error)
{
    g_autofree char *where = list ? g_strdup_printf(" in \"%s\"", list) : g_strdup("");

    for (cJSON *item = args->child, *next; item; item = next) {
        next = item->next;
        if (json_get(properties, item->string))
            continue;
        g_autoptr(cJSON) unknown = cJSON_DetachItemViaPointer(args, item);
        if (asks_for_nothing(unknown))
            continue;
        if (tool->effect == TOOL_EDITS || tool->effect == TOOL_RUNS)
            return error_set(error, BELAY_ERROR_ARGUMENT, "There is no argument \"%s\"%s.",
                             unknown->string, where);
        g_autofree char *remark =
            g_strdup_printf("\n[%s has no argument \"%s\"%s, and ran without it.]", tool->name,
                            unknown->string, where);
        if (!strstr(remarks->str, remark))
            g_string_append(remarks, remark);
    }
    return TRUE;
}

/* The same for each object in a list, such as a task of a plan. */
static gboolean name_unknown_in_lists(const Tool *tool, cJSON *args, const cJSON *properties,
                                      GString *remarks, GError **error)
{
    const cJSON *property;
    cJSON *item;

    cJSON_ArrayForEach (property, properties) {
        const cJSON *known = json_get(json_get(property, "items"), "properties");
        cJSON *list = known ? json_get(args, property->string) : NULL;

        cJSON_ArrayForEach (item, list)
            if (cJSON_IsObject(item) &&
                !name_unknown(tool, property->string, item, known, remarks, error))
                return FALSE;
    }
    return TRUE;
}

gboolean arguments_read(const Tool *tool, cJSON *args, GString *remarks, GError **error)
{
    g_autoptr(cJSON) schema = json_parse(tool->schema, -1, NULL);
    cJSON *properties = json_get(schema, "properties");

    if (!cJSON_IsObject(args))
        return error_set(error, BELAY_ERROR_ARGUMENT, "The arguments must be a JSON object.");
    add_unadvertised(properties, tool);
    if (tool->effect == TOOL_OUTSIDE)
        return read_all(args, schema, error);
    return name_unknown(tool, NULL, args, properties, remarks, error) &&
           read_all(args, schema, error) &&
           name_unknown_in_lists(tool, args, properties, remarks, error);
}

void arguments_explain(const Tool *tool, GError *error)
{
    g_autoptr(cJSON) schema = json_parse(tool->schema, -1, NULL);
    g_autoptr(GString) names = g_string_new(NULL);
    const cJSON *properties = json_get(schema, "properties"), *property;
    g_autofree char *cause = error->message;

    cJSON_ArrayForEach (property, properties)
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", property->string);
    error->message = g_strdup_printf("%s Nothing was done. Call %s again; it takes {%s}.", cause,
                                     tool->name, names->str);
}

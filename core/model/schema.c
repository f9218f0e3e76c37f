#include "core/model/schema.h"

cJSON *schema_parse(const char *text)
{
    g_autoptr(cJSON) schema = json_parse(text ? text : "", -1, NULL);

    if (cJSON_IsObject(schema))
        return g_steal_pointer(&schema);
    return cJSON_Parse("{\"type\":\"object\",\"properties\":{}}");
}

gboolean schema_can_be_strict(const cJSON *schema)
{
    static const char *const known[] = {
        "type", "description", "properties", "required", "items", "enum", NULL,
    };
    const cJSON *properties = json_get(schema, "properties"), *member;

    if (!json_string(schema, "type", NULL) || json_is(schema, "type", "null"))
        return FALSE;
    cJSON_ArrayForEach (member, schema)
        if (!g_strv_contains(known, member->string) &&
            !(g_str_equal(member->string, "additionalProperties") && cJSON_IsFalse(member)))
            return FALSE;
    if (json_is(schema, "type", "array"))
        return schema_can_be_strict(json_get(schema, "items"));
    if (!json_is(schema, "type", "object"))
        return !properties && !json_get(schema, "items");
    cJSON_ArrayForEach (member, properties)
        if (!schema_can_be_strict(member))
            return FALSE;
    return cJSON_IsObject(properties);
}

guint schema_count_optional(const cJSON *schema)
{
    g_auto(GStrv) required = json_strv(schema, "required");
    const cJSON *properties = json_get(schema, "properties"), *member;
    const cJSON *items = json_get(schema, "items");
    guint count = items ? schema_count_optional(items) : 0;

    cJSON_ArrayForEach (member, properties)
        count += schema_count_optional(member) +
                 !g_strv_contains((const char *const *)required, member->string);
    return count;
}

guint schema_count_optional_in_arrays(const cJSON *schema)
{
    const cJSON *properties = json_get(schema, "properties"), *member;
    guint count = schema_count_optional(json_get(schema, "items"));

    cJSON_ArrayForEach (member, properties)
        count += schema_count_optional_in_arrays(member);
    return count;
}

static void allow_null(cJSON *schema)
{
    const char *types[] = { json_string(schema, "type", ""), "null" };

    json_set_take(schema, "type", cJSON_CreateStringArray(types, G_N_ELEMENTS(types)));
    if (cJSON_IsArray(json_get(schema, "enum")))
        cJSON_AddItemToArray(json_get(schema, "enum"), cJSON_CreateNull());
}

void schema_close(cJSON *schema, gboolean require_all)
{
    cJSON *properties = json_get(schema, "properties"), *member;

    if (json_get(schema, "items"))
        schema_close(json_get(schema, "items"), require_all);
    if (!properties)
        return;
    g_auto(GStrv) required = json_strv(schema, "required");
    g_autoptr(cJSON) all = cJSON_CreateArray();
    cJSON_ArrayForEach (member, properties) {
        schema_close(member, require_all);
        json_append_string(all, member->string);
        if (require_all && !g_strv_contains((const char *const *)required, member->string))
            allow_null(member);
    }
    if (require_all)
        json_set_take(schema, "required", g_steal_pointer(&all));
    json_set_bool(schema, "additionalProperties", FALSE);
}

gboolean schema_drop_nulls(const cJSON *schema, cJSON *value)
{
    g_auto(GStrv) required = json_strv(schema, "required");
    gboolean dropped = FALSE, is_object = cJSON_IsObject(value);

    for (cJSON *member = value->child, *next; member; member = next) {
        const cJSON *inner = is_object ? json_get(json_get(schema, "properties"), member->string)
                                       : json_get(schema, "items");
        next = member->next;
        dropped |= schema_drop_nulls(inner, member);
        if (inner && is_object && cJSON_IsNull(member) &&
            !g_strv_contains((const char *const *)required, member->string)) {
            cJSON_Delete(cJSON_DetachItemViaPointer(value, member));
            dropped = TRUE;
        }
    }
    return dropped;
}

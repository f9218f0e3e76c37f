#include "core/model/schema-repair.h"

#include "core/model/schema.h"

enum {
    MAX_MERGES = 256, /* References may go round in a circle. */
};

static const char *const combiners[] = { "allOf", "anyOf", "oneOf", NULL };

static gboolean holds(const cJSON *list, const char *word)
{
    const cJSON *item;

    cJSON_ArrayForEach (item, list)
        if (!g_strcmp0(cJSON_GetStringValue(item), word))
            return TRUE;
    return FALSE;
}

static void repair(cJSON *schema)
{
    /* The members whose value is a schema, and those whose value holds several. */
    static const char *const single[] = { "items", "additionalProperties", "not", NULL };
    static const char *const several[] = { "properties",  "patternProperties",
                                           "$defs",       "definitions",
                                           "prefixItems", "allOf",
                                           "anyOf",       "oneOf",
                                           NULL };
    cJSON *member, *inner;

    if (!cJSON_IsObject(schema))
        return;
    cJSON *items = json_get(schema, "items");
    if (cJSON_IsArray(items) && items->child) { /* The old way to write a tuple. */
        cJSON *any = cJSON_CreateObject();
        json_set_copy(any, "anyOf", items);
        json_set_take(schema, "items", any);
    } else if (!cJSON_IsObject(items) &&
               (json_is(schema, "type", "array") || holds(json_get(schema, "type"), "array"))) {
        json_set_take(schema, "items", cJSON_CreateObject());
    }
    if (!cJSON_IsArray(json_get(schema, "required")))
        cJSON_DeleteItemFromObjectCaseSensitive(schema, "required");
    cJSON_ArrayForEach (member, schema) {
        if (g_strv_contains(single, member->string))
            repair(member);
        else if (g_strv_contains(several, member->string))
            cJSON_ArrayForEach (inner, member)
                repair(inner);
    }
}

static const cJSON *find_reference(const cJSON *root, const char *reference)
{
    if (!g_str_has_prefix(reference, "#/"))
        return NULL;
    g_auto(GStrv) keys = g_strsplit(reference + 2, "/", -1);
    for (char **key = keys; *key; key++)
        root = json_get(root, *key);
    return root;
}

/* Where alternatives describe one property in different ways, either will do. */
static void add_property(cJSON *properties, const cJSON *property)
{
    const cJSON *known = json_get(properties, property->string);

    if (!known) {
        json_set_copy(properties, property->string, property);
    } else if (property->child && !cJSON_Compare(known, property, TRUE)) {
        cJSON *either = cJSON_CreateObject(), *list = cJSON_AddArrayToObject(either, "anyOf");
        cJSON_AddItemToArray(list, cJSON_Duplicate(known, TRUE));
        cJSON_AddItemToArray(list, cJSON_Duplicate(property, TRUE));
        json_set_take(properties, property->string, either);
    }
}

typedef struct {
    const cJSON *root;
    cJSON *properties, *required;
    guint merges;
} Merge;

/* `is_certain`: the part holds for every call, and is not one of several alternatives. */
static void merge_part(Merge *merge, const cJSON *part, gboolean is_certain)
{
    const cJSON *properties = json_get(part, "properties"), *required = json_get(part, "required"),
                *item;

    if (!part || ++merge->merges > MAX_MERGES)
        return;
    cJSON_ArrayForEach (item, properties)
        if (item->string)
            add_property(merge->properties, item);
    cJSON_ArrayForEach (item, required)
        if (is_certain && cJSON_IsString(item) && !holds(merge->required, item->valuestring))
            json_append_string(merge->required, item->valuestring);
    merge_part(merge, find_reference(merge->root, json_string(part, "$ref", "")), is_certain);
    for (const char *const *key = combiners; *key; key++) {
        const cJSON *list = json_get(part, *key);
        cJSON_ArrayForEach (item, list)
            merge_part(merge, item, is_certain && g_str_equal(*key, "allOf"));
    }
}

/* The top of a schema must be a plain object, so the properties of its parts are gathered there. */
static void flatten(cJSON *schema)
{
    static const char *const refused[] = { "allOf", "anyOf", "oneOf", "$ref",
                                           "not",   "enum",  "const", NULL };
    gboolean is_plain = cJSON_IsObject(json_get(schema, "properties"));

    for (const char *const *key = refused; *key; key++)
        is_plain &= !json_get(schema, *key);
    if (!json_is(schema, "type", "object"))
        json_set_string(schema, "type", "object");
    if (is_plain)
        return;
    Merge merge = { .root = schema,
                    .properties = cJSON_CreateObject(),
                    .required = cJSON_CreateArray() };
    merge_part(&merge, schema, TRUE);
    for (const char *const *key = refused; *key; key++)
        cJSON_DeleteItemFromObjectCaseSensitive(schema, *key);
    /* Said aloud, so that a strict mode does not take this for a tool with no arguments. */
    if (!merge.properties->child && !json_get(schema, "additionalProperties"))
        json_set_bool(schema, "additionalProperties", TRUE);
    json_set_take(schema, "properties", merge.properties);
    json_set_take(schema, "required", merge.required);
}

cJSON *schema_for_server(const char *text)
{
    cJSON *schema = schema_parse(text);

    flatten(schema);
    repair(schema);
    return schema;
}

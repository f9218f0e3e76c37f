#include "tools/mcp/headers.h"

#define MARK "x-mcp-header"
#define TOKEN_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "!#$%&'*+-.^_`|~"

static gboolean is_plain(const char *value)
{
    for (const char *at = value; *at; at++)
        if (!g_ascii_isgraph(*at) && (*at != ' ' || at == value || !at[1]))
            return FALSE;
    return !g_str_has_prefix(value, "=?base64?") || !g_str_has_suffix(value, "?=");
}

void mcp_headers_add(GStrvBuilder *headers, const char *name, const char *value)
{
    g_autofree char *encoded = g_base64_encode((const guchar *)value, strlen(value));
    /* libcurl sends "NAME;" as a header with an empty value. */
    g_autofree char *header = !*value ? g_strconcat(name, ";", NULL)
                              : is_plain(value)
                                  ? g_strconcat(name, ": ", value, NULL)
                                  : g_strdup_printf("%s: =?base64?%s?=", name, encoded);

    g_strv_builder_add(headers, header);
}

void mcp_headers_add_arguments(GStrvBuilder *headers, const cJSON *schema, const cJSON *arguments)
{
    const cJSON *properties = json_get(schema, "properties"), *property;

    cJSON_ArrayForEach (property, properties) {
        const cJSON *value = property->string ? json_get(arguments, property->string) : NULL;
        const char *mark = json_string(property, MARK, NULL);

        if (cJSON_IsObject(value))
            mcp_headers_add_arguments(headers, property, value);
        if (!mark || !value ||
            !(cJSON_IsString(value) || cJSON_IsNumber(value) || cJSON_IsBool(value)))
            continue;
        g_autofree char *name = g_strconcat("Mcp-Param-", mark, NULL);
        g_autofree char *text = cJSON_IsString(value) ? g_strdup(value->valuestring)
                                : cJSON_IsBool(value)
                                    ? json_print(value)
                                    : g_strdup_printf("%.17g", value->valuedouble);
        mcp_headers_add(headers, name, text);
    }
}

static gboolean mark_is_valid(const cJSON *property, GHashTable *taken)
{
    const char *name = json_string(property, MARK, "");

    return *name && !name[strspn(name, TOKEN_CHARACTERS)] &&
           g_hash_table_add(taken, g_ascii_strdown(name, -1)) &&
           (json_is(property, "type", "string") || json_is(property, "type", "integer") ||
            json_is(property, "type", "boolean"));
}

/* `reachable`: the way from the root to `schema` leads through "properties" alone. */
static gboolean marks_are_valid(const cJSON *schema, gboolean reachable, GHashTable *taken)
{
    static const char *const values[] = { "default", "const", "enum", "examples", NULL };
    const cJSON *child, *property;

    if (json_get(schema, MARK) && !(reachable && mark_is_valid(schema, taken)))
        return FALSE;
    cJSON_ArrayForEach (child, schema) {
        if (g_strcmp0(child->string, "properties") == 0) {
            cJSON_ArrayForEach (property, child)
                if (!marks_are_valid(property, reachable, taken))
                    return FALSE;
        } else if (!(child->string && g_strv_contains(values, child->string)) &&
                   !marks_are_valid(child, FALSE, taken)) {
            return FALSE;
        }
    }
    return TRUE;
}

gboolean mcp_headers_marks_are_valid(const cJSON *schema)
{
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    return marks_are_valid(schema, TRUE, taken);
}

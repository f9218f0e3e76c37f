#include "tools/mcp/form.h"

#include <math.h>

#include "core/base/error.h"
#include "core/base/text.h"

enum {
    LABEL_CHARACTERS = 300,
};

/* An option is a string, or an object with "const" and "title". */
static const cJSON *options_of(const cJSON *field)
{
    static const char *const keys[] = { "enum", "oneOf", "anyOf" };
    const cJSON *holder = json_is(field, "type", "array") ? json_get(field, "items") : field;

    for (gsize i = 0; i < G_N_ELEMENTS(keys); i++)
        if (cJSON_IsArray(json_get(holder, keys[i])))
            return json_get(holder, keys[i]);
    return NULL;
}

static const char *option_value(const cJSON *option)
{
    return cJSON_IsString(option) ? option->valuestring : json_string(option, "const", "");
}

/* Revision 2025-06-18 has the titles in a list of their own, "enumNames". */
static const char *option_title(const cJSON *field, const cJSON *option)
{
    const cJSON *options = options_of(field), *each;
    int index = 0;

    cJSON_ArrayForEach (each, options) {
        if (each == option)
            break;
        index++;
    }
    const char *name =
        cJSON_GetStringValue(cJSON_GetArrayItem(json_get(field, "enumNames"), index));
    return name ? name : json_string(option, "title", option_value(option));
}

/* A value as a person would type it. */
static char *spell(const cJSON *field, const cJSON *value)
{
    const cJSON *options = options_of(field), *option;

    if (!cJSON_IsString(value))
        return json_print(value);
    cJSON_ArrayForEach (option, options)
        if (g_str_equal(value->valuestring, option_value(option)))
            return g_strdup(option_title(field, option));
    return g_strdup(value->valuestring);
}

char *mcp_field_default(const cJSON *field)
{
    const cJSON *usual = json_get(field, "default"), *item;
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);

    if (cJSON_IsArray(usual)) {
        cJSON_ArrayForEach (item, usual)
            g_ptr_array_add(words, spell(field, item));
    } else if (usual && !cJSON_IsNull(usual)) {
        g_ptr_array_add(words, spell(field, usual));
    }
    g_ptr_array_add(words, NULL);
    g_autofree char *text = g_strjoinv(", ", (char **)words->pdata);
    return *text ? g_steal_pointer(&text) : NULL;
}

char *mcp_field_describe(const cJSON *field)
{
    g_autofree char *whole = g_strconcat(json_string(field, "title", field->string),
                                         json_get(field, "description") ? ": " : "",
                                         json_string(field, "description", ""), NULL);
    g_autofree char *label = text_headline(whole, LABEL_CHARACTERS);
    g_autofree char *usual = mcp_field_default(field);

    return g_strconcat(label, json_is(field, "type", "array") ? " (several, with commas)" : "",
                       usual ? "\nThe default is " : NULL, usual, ".", NULL);
}

GPtrArray *mcp_field_choices(const cJSON *field)
{
    GPtrArray *choices = g_ptr_array_new_with_free_func(g_free);
    const cJSON *options = options_of(field), *option;
    char *usual = mcp_field_default(field);
    guint index;

    if (json_is(field, "type", "boolean")) {
        g_ptr_array_add(choices, g_strdup("true"));
        g_ptr_array_add(choices, g_strdup("false"));
    }
    cJSON_ArrayForEach (option, options)
        g_ptr_array_add(choices, g_strdup(option_title(field, option)));
    if (usual && g_ptr_array_find_with_equal_func(choices, usual, g_str_equal, &index))
        g_ptr_array_remove_index(choices, index);
    if (usual)
        g_ptr_array_insert(choices, 0, usual);
    return choices;
}

gboolean mcp_field_is_free(const cJSON *field)
{
    return !options_of(field) && !json_is(field, "type", "boolean");
}

static gboolean is_within(const cJSON *field, double value, const char *least, const char *most,
                          const char *what, GError **error)
{
    if (value < json_number(field, least, -INFINITY))
        return error_set(error, BELAY_ERROR_ARGUMENT, "%s must be at least %g.", what,
                         json_number(field, least, 0));
    return value <= json_number(field, most, INFINITY) ||
           error_set(error, BELAY_ERROR_ARGUMENT, "%s must be at most %g.", what,
                     json_number(field, most, 0));
}

static cJSON *read_option(const cJSON *field, const char *typed, GError **error)
{
    const cJSON *options = options_of(field), *option, *like = NULL;

    cJSON_ArrayForEach (option, options) {
        if (g_str_equal(typed, option_title(field, option)))
            return cJSON_CreateString(option_value(option));
        if (!g_ascii_strcasecmp(typed, option_title(field, option)) ||
            g_str_equal(typed, option_value(option)))
            like = option;
    }
    if (!like)
        error_set(error, BELAY_ERROR_ARGUMENT, "\"%s\" is not one of the choices.", typed);
    return like ? cJSON_CreateString(option_value(like)) : NULL;
}

static cJSON *read_list(const cJSON *field, const char *typed, GError **error)
{
    g_autoptr(cJSON) list = cJSON_CreateArray();
    g_auto(GStrv) parts = g_strsplit(typed, ",", -1);

    for (char **part = parts; *part; part++)
        if (!cJSON_AddItemToArray(list, read_option(field, g_strstrip(*part), error)))
            return NULL;
    return is_within(field, cJSON_GetArraySize(list), "minItems", "maxItems", "Their number", error)
               ? g_steal_pointer(&list)
               : NULL;
}

static cJSON *read_number(const cJSON *field, const char *typed, GError **error)
{
    gboolean whole = json_is(field, "type", "integer");
    char *end = NULL;
    double value = whole ? (double)g_ascii_strtoll(typed, &end, 10) : g_ascii_strtod(typed, &end);

    if (end == typed || !text_is_blank(end) || !isfinite(value)) {
        error_set(error, BELAY_ERROR_ARGUMENT, "It must be a %snumber.", whole ? "whole " : "");
        return NULL;
    }
    return is_within(field, value, "minimum", "maximum", "It", error) ? cJSON_CreateNumber(value)
                                                                      : NULL;
}

static cJSON *read_switch(const char *typed, GError **error)
{
    if (g_regex_match_simple("^(y|yes|true|n|no|false)$", typed, G_REGEX_CASELESS, 0))
        return cJSON_CreateBool(strchr("yYtT", *typed) != NULL);
    error_set(error, BELAY_ERROR_ARGUMENT, "It must be true or false.");
    return NULL;
}

static cJSON *read_text(const cJSON *field, const char *typed, GError **error)
{
    static const struct {
        const char *name, *pattern, *example;
    } formats[] = {
        { "email", "^[^@\\s]+@[^@\\s]+$", "jo@example.org" },
        { "uri", "^[a-zA-Z][a-zA-Z0-9+.-]*:\\S+$", "https://example.org" },
        { "date", "^\\d{4}-\\d\\d-\\d\\d$", "2026-01-31" },
        { "date-time", "^\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:[\\d.]+(Z|[+-]\\d\\d:\\d\\d)$",
          "2026-01-31T09:30:00Z" },
    };

    if (!*typed) {
        error_set(error, BELAY_ERROR_ARGUMENT, "It needs an answer.");
        return NULL;
    }
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++)
        if (json_is(field, "format", formats[i].name) &&
            !g_regex_match_simple(formats[i].pattern, typed, 0, 0)) {
            error_set(error, BELAY_ERROR_ARGUMENT, "It must look like %s.", formats[i].example);
            return NULL;
        }
    return is_within(field, (double)g_utf8_strlen(typed, -1), "minLength", "maxLength",
                     "Its length", error)
               ? cJSON_CreateString(typed)
               : NULL;
}

cJSON *mcp_field_read(const cJSON *field, const char *typed, GError **error)
{
    if (json_is(field, "type", "array"))
        return read_list(field, typed, error);
    if (json_is(field, "type", "boolean"))
        return read_switch(typed, error);
    if (json_is(field, "type", "integer") || json_is(field, "type", "number"))
        return read_number(field, typed, error);
    return options_of(field) ? read_option(field, typed, error) : read_text(field, typed, error);
}

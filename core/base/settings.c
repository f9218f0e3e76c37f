#include "core/base/settings.h"

#include <math.h>

#include "core/base/error.h"
#include "core/base/settings-file.h"
#include "core/base/text.h"

typedef struct {
    char *group, *key, *value, *source;
    GPtrArray *lines; /* Ends with NULL. `value` is the last of them. */
    Origin origin;
} Setting;

struct Settings {
    GPtrArray *entries; /* In the order first set. */
};

static const char on_words[] = "true|yes|on|1", off_words[] = "false|no|off|0";

static void setting_free(gpointer data)
{
    Setting *setting = data;

    g_free(setting->group);
    g_free(setting->key);
    g_free(setting->value);
    g_free(setting->source);
    g_ptr_array_unref(setting->lines);
    g_free(setting);
}

Settings *settings_new(void)
{
    Settings *settings = g_new(Settings, 1);

    settings->entries = g_ptr_array_new_with_free_func(setting_free);
    return settings;
}

Settings *settings_copy(const Settings *settings)
{
    Settings *copy = settings_new();

    for (guint i = 0; i < settings->entries->len; i++) {
        const Setting *setting = settings->entries->pdata[i];
        Setting *twin = g_new(Setting, 1);

        *twin = (Setting){ g_strdup(setting->group),        g_strdup(setting->key),
                           g_strdup(setting->value),        g_strdup(setting->source),
                           g_ptr_array_ref(setting->lines), setting->origin };
        g_ptr_array_add(copy->entries, twin);
    }
    return copy;
}

static Setting *find(const Settings *settings, const char *group, const char *key)
{
    for (guint i = 0; i < settings->entries->len; i++) {
        Setting *setting = settings->entries->pdata[i];
        if (!g_ascii_strcasecmp(setting->group, group) && !g_ascii_strcasecmp(setting->key, key))
            return setting;
    }
    return NULL;
}

static void add_line(Setting *setting, const char *value)
{
    g_ptr_array_add(setting->lines, g_strdup(value));
    text_assign(&setting->value, value);
}

/* A row for each line, so that a key that was given several times has several rows. */
cJSON *settings_to_json(const Settings *settings)
{
    cJSON *json = cJSON_CreateArray();

    for (guint i = 0; i < settings->entries->len; i++) {
        const Setting *setting = settings->entries->pdata[i];

        for (guint n = 0; n < setting->lines->len; n++) {
            cJSON *row = json_append_object(json);

            /* A path keeps its bytes even where they are no UTF-8. */
            cJSON_AddStringToObject(row, "value", setting->lines->pdata[n]);
            json_set_string(row, "group", setting->group);
            json_set_string(row, "key", setting->key);
            json_set_string(row, "source", setting->source);
            json_set_number(row, "origin", setting->origin);
        }
    }
    return json;
}

Settings *settings_from_json(const cJSON *json)
{
    Settings *settings = settings_new();
    const cJSON *row;

    cJSON_ArrayForEach (row, json) {
        const char *group = json_string(row, "group", ""), *key = json_string(row, "key", "");
        Setting *earlier = find(settings, group, key);

        if (earlier)
            add_line(earlier, json_string(row, "value", ""));
        else
            settings_set(settings, group, key, json_string(row, "value", ""),
                         (Origin)json_int(row, "origin", 0), json_string(row, "source", ""));
    }
    return settings;
}

void settings_free(Settings *settings)
{
    g_ptr_array_unref(settings->entries);
    g_free(settings);
}

void settings_set(Settings *settings, const char *group, const char *key, const char *value,
                  Origin origin, const char *source)
{
    Setting *setting = find(settings, group, key);
    char *new_value = g_strstrip(g_strdup(value));

    if (!setting) {
        setting = g_new0(Setting, 1);
        setting->group = g_strstrip(g_strdup(group));
        setting->key = g_strdup(key);
        g_ptr_array_add(settings->entries, setting);
    }
    g_free(setting->value);
    g_free(setting->source);
    setting->value = new_value;
    setting->source = g_strdup(source);
    setting->origin = origin;
    /* The old array is replaced, never emptied, since a copy of the settings may share it. */
    g_clear_pointer(&setting->lines, g_ptr_array_unref);
    setting->lines = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    g_ptr_array_add(setting->lines, g_strdup(new_value));
}

gboolean settings_load(Settings *settings, const char *path, Origin origin, GError **error)
{
    g_autoptr(GArray) lines = settings_file_read(path, error);
    g_autoptr(GHashTable) given = g_hash_table_new(NULL, NULL); /* The Settings that it has set. */

    for (guint i = 0; lines && i < lines->len; i++) {
        const SettingsLine *line = &g_array_index(lines, SettingsLine, i);

        if (!line->key)
            continue;
        Setting *setting = find(settings, line->group, line->key);
        if (setting && g_hash_table_contains(given, setting)) {
            add_line(setting, line->value);
            continue;
        }
        g_autofree char *source = g_strdup_printf("%s: [%s] %s", path, line->group, line->key);
        settings_set(settings, line->group, line->key, line->value, origin, source);
        g_hash_table_add(given, find(settings, line->group, line->key));
    }
    return lines != NULL;
}

gboolean settings_save(const char *path, const char *group, const char *key, const char *value,
                       GError **error)
{
    return settings_file_write(path, group, key, value, error);
}

static gboolean is_one_of(const char *value, const char *choices)
{
    g_auto(GStrv) words = g_strsplit(choices, "|", -1);

    for (char **word = words; *word; word++)
        if (!g_ascii_strcasecmp(*word, value))
            return TRUE;
    return FALSE;
}

static gboolean parse_number(const char *text, double *number, char **rest)
{
    *number = g_ascii_strtod(text, rest);
    return *rest != text && isfinite(*number) && *number >= 0;
}

gboolean settings_parse_count(const char *text, gint64 *count)
{
    double number;
    char *unit;

    if (!parse_number(text, &number, &unit) || (*unit && !is_one_of(unit, "k|m")))
        return FALSE;
    if (*unit)
        number = round(number * (is_one_of(unit, "k") ? 1e3 : 1e6));
    else if (strchr(text, '.'))
        return FALSE; /* 32.000 could mean either. */
    if (number > 1e15)
        return FALSE;
    *count = (gint64)number;
    return TRUE;
}

/* What the value should have been, or NULL when it is fine. */
static const char *expectation(const SettingSpec *spec, const char *value)
{
    gint64 count;
    double number;
    char *rest;

    switch (spec->type) {
    case SETTING_TEXT:
    case SETTING_LIST:
        return NULL;
    case SETTING_COUNT:
        return settings_parse_count(value, &count) ? NULL : "a whole number, such as 200 or 32k";
    case SETTING_NUMBER:
        return parse_number(value, &number, &rest) && !*rest ? NULL : "a number, such as 0.50";
    case SETTING_SWITCH:
        return is_one_of(value, on_words) || is_one_of(value, off_words) ? NULL : "true or false";
    case SETTING_CHOICE:
        return is_one_of(value, spec->choices) ? NULL : spec->choices;
    }
    g_assert_not_reached();
}

static const SettingSpec *find_spec(const SettingSpec *const *specs, const Setting *setting)
{
    g_autofree char *group = g_ascii_strdown(setting->group, -1);
    g_autofree char *key = g_ascii_strdown(setting->key, -1);

    for (; *specs; specs++)
        for (const SettingSpec *spec = *specs; spec->group; spec++)
            if (g_pattern_match_simple(spec->group, group) &&
                g_pattern_match_simple(spec->key, key))
                return spec;
    return NULL;
}

/* What other formats would strip from a value, and a key file keeps; or NULL. */
static const char *likely_slip(const Setting *setting)
{
    const char *value = setting->value, *end = value + strlen(value);

    if (setting->origin == ORIGIN_OPTION)
        return NULL;
    if (strstr(value, " # "))
        return "The comment is taken as part of the value: give it a line of its own.";
    if ((*value == '"' || *value == '\'') && strchr(value + 1, *value) == end - 1 &&
        !strpbrk(value, " *"))
        return "The quotes are taken as part of the value: leave them out.";
    return NULL;
}

gboolean settings_validate(const Settings *settings, const SettingSpec *const *specs,
                           GPtrArray *warnings, GError **error)
{
    for (guint i = 0; i < settings->entries->len; i++) {
        const Setting *setting = settings->entries->pdata[i];
        const SettingSpec *spec = find_spec(specs, setting);
        const char *expected = spec && *setting->value ? expectation(spec, setting->value) : NULL;

        if (!spec)
            g_ptr_array_add(warnings, g_strdup_printf("%s is not a setting.", setting->source));
        else if (spec->type != SETTING_LIST && setting->lines->len > 1)
            g_ptr_array_add(warnings, g_strdup_printf("%s is given %u times. The last one counts.",
                                                      setting->source, setting->lines->len));
        else if (likely_slip(setting))
            g_ptr_array_add(warnings,
                            g_strdup_printf("%s: %s", setting->source, likely_slip(setting)));
        if (expected)
            return error_set(error, BELAY_ERROR_USAGE, "%s takes %s, not \"%s\".", setting->source,
                             expected, setting->value);
    }
    return TRUE;
}

const char *settings_text(const Settings *settings, const char *group, const char *key,
                          const char *fallback)
{
    const Setting *setting = find(settings, group, key);

    return setting && *setting->value ? setting->value : fallback;
}

gint64 settings_count(const Settings *settings, const char *group, const char *key, gint64 fallback)
{
    gint64 count;

    return settings_parse_count(settings_text(settings, group, key, ""), &count) ? count : fallback;
}

double settings_number(const Settings *settings, const char *group, const char *key,
                       double fallback)
{
    double number;
    char *rest;

    return parse_number(settings_text(settings, group, key, ""), &number, &rest) ? number
                                                                                 : fallback;
}

gboolean settings_switch(const Settings *settings, const char *group, const char *key,
                         gboolean fallback)
{
    const char *value = settings_text(settings, group, key, NULL);

    return value ? is_one_of(value, on_words) : fallback;
}

gboolean settings_is(const Settings *settings, const char *group, const char *key,
                     const char *choice)
{
    return !g_ascii_strcasecmp(settings_text(settings, group, key, ""), choice);
}

Origin settings_origin(const Settings *settings, const char *group, const char *key)
{
    const Setting *setting = find(settings, group, key);

    return setting ? setting->origin : ORIGIN_NONE;
}

const char *const *settings_lines(const Settings *settings, const char *group, const char *key)
{
    static const char *const none[] = { NULL };
    const Setting *setting = find(settings, group, key);

    return setting ? (const char *const *)setting->lines->pdata : none;
}

/* Whether any of its lines has a value. */
static gboolean is_given(const Setting *setting)
{
    for (guint i = 0; setting && i < setting->lines->len; i++)
        if (*(const char *)setting->lines->pdata[i])
            return TRUE;
    return FALSE;
}

char **settings_list(const Settings *settings, const char *group, const char *key,
                     const char *fallback)
{
    g_autoptr(GStrvBuilder) list = g_strv_builder_new();
    const Setting *setting = find(settings, group, key);
    g_autofree char *all = is_given(setting) ? text_join(setting->lines, ";") : g_strdup(fallback);
    g_auto(GStrv) items = g_strsplit(all ? all : "", ";", -1);

    for (char **item = items; *item; item++)
        if (*g_strstrip(*item))
            g_strv_builder_add(list, *item);
    return g_strv_builder_end(list);
}

char **settings_keys(const Settings *settings, const char *group)
{
    g_autoptr(GStrvBuilder) keys = g_strv_builder_new();

    for (guint i = 0; i < settings->entries->len; i++) {
        const Setting *setting = settings->entries->pdata[i];
        if (is_given(setting) && !g_ascii_strcasecmp(setting->group, group))
            g_strv_builder_add(keys, setting->key);
    }
    return g_strv_builder_end(keys);
}

static gboolean is_same_name(gconstpointer a, gconstpointer b)
{
    return !g_ascii_strcasecmp(a, b);
}

char **settings_names(const Settings *settings, const char *kind)
{
    GPtrArray *names = g_ptr_array_new();
    g_autofree char *prefix = g_strconcat(kind, " ", NULL);

    for (guint i = 0; i < settings->entries->len; i++) {
        const char *group = ((const Setting *)settings->entries->pdata[i])->group;
        if (!g_ascii_strncasecmp(group, prefix, strlen(prefix)) &&
            !g_ptr_array_find_with_equal_func(names, group + strlen(prefix), is_same_name, NULL))
            g_ptr_array_add(names, g_strdup(group + strlen(prefix)));
    }
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(names, FALSE);
}

#include "core/base/settings.h"

#include <math.h>

#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/base/text.h"

typedef struct {
    char *group, *key, *value, *source;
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
        settings_set(copy, setting->group, setting->key, setting->value, setting->origin,
                     setting->source);
    }
    return copy;
}

cJSON *settings_to_json(const Settings *settings)
{
    cJSON *json = cJSON_CreateArray();

    for (guint i = 0; i < settings->entries->len; i++) {
        const Setting *entry = settings->entries->pdata[i];
        cJSON *row = json_append_object(json);

        /* A path keeps its bytes even where they are no UTF-8. */
        cJSON_AddStringToObject(row, "value", entry->value);
        json_set_string(row, "group", entry->group);
        json_set_string(row, "key", entry->key);
        json_set_string(row, "source", entry->source);
        json_set_number(row, "origin", entry->origin);
    }
    return json;
}

Settings *settings_from_json(const cJSON *json)
{
    Settings *settings = settings_new();
    const cJSON *row;

    cJSON_ArrayForEach (row, json)
        settings_set(settings, json_string(row, "group", ""), json_string(row, "key", ""),
                     json_string(row, "value", ""), (Origin)json_int(row, "origin", 0),
                     json_string(row, "source", ""));
    return settings;
}

void settings_free(Settings *settings)
{
    g_ptr_array_unref(settings->entries);
    g_free(settings);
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
}

static GKeyFile *read_key_file(const char *path, GError **error)
{
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_autoptr(GError) cause = NULL;

    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&file);
    g_autofree char *text = text_load(path, error);
    if (!text)
        return NULL;
    g_autoptr(GString) plain = g_string_new(text);
    g_string_replace(plain, "\r\n", "\n", 0);
    g_string_replace(plain, "\r", "\n", 0);
    g_string_replace(plain, "\u00a0", " ", 0); /* As copied from a web page. */
    if (!g_key_file_load_from_data(file, plain->str, plain->len, G_KEY_FILE_KEEP_COMMENTS,
                                   &cause)) {
        error_set(error, BELAY_ERROR_USAGE, "%s: %s. Write [group] and key = value lines.", path,
                  cause->message);
        return NULL;
    }
    return g_steal_pointer(&file);
}

gboolean settings_load(Settings *settings, const char *path, Origin origin, GError **error)
{
    g_autoptr(GKeyFile) file = read_key_file(path, error);
    if (!file)
        return FALSE;
    g_auto(GStrv) groups = g_key_file_get_groups(file, NULL);

    for (char **group = groups; *group; group++) {
        g_auto(GStrv) keys = g_key_file_get_keys(file, *group, NULL, NULL);
        for (char **key = keys; *key; key++) {
            g_autofree char *value = g_key_file_get_value(file, *group, *key, NULL);
            g_autofree char *source = g_strdup_printf("%s: [%s] %s", path, *group, *key);
            settings_set(settings, *group, *key, value, origin, source);
        }
    }
    return TRUE;
}

/* The last of `names` that spells `name`, so that saving overrides what loading would read. */
static const char *as_spelled(char **names, const char *name)
{
    const char *found = name;

    for (; names && *names; names++)
        if (!g_ascii_strcasecmp(*names, name))
            found = *names;
    return found;
}

gboolean settings_save(const char *path, const char *group, const char *key, const char *value,
                       GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(GKeyFile) file = read_key_file(path, error);

    if (!file || !paths_make_folder(folder, error))
        return FALSE;
    if (strpbrk(value, "\r\n"))
        return error_set(error, BELAY_ERROR_USAGE, "A setting takes one line.");
    g_auto(GStrv) groups = g_key_file_get_groups(file, NULL);
    g_auto(GStrv) keys = g_key_file_get_keys(file, as_spelled(groups, group), NULL, NULL);
    g_key_file_set_value(file, as_spelled(groups, group), as_spelled(keys, key), value);

    /* A file that is a link, as from a dotfiles repository, stays one. */
    char target[PATH_MAX];
    g_autofree char *text = g_key_file_to_data(file, NULL, NULL);
    return g_file_set_contents_full(realpath(path, target) ? target : path, text, -1,
                                    G_FILE_SET_CONTENTS_CONSISTENT, 0600, error);
}

static gboolean is_one_of(const char *value, const char *choices)
{
    g_auto(GStrv) words = g_strsplit(choices, "|", -1);

    return as_spelled(words, value) != value;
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

char **settings_list(const Settings *settings, const char *group, const char *key,
                     const char *fallback)
{
    g_autoptr(GStrvBuilder) list = g_strv_builder_new();
    g_auto(GStrv) items =
        g_strsplit(settings_text(settings, group, key, fallback ? fallback : ""), ";", -1);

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
        if (*setting->value && !g_ascii_strcasecmp(setting->group, group))
            g_strv_builder_add(keys, setting->key);
    }
    return g_strv_builder_end(keys);
}

char **settings_names(const Settings *settings, const char *kind)
{
    GPtrArray *names = g_ptr_array_new();
    g_autofree char *prefix = g_strconcat(kind, " ", NULL);

    for (guint i = 0; i < settings->entries->len; i++) {
        const char *group = ((const Setting *)settings->entries->pdata[i])->group;
        if (!g_ascii_strncasecmp(group, prefix, strlen(prefix)) &&
            !g_ptr_array_find_with_equal_func(names, group + strlen(prefix), g_str_equal, NULL))
            g_ptr_array_add(names, g_strdup(group + strlen(prefix)));
    }
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(names, FALSE);
}

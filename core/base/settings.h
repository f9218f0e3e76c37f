/* Settings: key files, the environment and options, laid over each other. Names of groups and
 * keys ignore letter case; values are taken as typed, with no escapes. Safe to read from several
 * threads while none writes. */
#pragma once
#include "core/base/json.h"

typedef enum {
    ORIGIN_NONE,
    ORIGIN_USER,
    ORIGIN_PROJECT,
    ORIGIN_ENVIRONMENT,
    ORIGIN_OPTION,
} Origin;

typedef enum {
    SETTING_TEXT,
    SETTING_LIST,   /* Separated by semicolons. */
    SETTING_COUNT,  /* A whole number, 0 or more; k and m multiply by 1000 and 1000000. */
    SETTING_NUMBER, /* A decimal, 0 or more. */
    SETTING_SWITCH, /* true, yes, on; false, no, off. */
    SETTING_CHOICE, /* One of `choices`. */
} SettingType;

/* A module lists what it reads in an array that ends with a zeroed row. */
typedef struct {
    const char *group; /* "provider *" stands for every [provider NAME]. */
    const char *key;   /* "*" stands for any key. */
    SettingType type;
    const char *choices; /* "overlay|copy" */
} SettingSpec;

typedef struct Settings Settings;

Settings *settings_new(void);
Settings *settings_copy(const Settings *settings);
void settings_free(Settings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Settings, settings_free)

/* Every value with its origin, for another process. */
cJSON *settings_to_json(const Settings *settings);
Settings *settings_from_json(const cJSON *json);

/* Lays a file over what is there. A missing file is no error. The lines of a list that is given
 * several times in one file add up; of any other key the last counts, with a warning. */
gboolean settings_load(Settings *settings, const char *path, Origin origin, GError **error);
/* `source` names the option or variable, for error messages. */
void settings_set(Settings *settings, const char *group, const char *key, const char *value,
                  Origin origin, const char *source);
/* A wrong value is an error; a key in none of `specs` (NULL-terminated) adds a warning. */
gboolean settings_validate(const Settings *settings, const SettingSpec *const *specs,
                           GPtrArray *warnings, GError **error);
/* Writes one key into a key file, keeping the rest and its comments. */
gboolean settings_save(const char *path, const char *group, const char *key, const char *value,
                       GError **error);

/* An empty value counts as unset. */
const char *settings_text(const Settings *settings, const char *group, const char *key,
                          const char *fallback);
gint64 settings_count(const Settings *settings, const char *group, const char *key,
                      gint64 fallback);
double settings_number(const Settings *settings, const char *group, const char *key,
                       double fallback);
gboolean settings_switch(const Settings *settings, const char *group, const char *key,
                         gboolean fallback);
gboolean settings_is(const Settings *settings, const char *group, const char *key,
                     const char *choice);
Origin settings_origin(const Settings *settings, const char *group, const char *key);

/* The value of each line that gives the key, in the file that gave it last. Borrowed; never NULL.
 */
const char *const *settings_lines(const Settings *settings, const char *group, const char *key);

/* Never NULL; g_strfreev() them. */
char **settings_list(const Settings *settings, const char *group, const char *key,
                     const char *fallback);
char **settings_keys(const Settings *settings, const char *group);
char **settings_names(const Settings *settings, const char *kind); /* Of all [KIND NAME]. */

gboolean settings_parse_count(const char *text, gint64 *count);

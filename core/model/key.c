#include "core/model/key.h"

#include <sys/stat.h>
#include <unistd.h>

#include "core/base/child.h"
#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/base/text.h"

enum {
    MAX_KEY_BYTES = 16384,
    COMMAND_TIMEOUT_MS = 120000, /* A password manager may ask first. */
};

static char *saved_path(const char *provider)
{
    g_autofree char *name = g_strdelimit(g_ascii_strdown(provider, -1), "/", '_');
    g_autofree char *folder = paths_config("keys");

    return g_build_filename(folder, name, NULL);
}

static char *expand_path(const char *path)
{
    g_autofree char *whole = paths_expand_home(path);

    return g_path_is_absolute(whole) ? g_strdup(whole) : paths_config(whole);
}

static const char *own_setting(const Settings *settings, const char *group, const char *key)
{
    return settings_origin(settings, group, key) == ORIGIN_PROJECT
               ? NULL
               : settings_text(settings, group, key, NULL);
}

static gboolean is_set(const char *variable)
{
    return variable && !text_is_blank(g_getenv(variable));
}

gboolean key_find(KeySource *source, const Settings *settings, const char *provider,
                  const Preset *preset)
{
    g_autofree char *group = g_strconcat("provider ", provider, NULL);
    g_autofree char *saved = saved_path(provider);
    const char *value;

    if ((value = own_setting(settings, group, "key_command")))
        source->command = g_strdup(value);
    else if ((value = own_setting(settings, group, "key_file")))
        source->file = expand_path(value);
    else if ((value = own_setting(settings, group, "key_env")))
        source->variable = g_strdup(value);
    else if (preset && is_set(preset->key_variable))
        source->variable = g_strdup(preset->key_variable);
    else if (preset && is_set(preset->other_key_variable))
        source->variable = g_strdup(preset->other_key_variable);
    else if (preset && is_set(preset->token_variable))
        source->variable = g_strdup(preset->token_variable);
    else if (g_file_test(saved, G_FILE_TEST_EXISTS))
        source->file = g_steal_pointer(&saved);
    return source->command || source->file || source->variable;
}

void key_source_clear(KeySource *source)
{
    g_clear_pointer(&source->command, g_free);
    g_clear_pointer(&source->file, g_free);
    g_clear_pointer(&source->variable, g_free);
}

gboolean key_is_present(const Settings *settings, const Preset *preset)
{
    g_auto(KeySource) source = { 0 };

    return key_find(&source, settings, preset->name, preset) &&
           (!source.variable || is_set(source.variable));
}

/* The key goes into a header, so it must be one word. */
static char *clean_key(const char *text, const char *place, GError **error)
{
    g_autofree char *key = g_strstrip(g_strdup(text ? text : ""));
    const char *end = key;

    while (g_ascii_isgraph(*end))
        end++;
    if (!*key)
        error_set(error, BELAY_ERROR_USAGE, "%s holds no key.", place);
    else if (*end || end - key > MAX_KEY_BYTES)
        error_set(error, BELAY_ERROR_USAGE,
                  "%s holds more than a key. Keep only the key itself, on one line.", place);
    else
        return g_steal_pointer(&key);
    return NULL;
}

static char *read_file(const char *path, GError **error)
{
    struct stat status;

    if (stat(path, &status) != 0) {
        error_set_errno(error, BELAY_ERROR_USAGE, "Cannot read the key file %s", path);
        return NULL;
    }
    if (status.st_mode & (S_IRWXG | S_IRWXO)) {
        error_set(error, BELAY_ERROR_USAGE, "Others can read your key. Run: chmod 600 %s", path);
        return NULL;
    }
    g_autofree char *text = text_load(path, error);
    return text ? clean_key(text, path, error) : NULL;
}

static char *run_command(const char *command, Cancel *cancel, GError **error)
{
    /* Without a terminal, a prompt fails at once instead of fighting the screen for it. */
    ChildSpec spec = { .argv = CHILD_ARGV("/bin/sh", "-c", command),
                       .folder = g_get_home_dir(),
                       .err = CHILD_NULL,
                       .group = CHILD_NEW_SESSION };
    ChildRun run = { .timeout_ms = COMMAND_TIMEOUT_MS,
                     .max_output_bytes = MAX_KEY_BYTES,
                     .cancel = cancel };
    g_autoptr(ChildResult) result = child_run(&spec, &run, error);

    if (!result)
        return NULL;
    if (result->code != 0) {
        error_set(error, BELAY_ERROR_USAGE,
                  "The key_command in your settings failed. Run it in a shell to see why; it "
                  "gets no terminal, so unlock the store first.");
        return NULL;
    }
    /* Password managers print the secret first, and notes after it. */
    g_string_truncate(result->out, strcspn(result->out->str, "\n"));
    return clean_key(result->out->str, "The output of key_command", error);
}

char *key_read(const KeySource *source, Cancel *cancel, GError **error)
{
    if (source->command)
        return run_command(source->command, cancel, error);
    if (source->file)
        return read_file(source->file, error);
    if (!source->variable)
        return g_strdup("");
    /* A key typed where its variable's name belongs must not be repeated. */
    gboolean is_name = !source->variable[strspn(source->variable, G_CSET_A_2_Z G_CSET_DIGITS "_")];
    return clean_key(g_getenv(source->variable),
                     is_name ? source->variable : "The variable that key_env names", error);
}

gboolean key_save(const char *provider, const char *key, GError **error)
{
    g_autofree char *clean = clean_key(key, "What you typed", error);
    g_autofree char *path = saved_path(provider);
    g_autofree char *folder = g_path_get_dirname(path);

    return clean && paths_make_folder(folder, error) &&
           g_file_set_contents_full(path, clean, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, error);
}

/* Every key that belay could send to a model server, so that none is shown or stored. */
#include "core/model/key.h"
#include "core/model/model.h"

static void add_key(GPtrArray *keys, const KeySource *source)
{
    char *key = source->command ? NULL : key_read(source, NULL, NULL);

    if (key && *key && !g_ptr_array_find_with_equal_func(keys, key, g_str_equal, NULL))
        g_ptr_array_add(keys, key);
    else
        g_free(key);
}

static void add_keys_of(GPtrArray *keys, const Settings *settings, const char *provider)
{
    g_auto(KeySource) source = { 0 };

    key_find(&source, settings, provider, NULL);
    add_key(keys, &source);
}

GPtrArray *model_keys(const Settings *settings)
{
    GPtrArray *keys = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) own = settings_names(settings, "provider");

    for (const Preset *preset = presets; preset->name; preset++) {
        add_key(keys, &(KeySource){ .variable = (char *)preset->key_variable });
        add_key(keys, &(KeySource){ .variable = (char *)preset->other_key_variable });
        add_keys_of(keys, settings, preset->name);
    }
    for (char **name = own; *name; name++)
        add_keys_of(keys, settings, *name);
    return keys;
}

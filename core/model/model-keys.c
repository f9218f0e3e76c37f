/* Every key that belay could send to a model server, so that none is shown or stored. */
#include "core/base/string-list.h"
#include "core/model/key.h"
#include "core/model/model.h"
#include "core/model/provider-extras.h"

static void add_key(GPtrArray *keys, const KeySource *source)
{
    char *key = source->command ? NULL : key_read(source, NULL, NULL);

    if (key && *key && !string_list_has(keys, key))
        g_ptr_array_add(keys, key);
    else
        g_free(key);
}

static void add_keys_of(GPtrArray *keys, const Settings *settings, const char *provider,
                        const char *headers_variable)
{
    g_auto(KeySource) source = { 0 };
    g_auto(ProviderExtras) extras = { 0 };
    g_autofree char *group = g_strconcat("provider ", provider, NULL);

    key_find(&source, settings, provider, NULL);
    add_key(keys, &source);
    provider_extras_read(&extras, settings, group, headers_variable, NULL);
    g_ptr_array_extend_and_steal(keys, g_steal_pointer(&extras.secrets));
}

GPtrArray *model_keys(const Settings *settings)
{
    GPtrArray *keys = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) own = settings_names(settings, "provider");

    for (const Preset *preset = presets; preset->name; preset++) {
        add_key(keys, &(KeySource){ .variable = (char *)preset->key_variable });
        add_key(keys, &(KeySource){ .variable = (char *)preset->other_key_variable });
        add_key(keys, &(KeySource){ .variable = (char *)preset->token_variable });
        add_keys_of(keys, settings, preset->name, preset->headers_variable);
    }
    for (char **name = own; *name; name++)
        add_keys_of(keys, settings, *name, NULL);
    return keys;
}

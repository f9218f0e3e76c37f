#include "tui/widgets/keymap.h"

#include "core/base/error.h"
#include "tui/terminal/keys.h"

struct Keymap {
    GArray *scopes;
    GHashTable *actions; /* "scope.name" to Action. */
    GHashTable *keys;    /* Action to its keys. */
    GHashTable *rebound; /* The Actions that the user bound, which win over the others. */
};

static gboolean rebind(Keymap *keymap, const char *name, const char *value, GError **error)
{
    g_autofree char *lower = g_strdelimit(g_ascii_strdown(name, -1), "_", '-');
    gpointer action = g_hash_table_lookup(keymap->actions, lower);
    g_auto(GStrv) words = g_strsplit_set(value, " \t", -1);
    g_autoptr(GStrvBuilder) keys = g_strv_builder_new();

    if (!action)
        return error_set(error, BELAY_ERROR_USAGE,
                         "[keys] %s names no action. F1 in the workstation lists their names.",
                         name);
    for (char **word = words; *word; word++) {
        g_autofree char *key = key_parse(*word);

        if (key)
            g_strv_builder_add(keys, key);
        else if (**word && g_ascii_strcasecmp(*word, "none") != 0)
            return error_set(error, BELAY_ERROR_USAGE,
                             "[keys] %s: \"%s\" is no key. Write keys like x, F7, PgUp or Ctrl+O, "
                             "with spaces between them.",
                             name, *word);
    }
    g_hash_table_insert(keymap->keys, action, g_strv_builder_end(keys));
    g_hash_table_add(keymap->rebound, action);
    return TRUE;
}

Keymap *keymap_new(void)
{
    Keymap *keymap = g_new(Keymap, 1);

    keymap->scopes = g_array_new(FALSE, FALSE, sizeof(KeyScope));
    keymap->actions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    keymap->keys = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_strfreev);
    keymap->rebound = g_hash_table_new(NULL, NULL);
    return keymap;
}

void keymap_add(Keymap *keymap, const char *name, const char *title, const Action *actions)
{
    KeyScope scope = { name, title, actions, NULL };

    g_array_append_val(keymap->scopes, scope);
    for (const Action *action = actions; action && action->name; action++) {
        g_hash_table_insert(keymap->actions, g_strconcat(name, ".", action->name, NULL),
                            (gpointer)action);
        g_hash_table_insert(keymap->keys, (gpointer)action, g_strsplit(action->keys, " ", -1));
    }
}

gboolean keymap_rebind(Keymap *keymap, const Settings *settings, GError **error)
{
    g_auto(GStrv) names = settings_keys(settings, "keys");

    for (char **name = names; *name; name++)
        if (!rebind(keymap, *name, settings_text(settings, "keys", *name, ""), error))
            return FALSE;
    return TRUE;
}

const GArray *keymap_scopes(const Keymap *keymap)
{
    return keymap->scopes;
}

void keymap_free(Keymap *keymap)
{
    g_array_unref(keymap->scopes);
    g_hash_table_unref(keymap->actions);
    g_hash_table_unref(keymap->keys);
    g_hash_table_unref(keymap->rebound);
    g_free(keymap);
}

const char *const *keymap_keys(const Keymap *keymap, const Action *action)
{
    return g_hash_table_lookup(keymap->keys, action);
}

const Action *keymap_named(const Keymap *keymap, const char *name)
{
    return g_hash_table_lookup(keymap->actions, name);
}

const Action *keymap_find(const Keymap *keymap, const KeyScope *scope, const char *key)
{
    const Action *found = NULL;

    for (const Action *action = scope->actions; action && action->name; action++) {
        if (!g_strv_contains(keymap_keys(keymap, action), key) ||
            (action->applies && !action->applies(scope->self)))
            continue;
        if (!found || g_hash_table_contains(keymap->rebound, action))
            found = action;
    }
    return found;
}

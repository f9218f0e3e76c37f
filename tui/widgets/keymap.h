/* Which keys run which actions, once the user's [keys] settings are laid over the defaults. */
#pragma once
#include "core/base/settings.h"
#include "tui/widgets/view.h"

/* A table of actions, and the state that they act on. */
typedef struct {
    const char *name, *title;
    const Action *actions; /* Or NULL. */
    gpointer self;
} KeyScope;

typedef struct Keymap Keymap;

Keymap *keymap_new(void);
void keymap_free(Keymap *keymap);

/* Binds a table's actions, which may be NULL, to their usual keys. All three are borrowed. */
void keymap_add(Keymap *keymap, const char *name, const char *title, const Action *actions);
/* Fails on a [keys] setting that names no action, or no key. */
gboolean keymap_rebind(Keymap *keymap, const Settings *settings, GError **error);
/* KeyScope, without `self`, in the order in which they were added. */
const GArray *keymap_scopes(const Keymap *keymap);

/* NULL-terminated, and empty for an action that is unbound. */
const char *const *keymap_keys(const Keymap *keymap, const Action *action);
const Action *keymap_named(const Keymap *keymap, const char *name); /* "diff.split"; or NULL. */
/* The action of the scope that has this key and applies now; or NULL. */
const Action *keymap_find(const Keymap *keymap, const KeyScope *scope, const char *key);

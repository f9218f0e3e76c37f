/* A provider's key: from its command, its file, the environment, or the file that belay saved,
 * in that order. No error holds a key. Any thread. */
#pragma once
#include "core/base/cancel.h"
#include "core/model/preset.h"

/* Where the key is. At most one field is set; none when there is no key. */
typedef struct {
    char *command, *file, *variable;
} KeySource;

/* `preset` gives the usual variables, and may be NULL. FALSE when there is no key. */
gboolean key_find(KeySource *source, const Settings *settings, const char *provider,
                  const Preset *preset);
void key_source_clear(KeySource *source);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KeySource, key_source_clear)

/* The key, or "" without a source. Fails with BELAY_ERROR_USAGE or BELAY_ERROR_CANCELLED. */
char *key_read(const KeySource *source, Cancel *cancel, GError **error);

gboolean key_is_present(const Settings *settings, const Preset *preset); /* Runs nothing. */
/* Keeps a key that the user typed, with mode 0600, in belay's settings folder. */
gboolean key_save(const char *provider, const char *key, GError **error);

/* The user's git settings for this project, as far as commands need them and they hold no secret.
 */
#pragma once
#include "core/sandbox/allowlist.h"

/* Asks `git`, which follows includes and their conditions, and adds files for the sandbox's HOME to
 * `files`: their text by their path from HOME, such as "/.gitconfig". What must overrule the
 * repository's own settings goes into the allowlist's environment. */
void git_settings_add_files(GHashTable *files, const char *git, Allowlist *allowlist);

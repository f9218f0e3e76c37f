/* Reads a shell command into the simple commands that it would run. Runs nothing. */
#pragma once
#include "core/policy/shell-script.h"

/* An error only where the grammar cannot be loaded. */
ShellScript *shell_read(const char *text, const char *folder, const char *home, GError **error);
/* Reads text from the file at the absolute `path`, to run in the glob `folder`. Either may be NULL.
 * Given the `arguments` (Words) of a script, it leaves out the functions that are not called and
 * the branches of `case` that those arguments do not choose. */
ShellScript *shell_read_file(const char *text, const char *folder, const char *home,
                             const char *path, GPtrArray *arguments);
void shell_script_free(ShellScript *script);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ShellScript, shell_script_free)

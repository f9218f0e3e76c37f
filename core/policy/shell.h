/* Reads a shell command into the simple commands that it would run. Runs nothing. */
#pragma once
#include "core/policy/shell-script.h"

/* An error only where the grammar cannot be loaded. */
ShellScript *shell_read(const char *text, const char *folder, const char *home, GError **error);
void shell_script_free(ShellScript *script);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ShellScript, shell_script_free)

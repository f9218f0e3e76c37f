/* Follows a simple command through its wrappers, and into the commands that it runs. */
#pragma once
#include "core/policy/shell-reader.h"

/* Adds a command to the script, and those that it runs. */
void reader_add_command(ShellReader *reader, GPtrArray *words, const Redirection *redirection);

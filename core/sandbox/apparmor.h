/* The AppArmor profile that gives belay its overlay on Ubuntu. */
#pragma once
#include <glib.h>

/* One shell command that installs and loads the profile for the runner at this path. */
char *apparmor_install_command(const char *runner, GError **error);

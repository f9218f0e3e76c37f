/* From the command line to a running subcommand. */
#pragma once
#include "tui/cli/cli.h"

/* Reads the options, the project and the settings, and runs the subcommand. */
int cli_main(const Subcommand *command, char **argv);

/* Finds the project around `folder` and reads the settings again, as after trust is given or the
 * first screen saved a model. No agent may be running on the old ones. */
gboolean cli_enter(Cli *cli, const char *folder, GError **error);

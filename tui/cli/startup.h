/* From the command line to a running subcommand. */
#pragma once
#include "core/session/connection.h"
#include "tui/cli/cli.h"

/* Reads the options, the project and the settings, and runs the subcommand. */
int cli_main(const Subcommand *command, char **argv);

/* Finds the project around `folder` and reads the settings again, as after trust is given or the
 * first screen saved a model. No agent may be running on the old ones. */
gboolean cli_enter(Cli *cli, const char *folder, GError **error);

/* Attaches to a session of the project around `folder`, or starts a server for it that stays. It
 * gets the settings of that project and its own model and checks. With `session` NULL it is a new
 * one, which gets all the options of `cli`. `how` needs neither options nor a kind. */
Connection *cli_connect(const Cli *cli, const char *folder, const char *session, ConnectionSpec how,
                        GError **error);

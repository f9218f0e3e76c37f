/* The options that several subcommands share. Most only set a setting. */
#pragma once
#include "tui/cli/cli.h"

/* Fills in `args`, `json`, `agent` and `overrides`. --help prints, and exits. */
gboolean options_parse(Cli *cli, const Subcommand *command, char **argv, GError **error);
/* Whether `argv`, which begins with the command's name, is a use of that command: see `fits`. */
gboolean options_fit(const Subcommand *command, char **argv);
/* For `fits`: no argument, or one that could be the start of a session's id, or "latest". That
 * is then the session to act on. */
gboolean options_name_a_session(char *const *args);

/* Whether an option was given that only a server which starts can heed. */
gboolean options_shape_session(const Cli *cli);
/* Lays the environment's and the options' values over the files'. */
void options_apply(const Cli *cli, Settings *settings);
/* Before that: a session that is taken up goes on with the model that it was given. */
gboolean options_load_kept_model(Cli *cli, const Project *project, GError **error);
/* The person has saved another model in the settings, which no earlier option may hide. */
void options_forget_model(Cli *cli);

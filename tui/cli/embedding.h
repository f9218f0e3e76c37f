/* Embedding for recall in the foreground, with its progress on a terminal. */
#pragma once
#include "tui/cli/cli.h"

/* All that is missing. Returns the exit code. */
int cli_embed_all(const Cli *cli);
/* What a run has added, and a little of what else is missing, if [model] embedding is set. A
 * failure is a warning. */
void cli_embed_after_run(const Cli *cli, const char *session, Cancel *cancel);

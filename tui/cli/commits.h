/* The option --commits of belay diff, accept and reject. Each returns the exit code. */
#pragma once
#include "tui/cli/client.h"

/* Without `with_diffs`, only the list. */
int commits_print(const Cli *cli, gboolean with_diffs);
/* Sends "take_commits" or "reject_commits", and returns its "done". `comment` may be NULL. */
Event *commits_answer(Connection *connection, const char *type, const char *comment);
/* Says on stderr that the session's commits wait, if they do. */
void commits_mention(const Cli *cli, const char *session);

/* Which session has pending changes, for belay diff, accept and reject. */
#pragma once
#include "tui/cli/cli.h"

/* With no session nothing is pending, which is no error. */
gboolean pending_has_no_session(const Cli *cli);
/* Names an earlier session that has pending changes, if none was chosen and the latest has none.
 * "Nothing is pending" alone would mislead then. */
void pending_mention_earlier(const Cli *cli);

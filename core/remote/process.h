/* A command on another machine as a Process, so that it is followed, stopped and limited like any
 * other. A thread stands in for the runner. */
#pragma once
#include "core/remote/link.h"
#include "core/sandbox/command.h"

#define LOST_LINK_CODE 255 /* As ssh's own. */

/* `words` are for server.bash's `run`. If the link is lost, the result has what output came, and
 * `broken` is set. NULL, with `broken` set, if it did not start. */
CommandResult *remote_process_run(Link *link, const char *const *words, const Command *command,
                                  const Settings *settings, Cancel *cancel, GError **broken);
/* `words` are for its `job`. The link ends with the process. */
struct Process *remote_process_start_take(Link *link, const char *const *words,
                                          const Settings *settings, GError **error);

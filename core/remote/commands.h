/* Runs one command, job or shell on another machine. Same thread as the workspace. */
#pragma once
#include "core/remote/machine.h"
#include "core/sandbox/allowed-hosts.h"
#include "core/sandbox/command.h"

/* As sandbox_run_in(). In the session's view, a link that breaks once the command has begun gives a
 * failed result, and the view stays as it was. In another view the command is then run once more.
 */
CommandResult *remote_run(Machine *machine, AllowedHosts *hosts, const SandboxView *view,
                          const Command *command, Cancel *cancel, GError **error);
struct Process *remote_launch(Machine *machine, AllowedHosts *hosts, const Command *command,
                              GError **error);
/* As sandbox_shell(). */
gboolean remote_shell(Machine *machine, int terminal, const char *term, Cancel *cancel,
                      GError **error);

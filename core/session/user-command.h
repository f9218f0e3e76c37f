/* A command in the view that the model did not ask for. It is a step of its own, so that undo
 * covers it. */
#pragma once
#include "core/agent/agent.h"

/* Needs the view. Always sets `output`, cut to what a model can be told. FALSE if what the command
 * changed cannot be recorded. */
gboolean user_command_run(Agent *agent, const char *text, gboolean *passed, char **output,
                          GError **error);

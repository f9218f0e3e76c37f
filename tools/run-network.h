/* What run_command reads and says about the network. */
#pragma once
#include "core/agent/tool.h"

/* The call's "hosts", as a list of NetHost. NULL with BELAY_ERROR_ARGUMENT. */
GArray *run_network_hosts(const Call *call, GError **error);
/* For a command with only the view that has failed: if it lacked the network, says how to ask. */
void run_network_advise(Call *call, const Command *command, const CommandResult *ran);

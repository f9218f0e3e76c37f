/* /hosts: the hosts that commands may reach, and those that they were refused. */
#pragma once
#include "tui/screen/parts/parts.h"

/* With arguments, offers to allow those hosts. */
void command_hosts(AppParts *parts, const char *arguments);

/* /tries: starts tries, or compares those that are ranked. */
#pragma once
#include "tui/screen/parts/parts.h"

void command_tries(AppParts *parts, const char *arguments);

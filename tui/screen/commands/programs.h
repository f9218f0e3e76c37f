/* Other programs: the browser and `belay bench`. */
#pragma once
#include "tui/screen/parts/parts.h"

void programs_open_url(AppParts *parts, const char *url);
void command_bench(AppParts *parts, const char *arguments);

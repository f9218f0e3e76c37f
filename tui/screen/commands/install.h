/* /install: runs what an accept named as the install that the user's own files need. */
#pragma once
#include "tui/screen/parts/parts.h"

void command_install(AppParts *parts, const char *arguments);
/* Takes note of the installs in the answer to an accept, and offers them if the review is over. */
void install_on_event(AppParts *parts, const cJSON *event);

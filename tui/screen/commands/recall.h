/* /recall: searches what the project's sessions said, saw and remembered. */
#pragma once
#include "tui/screen/parts/parts.h"

/* With no arguments, asks for the query. */
void command_recall(AppParts *parts, const char *arguments);

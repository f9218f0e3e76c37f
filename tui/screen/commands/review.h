/* Commands on the pending change, its checks and its past. */
#pragma once
#include "tui/screen/parts/parts.h"

void command_accept(AppParts *parts, const char *arguments);
void command_reject(AppParts *parts, const char *arguments);
void command_check(AppParts *parts, const char *arguments);
void command_undo(AppParts *parts, const char *arguments);
void command_rewind(AppParts *parts, const char *arguments);

/* /branch: commits the pending change on a branch that is not checked out, or brings the session to
 * the one that is. */
#pragma once
#include "tui/screen/parts/parts.h"

void command_branch(AppParts *parts, const char *arguments);
/* Offers those choices when an accept was refused because the user is on another branch. */
void branch_on_event(AppParts *parts, const cJSON *event);

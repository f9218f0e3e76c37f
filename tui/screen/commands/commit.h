/* /commit: the model drafts a message, the user edits it, and their own git commits. */
#pragma once
#include "tui/screen/parts/parts.h"

void command_commit(AppParts *parts, const char *arguments);
/* The same for an "accept" that names a branch, and lacks only its message. */
void commit_ask_for_accept_take(AppParts *parts, cJSON *request);
void commit_on_draft(AppParts *parts, const cJSON *event); /* A "commit_draft". */
/* Sends the agent what git, or a hook, said when it last refused (Dialog.commit_failure). */
void commit_send_failure(AppParts *parts);

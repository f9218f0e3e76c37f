/* Slash commands. The one table also makes their completion and their part of the help. */
#pragma once
#include "tui/screen/commands/slash-command.h"

extern const SlashCommand commands[]; /* Ends with a zeroed row. */

const SlashCommand *command_find(const char *name);
GPtrArray *commands_rows(void); /* One Styled row for each. */
/* FALSE, with a word to the user, if there is no such command. */
gboolean commands_run(AppParts *parts, const char *line);

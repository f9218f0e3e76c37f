/* F1: made from the tables of actions and commands, so it shows the keys as they are bound. */
#pragma once
#include "tui/screen/commands/slash-command.h"

/* Appends the help at `width`. `commands` ends with a zeroed row. */
void help_render(AppParts *parts, const SlashCommand *commands, int width, GPtrArray *rows);
/* Only the part on one table of actions. */
void help_render_keys(AppParts *parts, const Action *actions, int width, GPtrArray *rows);
